package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/internal/source"
	"github.com/dataprism-go/dataprism/internal/tag"
	"github.com/dataprism-go/dataprism/services/privacy/internal/findings"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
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
	for _, p := range page.replies {
		for _, rec := range p.page {
			a.Sources[p.label].Records = append(a.Sources[p.label].Records, rec.bytes)
		}
	}
	r.allowFrame(a)
	final, err := marshal(a)
	if _, clean := r.checker.Check(final); err != nil || !clean {
		return Result{}, refusal.ValidationFailed
	}
	if len(final) > int(r.Limits.PageBytes) {
		return Result{}, refusal.ResponseTooLarge
	}
	released := make(map[pseudonym.Subject]tag.Tag, len(page.released))
	owners := page.owners()
	for _, s := range slices.AppendSeq(slices.Clone(owners), maps.Keys(page.released)) {
		if s != nil {
			released[s.Subject] = s.persona.Tag
		}
	}
	result := Result{Answer: final, Released: released}
	for _, s := range owners {
		result.Owners = append(result.Owners, s.Subject)
	}
	return result, nil
}

// answerWords are the keys of an answer.
var answerWords = strings.Fields(`callId entityType subject sources findings omittedFindings links guidance status reason records truncated
	nextCursor omittedFields omittedRecords subjectId kind namespace consistent agreementGroups distinctValues fields missingIn detail`)

// allowFrame tells the leak check what surrounds the records, since a password
// may be "records" and an id may be a source's name.
func (r *run) allowFrame(a *answer) {
	for _, word := range slices.Concat(answerWords, findings.Vocabulary(), []string{r.ID, string(r.Requested.Type)}) {
		r.checker.Pass(word)
	}
	for _, p := range r.shown {
		r.checker.Pass(p.label)
		r.checker.Pass(string(p.Outcome.Status))
		r.checker.Pass(string(p.Outcome.Reason))
		if len(a.Findings) > 0 && p.entity != nil {
			for _, rule := range p.entity.Rules {
				r.checker.Pass(rule.Path)
				r.checker.Pass(string(rule.Namespace))
			}
		}
	}
	r.checker.StandIn(a.Subject)
	for _, f := range a.Findings {
		r.checker.StandIn(f.Subject)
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
