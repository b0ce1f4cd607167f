package engine

import (
	"strconv"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

// renderGroups gives each source of an aggregate its first groups in place of records, so
// that a page takes them, with their tags and links, as it takes records.
func renderGroups(call *Call, subjects *subjects, shown []*reply) {
	for _, r := range shown {
		if !r.isAnswered() {
			continue
		}
		table := r.asked.scan.groups
		r.groups = table.groups.Ranked()
		var out renderer
		for i, group := range r.groups {
			if i == call.Hits || len(out.json) > int(call.Limits.PageBytes) {
				break
			}
			start := len(out.json)
			out.writeGroup(r.asked.query, group)
			rec := &record{index: i, rendered: out.json[start:], mentions: mentionsOf(table.origins[group], subjects)}
			r.chosen = append(r.chosen, rec)
		}
	}
}

// shownGroups returns the groups that have been rendered.
func (r *reply) shownGroups() []*query.Group { return r.groups[:len(r.chosen)] }

func mentionsOf(origins []keyOrigin, subjects *subjects) []mention {
	var mentions []mention
	for _, origin := range origins {
		if origin.subject.ID != "" {
			mentions = append(mentions, mention{subject: subjects.get(origin.subject), inID: origin.rule.Identifies()})
		}
	}
	return mentions
}

func (out *renderer) writeGroup(q *query.Query, group *query.Group) {
	out.write("{")
	for i, name := range q.KeyNames() {
		out.writeName(name)
		out.writeScalar(group.Keys[i])
	}
	hasApart := false
	for i, name := range q.MeasureNames() {
		out.writeName(name)
		out.writeResult(group.Results[i])
		hasApart = hasApart || group.Results[i].Apart > 0
	}
	if hasApart {
		out.writeName(query.CountedApart)
		out.writeApart(q.MeasureNames(), group.Results)
	}
	out.write("}")
}

// writeName begins a member of the object that is being written.
func (out *renderer) writeName(name string) {
	if out.json[len(out.json)-1] != '{' {
		out.write(",")
	}
	out.writeString(name)
	out.write(":")
}

// writeScalar writes null for the zero Value.
func (out *renderer) writeScalar(v query.Value) {
	if v.Kind == jsontree.Null {
		out.write("null")
		return
	}
	out.writeRaw(&jsontree.Node{Kind: v.Kind, Text: v.Text})
}

func (out *renderer) writeNumber(name, number string) {
	out.writeName(name)
	out.writeScalar(query.Value{Kind: jsontree.Number, Text: number})
}

func (out *renderer) writeResult(result query.Result) {
	switch {
	case result.Exact != nil:
		out.writeScalar(*result.Exact)
	case result.Bounds != nil:
		out.write("{")
		out.writeNumber("low", result.Bounds.Low)
		out.writeNumber("high", result.Bounds.High)
		out.writeNumber("estimate", result.Bounds.Estimate)
		out.write("}")
	default:
		out.write("null")
	}
}

func (out *renderer) writeApart(names []string, results []query.Result) {
	out.write("{")
	for i, result := range results {
		if result.Apart > 0 {
			out.writeNumber(names[i], strconv.FormatInt(result.Apart, 10))
		}
	}
	out.write("}")
}

// checkKeys refuses each source of which a safe key holds the id of a subject that the answer shows.
// The scan has checked each such key against its own record and the patterns. Every source
// is read before anything is allowed, so that one source's keys cannot excuse another's.
func checkKeys(checker *leakcheck.Checker, shown []*reply) {
	for _, r := range shown {
		if !r.isAnswered() {
			continue
		}
		for key := range r.asked.query.KeyNames() {
			if leaking := leakingKey(checker, r, key); leaking != nil {
				r.refuse(source.ValidationFailed, leaking.Path)
			}
		}
	}
	for _, r := range shown {
		if r.isAnswered() {
			allowKeys(checker, r)
		}
	}
}

// leakingKey returns the field of a key that holds a sought id more often than chance would have it, or nil.
func leakingKey(checker *leakcheck.Checker, r *reply, key int) *catalog.Rule {
	var suspect *catalog.Rule
	var column []string
	for i, group := range r.groups {
		origin := r.asked.scan.groups.origins[group][key]
		if origin.treatment != passedAsSafe {
			continue
		}
		text := group.Keys[key].Text
		column = append(column, text)
		if i < len(r.chosen) && checker.HoldsSought(text) {
			suspect = origin.rule
		}
	}
	if suspect == nil {
		return nil
	}
	if _, isChance := checker.Coincidences(column); isChance {
		return nil
	}
	return suspect
}

func allowKeys(checker *leakcheck.Checker, r *reply) {
	for _, group := range r.shownGroups() {
		for i, origin := range r.asked.scan.groups.origins[group] {
			switch origin.treatment {
			case passedAsSafe, treatment(catalog.Pass):
				checker.Excuse(group.Keys[i].Text)
			default:
				checker.StandIn(group.Keys[i].Text)
			}
		}
	}
}

// allowMeasures allows the names in a source's groups, which are the catalogue's words, and
// what was computed from values that have passed the check. Such a number can equal an id by chance.
func allowMeasures(checker *leakcheck.Checker, r *reply) {
	for _, name := range append(r.asked.query.KeyNames(), r.asked.query.MeasureNames()...) {
		checker.Excuse(name)
	}
	for _, group := range r.shownGroups() {
		for _, result := range group.Results {
			checker.Excuse(strconv.FormatInt(result.Apart, 10))
			if result.Exact != nil {
				checker.Excuse(result.Exact.Text)
			}
			if result.Bounds != nil {
				checker.Excuse(result.Bounds.Low)
				checker.Excuse(result.Bounds.High)
				checker.Excuse(result.Bounds.Estimate)
			}
		}
	}
}

// fillWithGroups returns the only page of an aggregate. Its sources take the room in turn.
func (p *pager) fillWithGroups() (*page, error) {
	for _, r := range p.replies {
		if r.isAnswered() {
			r.waiting = r.chosen
		}
	}
	page, err := p.newPage(p.replies)
	if err != nil {
		return nil, err
	}
	page.takeRecordsInTurn()
	return page, p.links.err
}
