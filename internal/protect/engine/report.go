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
		if r.groups != nil {
			reports[i].Fields = r.asked.scan.groups.paths.sorted()
			continue
		}
		paths := pathsByTreatment{}
		for _, rec := range r.onPage {
			visit(&rec.root, paths.note)
		}
		reports[i].Records = len(r.onPage)
		reports[i].Fields = paths
	}
	return reports
}

// pathsByTreatment lists fields under what was done to them.
type pathsByTreatment map[string][]string

func (paths pathsByTreatment) note(v *value) {
	if v.treatment == untreated || v.treatment == v.field.latestReported {
		return
	}
	v.field.latestReported = v.treatment
	name := v.treatment.String()
	if !slices.Contains(paths[name], v.field.Path) {
		paths[name] = append(paths[name], v.field.Path)
	}
}

func (paths pathsByTreatment) sorted() pathsByTreatment {
	for _, list := range paths {
		slices.Sort(list)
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
