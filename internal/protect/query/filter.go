package query

import (
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

// filter is one of a call's filters, with what its field's name stands for in one source.
type filter struct {
	op     catalog.Op
	values []string
	column *Column
	// listed is the catalogue's filter that can send op to the source, and way says how. It may be nil.
	listed *catalog.Filter
	way    searchable.Way
	// argument names the filter's value in a refusal.
	argument string
}

// addFilter sends a filter to the source, tests it on the protected view, or both.
func (c *compiler) addFilter(position int, typed *privacyv1.Filter) error {
	f := filter{
		op:       catalog.Op(typed.GetOp()),
		values:   typed.GetValues(),
		column:   c.column(typed.GetField()),
		argument: refusal.InFilter(position, "value"),
	}
	if f.column.Form == AsShiftedDate {
		return refusal.ShiftedDate.In(refusal.InFilter(position, "field"))
	}
	var ops []catalog.Op
	for _, listed := range c.listedAs(typed.GetField()) {
		sendable := OpsAtSource(listed, c.Role.Profile)
		ops = append(ops, sendable...)
		if f.listed == nil && slices.Contains(sendable, f.op) {
			f.listed = listed
			f.way = searchable.Judge(listed, c.Role.Profile)
		}
	}
	if c.seesAllRecords() {
		ops = append(f.column.Ops(), ops...)
	}
	if !slices.Contains(ops, f.op) {
		return refusal.UnknownOperator.In(refusal.InFilter(position, "op"), asWords(withoutRepeats(ops))...)
	}
	takesMany := f.op == catalog.In || f.op == catalog.NotIn || f.op == catalog.SameAs
	if len(f.values) == 0 || (len(f.values) > 1 && !takesMany) {
		return refusal.ValueCount.In(f.argument)
	}

	switch {
	case f.op == catalog.SameAs:
		return c.addSameAs(f)
	case f.op == catalog.Contains:
		return c.addContains(f)
	case !c.seesAllRecords(), c.hasRealValue(f):
		return c.addAtSource(f)
	default:
		return c.addOnView(f)
	}
}

// hasRealValue reports whether a filter asks the source for a value that the role cannot see.
func (c *compiler) hasRealValue(f filter) bool {
	isReal := func(typed string) bool { return c.StandInKind(typed) == pseudonym.NoStandIn }
	return f.way.Takes == searchable.RealValue && slices.ContainsFunc(f.values, isReal)
}

// addAtSource adds a filter that cannot be answered without the source.
func (c *compiler) addAtSource(f filter) error {
	condition, cost, err := c.condition(f)
	if err != nil {
		return err
	}
	if !canSend(f.listed, condition) {
		c.query.unsendable = refusal.UnsafeValue.In(f.argument)
	}
	c.query.Conditions = append(c.query.Conditions, condition)
	c.query.RawConditions = append(c.query.RawConditions, condition)
	c.query.Cost.Add(cost)
	return nil
}

// addOnView adds a test of the protected view. If the source can apply the filter
// too, it is sent there, which only spares the scan records that would fail the test.
func (c *compiler) addOnView(f filter) error {
	condition := c.narrowing(f)
	t, err := c.newTest(f, condition != nil)
	if err != nil {
		return err
	}
	c.query.tests = append(c.query.tests, t)
	if condition != nil {
		c.query.Conditions = append(c.query.Conditions, condition)
	}
	return nil
}

// narrowing returns a condition that keeps every record which meets a filter, or nil if there is none.
func (c *compiler) narrowing(f filter) *grantv1.Condition {
	// The other cases of a field with several can match in the view, and the source's filter knows only one.
	if f.listed == nil || f.way.Takes == searchable.RealValue || len(f.column.Rules) > 1 {
		return nil
	}
	// The view takes a date without a time as the whole day, where a source may take its first midnight.
	needsEndOfDay := f.op == catalog.Eq || f.op == catalog.In || f.op == catalog.Lte
	if needsEndOfDay && slices.ContainsFunc(f.values, f.column.isWholeDay) && !f.listed.Required {
		return nil
	}
	condition, _, err := c.condition(f)
	if err != nil || !canSend(f.listed, condition) {
		return nil
	}
	return condition
}

func canSend(listed *catalog.Filter, condition *grantv1.Condition) bool {
	isRefused := func(value string) bool { return !listed.Accepts(catalog.Op(condition.GetOp()), value) }
	return !slices.ContainsFunc(condition.GetValues(), isRefused)
}

func withoutRepeats(ops []catalog.Op) []catalog.Op {
	var unique []catalog.Op
	for _, op := range ops {
		if !slices.Contains(unique, op) {
			unique = append(unique, op)
		}
	}
	return unique
}

// checkOneOf refuses a value that the catalogue says a column never holds.
func checkOneOf(f filter, typed string) error {
	values := f.column.OneOf()
	isEquality := f.op == catalog.Eq || f.op == catalog.In || f.op == catalog.NotIn
	if len(values) == 0 || !isEquality || slices.Contains(values, strings.TrimSpace(typed)) {
		return nil
	}
	return refusal.NotOneOf.In(f.argument, values...)
}
