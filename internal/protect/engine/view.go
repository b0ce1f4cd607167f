package engine

import (
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

// viewer gives a query the protected view of one reply's records. It is the only way by which a value reaches a query.
type viewer struct {
	reply *reply
	// row and own are used again for each record.
	row query.Row
	own *leakcheck.Checker
}

func newViewer(r *reply) *viewer {
	return &viewer{reply: r, row: make(query.Row, len(r.asked.query.Columns))}
}

// rowOf returns what a record shows in the query's columns. The row is valid until the next is made.
func (w *viewer) rowOf(rec *record) query.Row {
	for i := range w.row {
		w.row[i] = w.row[i][:0]
	}
	for _, v := range rec.scalars {
		if column := v.field.column; column != noColumn && v.form != leftOut {
			w.row[column] = append(w.row[column], asShown(v))
		}
	}
	return w.row
}

// asShown returns a scalar as render writes it.
func asShown(v *value) query.Value {
	shown := query.Value{Text: v.shown, Kind: jsontree.String, InArray: v.inArray}
	if v.form == asReceived {
		shown.Text = v.raw.Text
		shown.Kind = v.raw.Kind
	}
	if isShiftedEpoch(v) {
		shown.Kind = jsontree.Number
	}
	if shown.Kind == jsontree.Number && !survivesAsNumber(shown.Text) {
		shown.Kind = jsontree.String
	}
	shown.IsWithheld = shown.Text == Redacted
	return shown
}

// judge tests a record against the query's filters, and counts the verdict.
func (w *viewer) judge(rec *record) (row query.Row, isHit bool) {
	asked := w.reply.asked
	row = w.rowOf(rec)
	verdict := asked.query.Judge(row)
	if verdict == query.Holds {
		asked.total++
	}
	if verdict == query.Undecided {
		asked.undecided++
	}
	// A source may have matched a filter against hidden text, so the answer tells nothing of a miss.
	if verdict != query.Holds {
		w.reply.omittedFields -= rec.omittedFields
	}
	return row, verdict == query.Holds
}

// check refuses the source, and is false, if a value in a record's row leaks. A filter, an
// order or a group could spell out such a value without showing it.
func (w *viewer) check(rec *record) bool {
	isSought := false
	for _, v := range rec.scalars {
		if !mayLeakIntoRow(v) {
			continue
		}
		if !isSought {
			w.seekValuesOf(rec)
			isSought = true
		}
		if !w.isClean(v) {
			w.reply.refuse(source.ValidationFailed, v.field.Path)
			return false
		}
	}
	return true
}

// mayLeakIntoRow reports whether a column's value holds any of the source's own bytes that
// neither the profile nor a one_of vouches for.
func mayLeakIntoRow(v *value) bool {
	isOpen := v.treatment == passedAsSafe && len(v.field.OneOf) == 0 && v.raw.Kind != jsontree.Bool
	return v.field.column != noColumn && (isOpen || v.treatment == scrubbed)
}

func (w *viewer) seekValuesOf(rec *record) {
	if w.own == nil {
		w.own = leakcheck.New(0)
	}
	w.own.Reset()
	tellOfRecord(w.own, w.reply, rec)
}

func (w *viewer) isClean(v *value) bool {
	if v.treatment == scrubbed {
		_, _, ok := w.own.Check(appendString(nil, asShown(v).Text))
		return ok
	}
	return w.reply.asked.safeColumn(v.field.Rule).Add(w.own, v.raw.Text)
}

func (q *inquiry) safeColumn(rule *catalog.Rule) *leakcheck.Stream {
	if q.safeColumns[rule] == nil {
		q.safeColumns[rule] = &leakcheck.Stream{}
	}
	return q.safeColumns[rule]
}
