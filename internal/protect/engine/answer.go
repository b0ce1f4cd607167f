package engine

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/findings"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// answer is the public shape of a result.
type answer struct {
	CallID     string                   `json:"callId"`
	EntityType catalog.EntityType       `json:"entityType"`
	Subject    string                   `json:"subject,omitempty"`
	Sources    map[string]*sourceAnswer `json:"sources"`
	Findings   []findings.Finding       `json:"findings"`
	// OmittedFindings counts those that did not fit the page.
	OmittedFindings int             `json:"omittedFindings,omitzero"`
	Links           map[string]link `json:"links"`
	Guidance        string          `json:"guidance,omitempty"`
}

type sourceAnswer struct {
	source.Outcome
	Records       []jsontext.Value `json:"records,omitzero"`
	Truncated     bool             `json:"truncated,omitzero"`
	NextCursor    string           `json:"nextCursor,omitempty"`
	OmittedFields int              `json:"omittedFields,omitzero"`
	// OmittedRecords counts those that are larger than a page.
	OmittedRecords int `json:"omittedRecords,omitzero"`
}

type link struct {
	EntityType catalog.EntityType `json:"entityType"`
	SubjectID  string             `json:"subjectId"`
}

func marshal[T any](v T) ([]byte, error) { return json.Marshal(v, json.Deterministic(true)) }

// answer assembles the page and gives it the last check.
func (r *run) answer() (Result, error) {
	if r.misread() {
		return Result{}, refusal.InvalidArgument
	}
	var err error
	if r.handles, err = r.Scope.Handles(); err != nil {
		return Result{}, err
	}
	page, err := r.paginate()
	if err != nil {
		return Result{}, err
	}
	if code := refusalOf(page.replies); code != "" {
		return Result{}, code
	}
	a, err := page.answer()
	if err != nil {
		return Result{}, err
	}
	final, cleared, err := assemble(a, page.replies)
	if r.allowFrame(a); err != nil || !r.checker.CheckWhole(final, cleared, vocabulary) {
		return Result{}, refusal.ValidationFailed
	}
	if len(final) > int(r.Limits.PageBytes) {
		return Result{}, refusal.ResponseTooLarge
	}
	result := Result{Answer: final}
	for _, s := range page.owners() {
		page.release(s)
		result.Owners = append(result.Owners, s.tagged())
	}
	result.Released = make([]pseudonym.Tagged, len(page.released))
	for i, s := range page.released {
		result.Released[i] = s.tagged()
	}
	return result, nil
}

// assemble encodes an answer, and puts each source's page into its empty list of
// records, so that they are not read and written again. Nothing before the last
// source looks like that list: a string's own quotes are escaped.
func assemble(a *answer, replies []*reply) (final []byte, cleared []leakcheck.Cleared, err error) {
	const list = `"records":[`
	rest, err := marshal(a)
	size, count := len(rest), 0
	for _, p := range replies {
		for _, rec := range p.page {
			size, count = size+len(rec.bytes)+1, count+1
		}
	}
	final, cleared = make([]byte, 0, size), make([]leakcheck.Cleared, 0, count)
	for _, p := range slices.SortedFunc(slices.Values(replies), func(a, b *reply) int { return strings.Compare(a.label, b.label) }) {
		if p.Outcome.Status != source.Answered {
			continue
		}
		before, after, found := bytes.Cut(rest, []byte(list))
		if final, rest = append(append(final, before...), list...), after; !found {
			return nil, nil, refusal.ValidationFailed
		}
		for i, rec := range p.page {
			if i > 0 {
				final = append(final, ',')
			}
			final, cleared = append(final, rec.bytes...), append(cleared, rec.cleared)
		}
	}
	return append(final, rest...), cleared, err
}

// vocabulary is the keys and fixed words of an answer.
var vocabulary = func() map[string]bool {
	words := map[string]bool{}
	for _, word := range append(findings.Vocabulary(), strings.Fields(`callId entityType subject sources findings omittedFindings links guidance
		status reason records truncated nextCursor omittedFields omittedRecords subjectId kind namespace consistent agreementGroups
		distinctValues fields missingIn detail`)...) {
		words[word] = true
	}
	return words
}()

// allowFrame tells the leak check what surrounds the records, since an id may be a source's name.
func (r *run) allowFrame(a *answer) {
	r.checker.Pass(r.ID)
	r.checker.Pass(string(r.Requested.Type))
	for _, p := range r.shown {
		r.checker.Pass(p.label)
		r.checker.Pass(string(p.Outcome.Status))
		r.checker.Pass(string(p.Outcome.Reason))
	}
	r.checker.StandIn(a.Subject)
	for _, f := range a.Findings {
		r.checker.StandIn(f.Subject)
		r.checker.Pass(string(f.Namespace))
		for _, paths := range f.Fields {
			for _, path := range paths {
				r.checker.Pass(path)
			}
		}
	}
	for _, s := range a.Sources {
		r.checker.StandIn(s.NextCursor)
	}
	for _, l := range a.Links {
		r.checker.Pass(string(l.EntityType))
		r.checker.StandIn(l.SubjectID)
	}
}

// refusalOf refuses a call whose every source had no data, or whose every
// source that answered was refused. Otherwise the statuses are the answer.
func refusalOf(replies []*reply) refusal.Code {
	var reasons []source.Reason
	empty := 0
	for _, p := range replies {
		switch p.Outcome.Status {
		case source.Answered:
			return ""
		case source.Refused:
			reasons = append(reasons, p.Outcome.Reason)
		case source.NoData:
			empty++
		default:
		}
	}
	switch {
	case slices.Contains(reasons, source.ValidationFailed):
		return refusal.ValidationFailed
	case len(reasons) > 0:
		return refusal.Parse(string(reasons[0]))
	case empty == len(replies):
		return refusal.NoSourceData
	}
	return ""
}
