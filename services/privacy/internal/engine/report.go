package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/auditlog"
)

// report says what each source contributed, in the catalogue's words alone.
func (r *run) report(released bool) []auditlog.SourceRecord {
	records := make([]auditlog.SourceRecord, len(r.shown))
	for i, p := range r.shown {
		records[i] = auditlog.SourceRecord{Name: p.Source, Outcome: p.Outcome, Field: p.refusedAt}
		if released && len(p.page) > 0 {
			records[i].Records, records[i].Fields = len(p.page), treatments(p.page)
		}
	}
	return records
}

func treatments(page []*record) map[string][]string {
	fields := map[string][]string{}
	var note func(v *value)
	note = func(v *value) {
		if v.done != "" && !slices.Contains(fields[v.done], v.rule.Path) {
			fields[v.done] = append(fields[v.done], v.rule.Path)
		}
		for i := range v.children {
			note(&v.children[i])
		}
	}
	for _, rec := range page {
		note(&rec.root)
	}
	return fields
}
