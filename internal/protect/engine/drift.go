package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// maxDrifts limits the places that one reply reports.
const maxDrifts = 8

// unclassified leaves out a value that no rule covers, and says where it was in
// the catalogue's words alone: its own key could be data.
func (w *walker) unclassified(v *value, where auditlog.Drift) {
	p := w.reply
	if where.Found = v.raw.Kind.String(); len(p.drifts) < maxDrifts && !slices.Contains(p.drifts, where) {
		p.drifts = append(p.drifts, where)
	}
	if v.form = leftOut; w.profile.OmitUnclassified {
		p.omitted++
	} else {
		p.refuse(source.UnclassifiedField, where.Field)
	}
}
