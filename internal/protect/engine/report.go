package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// report says what each source contributed, in the catalogue's words alone.
func (r *run) report(released bool) []auditlog.SourceRecord {
	records := make([]auditlog.SourceRecord, len(r.shown))
	for i, p := range r.shown {
		records[i] = auditlog.SourceRecord{Name: p.Source, Outcome: p.Outcome, Field: p.refusedAt, Unclassified: p.drifts}
		if released && len(p.page) > 0 {
			records[i].Records, records[i].Fields = len(p.page), treatments(p.page)
		}
	}
	return records
}

func treatments(page []*record) map[string][]string {
	fields := map[string][]string{}
	for _, rec := range page {
		rec.root.report(fields)
	}
	return fields
}

func (v *value) report(fields map[string][]string) {
	if bit := uint16(1) << v.done; v.done != 0 && v.rule.reported&bit == 0 {
		// The cases of a by rule share their path.
		if v.rule.reported |= bit; !slices.Contains(fields[v.done.String()], v.rule.Path) {
			fields[v.done.String()] = append(fields[v.done.String()], v.rule.Path)
		}
	}
	for i := range v.children {
		v.children[i].report(fields)
	}
}
