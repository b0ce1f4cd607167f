package engine

import (
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// checkSources renders each record and refuses the sources that leak.
func (r *run) checkSources() {
	r.checker.Pass(Redacted)
	for _, name := range r.names {
		if name.first.form != asReceived || name.last.form != asReceived {
			r.checker.SeekName(name.String())
		}
	}
	for _, p := range r.shown {
		out := renderer{bytes: make([]byte, 0, len(p.Records)+len(p.Records)/4)}
		for i := 0; i < len(p.records) && p.Outcome.Status == source.Answered; i++ {
			rec := &p.records[i]
			out.record(rec)
			cleared, where, ok := r.checker.Check(rec.bytes)
			if rec.cleared = cleared; !ok {
				p.refuse(source.ValidationFailed, rec.root.pathAt(where))
			}
		}
	}
}

// splitName is a first and a last name that stand in one object.
type splitName struct{ first, last *value }

func (n splitName) String() string { return n.first.raw.Text + " " + n.last.raw.Text }

// maxGivenNames bounds the pairs that one surname makes.
const maxGivenNames = 8

func (r *run) splitNames() (names []splitName) {
	type holder struct {
		object int32
		whose  *subject
	}
	for _, p := range r.replies {
		firsts := map[holder][]*value{}
		for _, v := range p.classified {
			if at := (holder{v.object, v.whose}); v.rule.Namespace == catalog.FirstName && len(firsts[at]) < maxGivenNames {
				firsts[at] = append(firsts[at], v)
			}
		}
		for _, v := range p.classified {
			if v.rule.Namespace == catalog.LastName {
				for _, first := range firsts[holder{v.object, v.whose}] {
					names = append(names, splitName{first, v})
				}
			}
		}
	}
	return names
}
