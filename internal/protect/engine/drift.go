package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// maxDrifts limits the places that one reply reports.
const maxDrifts = 8

// unclassified leaves out a value that no rule covers, and refuses its source unless the
// profile omits such values.
func (w *walker) unclassified(v *value, where auditlog.Drift) {
	v.form = leftOut
	w.reportDrift(v, where)

	r := w.reply
	if w.profile.OmitUnclassified {
		r.omittedFields++
		w.record.omittedFields++
		return
	}
	r.refuse(source.UnclassifiedField, where.Field)
}

// reportDrift tells the operator of a value that does not fit the catalogue. The value's
// own key could be data, so the place is given in the catalogue's words alone.
func (w *walker) reportDrift(v *value, where auditlog.Drift) {
	r := w.reply
	where.Found = v.raw.Kind.String()
	if len(r.drifts) < maxDrifts && !slices.Contains(r.drifts, where) {
		r.drifts = append(r.drifts, where)
	}
}
