// Package engine turns the raw records of one call into the only bytes that a
// model may read. It touches no clock, disk or store.
//
// [Engine.Protect] takes these steps, and each has a file of its name:
//
//   - classify gives each value its rule and its subject, and refuses a source that has a field without a rule.
//   - transform replaces ids and sensitive values.
//   - scrub replaces those values, and what the detectors find, in free text.
//   - render writes each record as JSON.
//   - leak checks each rendered record, and refuses a source that leaks.
//   - compare finds where the sources disagree.
//   - page chooses the records and findings that fit one answer, and cuts a record that is larger.
//   - encode writes that answer, whose final bytes then pass the leak check too.
//   - report tells the audit log what each source contributed.
package engine

import (
	"context"
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// Redacted replaces a value that is withheld.
const Redacted = "[REDACTED]"

// Engine protects calls against one catalogue. It is safe for concurrent use.
type Engine struct {
	Catalog  *catalog.Catalog
	Detector *detect.Detector
	// Plugins, if set, returns more spans to redact in each text, or false.
	Plugins func(ctx context.Context, texts []string) ([][]detect.Span, bool)
}

// Protect turns the replies of a call into its answer, or into a refusal.
func (e *Engine) Protect(ctx context.Context, call *Call, fetched []Reply) Result {
	memory := newArena()
	defer memory.release() // a Result holds only strings and slices of its own

	subjects := newSubjects(e.Catalog, call, fetched)
	replies := classify(e.Catalog, call, subjects, memory, fetched)
	transform(call, subjects, replies.all)
	standInsInText := e.scrubTexts(ctx, call, subjects.requested, replies)
	render(replies.shown)

	checker := newChecker(subjects, replies.all, standInsInText)
	checkRecords(checker, replies.shown)

	cutter := &cutter{replies: replies.all, standInsInText: standInsInText}
	result, err := answer(e.Catalog, call, subjects.requested, replies, checker, cutter)
	if err != nil {
		return Result{Refusal: refusal.Of(err), Mistake: refusal.AdviceIn(err).Mistake, Sources: reportRefused(replies.shown)}
	}
	result.Sources = reportReleased(replies.shown)
	return result
}

// answer compares the sources, fills one page, and releases it if it passes the leak check.
func answer(cat *catalog.Catalog, call *Call, requested *subject, replies replySet, checker *leakcheck.Checker, cutter *cutter) (Result, error) {
	if isMisread(requested, replies.all) {
		return Result{}, refusal.IDMisread.In("")
	}
	handles, err := call.Scope.Handles()
	if err != nil {
		return Result{}, err
	}
	pager := newPager(call, requested, replies.shown, newLinks(cat, call.Role, handles), cutter)

	// A source of which no record fits a page, not even in parts, is refused. A refused source has
	// no part in the findings, so the rest are then compared again.
	var found []finding
	for {
		found = compare(call.view(), requested, replies.shown)
		pager.lineUp(found)
		refusedASource := pager.dropOversized()
		if !refusedASource {
			break
		}
	}

	page, err := pager.fill(found)
	if err != nil {
		return Result{}, err
	}
	// The sources that remain for a later page may all lack data, though the answer has some.
	judged := pager.replies
	if call.Cursor.Mark.Onward {
		judged = replies.shown
	}
	code := refusalOf(judged)
	if code == refusal.NoSourceData && call.isSearch() {
		return Result{}, refusal.NoHits.In("")
	}
	if code != "" {
		return Result{}, code
	}
	frame, err := page.frame(handles)
	if err != nil {
		return Result{}, err
	}
	encoded, cleared, err := encode(frame, page.replies)
	if err != nil {
		return Result{}, refusal.ValidationFailed
	}

	// The only Result with an answer is the one below, and it holds the bytes that are checked here.
	allowFrame(checker, frame, replies.shown)
	if !checker.CheckWhole(encoded, cleared, vocabulary) {
		return Result{}, refusal.ValidationFailed
	}
	if len(encoded) > int(call.Limits.PageBytes) {
		return Result{}, refusal.ResponseTooLarge
	}
	released, owners := page.disclosed()
	return Result{Answer: encoded, Released: tagged(released), Owners: tagged(owners)}, nil
}

// refusalOf returns the code that refuses the whole call, or "" if there is an answer.
// If no source answered, a source's refusal becomes the call's. If sources only failed,
// their statuses are the answer.
func refusalOf(replies []*reply) refusal.Code {
	var reasons []source.Reason
	withoutData := 0
	for _, r := range replies {
		switch r.outcome.Status {
		case source.Answered:
			return ""
		case source.Refused:
			reasons = append(reasons, r.outcome.Reason)
		case source.NoData:
			withoutData++
		}
	}
	switch {
	case slices.Contains(reasons, source.ValidationFailed):
		return refusal.ValidationFailed
	case len(reasons) > 0:
		return refusal.Parse(string(reasons[0]))
	case withoutData == len(replies):
		return refusal.NoSourceData
	default:
		return ""
	}
}
