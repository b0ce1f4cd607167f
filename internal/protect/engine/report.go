package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// reportRefused says how each source fared in a call that released nothing. Like all
// that goes to the audit log, it is in the catalogue's words alone.
func reportRefused(shown []*reply) []auditlog.SourceRecord {
	reports := make([]auditlog.SourceRecord, len(shown))
	for i, r := range shown {
		reports[i] = auditlog.SourceRecord{Name: r.fetched.Source, Outcome: r.outcome, Field: r.refusedAt, Unclassified: r.drifts}
	}
	return reports
}

// reportReleased adds what each source contributed to the answer.
func reportReleased(shown []*reply) []auditlog.SourceRecord {
	reports := reportRefused(shown)
	for i, r := range shown {
		if len(r.onPage) == 0 {
			continue
		}
		reports[i].Records = len(r.onPage)
		reports[i].Fields = pathsByTreatment(r.onPage)
	}
	return reports
}

// pathsByTreatment lists the fields of some records under what was done to them.
func pathsByTreatment(records []*record) map[string][]string {
	type treatedField struct {
		field     *field
		treatment treatment
	}
	paths := map[string][]string{}
	seen := map[treatedField]bool{}
	note := func(v *value) {
		treated := treatedField{v.field, v.treatment}
		if v.treatment == untreated || seen[treated] {
			return
		}
		seen[treated] = true
		name := v.treatment.String()
		if !slices.Contains(paths[name], v.field.Path) { // the cases of a by rule share their path
			paths[name] = append(paths[name], v.field.Path)
		}
	}
	for _, rec := range records {
		visit(&rec.root, note)
	}
	return paths
}

// visit calls f for v and for all below it, shown or not.
func visit(v *value, f func(*value)) {
	f(v)
	for i := range v.children {
		visit(&v.children[i], f)
	}
}
