package driver

import (
	"time"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// Bound is one end of a range of time, in a form that depends on no setting of a source.
type Bound struct {
	Op catalog.Op
	// At is in RFC 3339 and in UTC.
	At string
}

// BoundOf returns a condition as a Bound, if it compares with a date that privacy reads
// in UTC. Privacy does so for the edge of a calendar bucket, and for every readable
// date in a scan. A source that read it in another zone would leave out some hits.
func (r Request) BoundOf(c Condition) (Bound, bool) {
	isInUTC := c.InUTC || (r.IsScan && c.Readable)
	isRange := c.Op == catalog.Lt || c.Op == catalog.Lte || c.Op == catalog.Gt || c.Op == catalog.Gte
	if !isInUTC || !isRange {
		return Bound{}, false
	}
	moment, isDate := dates.ReadMoment(c.Values[0].Reveal(), dates.OrderOf(r.Entity.Source.DateOrder))
	if !isDate {
		return Bound{}, false
	}
	// A date without a time stands for all of its day, month or year.
	switch {
	case c.Op == catalog.Lte && !moment.HasTime:
		return newBound(catalog.Lt, moment.End()), true
	case c.Op == catalog.Gt && !moment.HasTime:
		return newBound(catalog.Gte, moment.End()), true
	}
	return newBound(c.Op, moment.Instant), true
}

func newBound(op catalog.Op, at time.Time) Bound {
	return Bound{Op: op, At: at.UTC().Format(time.RFC3339Nano)}
}
