package query

import (
	"regexp"
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
)

// maxGroupKeys limits the keys of a group.
const maxGroupKeys = 3

// function is what a measure computes.
type function string

const (
	count         function = "count"
	countDistinct function = "count_distinct"
	sum           function = "sum"
	average       function = "avg"
	minimum       function = "min"
	maximum       function = "max"
)

var measureWords = []string{"count", "count_distinct(field)", "sum(field)", "avg(field)", "min(field)", "max(field)"}

// aggregation is the part of a query that only an aggregate has.
type aggregation struct {
	keys       []groupKey
	measures   []measure
	having     []having
	groupOrder []groupOrder
}

// groupKey is a column, or a date of one that is cut to a unit.
type groupKey struct {
	// name is made of fixed words and the catalogue's, like that of a measure.
	name   string
	column int
	unit   policy.Unit
}

type measure struct {
	name     string
	function function
	// column is not set for count.
	column int
}

// having is a condition on a group's measure.
type having struct {
	measure int
	op      catalog.Op
	bound   position
}

// groupOrder is one key by which groups are ordered. Its index counts the group's keys, and then its measures.
type groupOrder struct {
	index      int
	descending bool
}

// KeyNames returns the names of a group's keys, in the order of Group.Keys.
func (q *Query) KeyNames() []string {
	names := make([]string, len(q.keys))
	for i, key := range q.keys {
		names[i] = key.name
	}
	return names
}

// KeyColumns returns the index in a Row that each of a group's keys comes from.
func (q *Query) KeyColumns() []int {
	columns := make([]int, len(q.keys))
	for i, key := range q.keys {
		columns[i] = key.column
	}
	return columns
}

// MeasuredColumns returns the index in a Row of each field that is measured.
func (q *Query) MeasuredColumns() []int {
	var columns []int
	for _, m := range q.measures {
		if m.function != count {
			columns = append(columns, m.column)
		}
	}
	return columns
}

// MeasureNames returns the names of the measures, in the order of Group.Results.
func (q *Query) MeasureNames() []string {
	names := make([]string, len(q.measures))
	for i, m := range q.measures {
		names[i] = m.name
	}
	return names
}

func (c *compiler) aggregate(args *privacyv1.Arguments) error {
	if len(args.GetMeasures()) == 0 {
		return refusal.Missing.In("measures", measureWords...)
	}
	if len(args.GetGroupBy()) > maxGroupKeys {
		return refusal.WrongShape.In("groupBy", "a list of up to 3 keys")
	}
	for i, typed := range args.GetGroupBy() {
		if err := c.addKey(element("groupBy", i), typed); err != nil {
			return err
		}
	}
	for i, typed := range args.GetMeasures() {
		if err := c.addMeasure(element("measures", i), typed); err != nil {
			return err
		}
	}
	for i, typed := range args.GetHaving() {
		if err := c.addHaving(element("having", i), typed); err != nil {
			return err
		}
	}
	names := c.groupMembers()
	for i, typed := range args.GetOrderBy() {
		index := slices.Index(names, tidy(typed.GetField()))
		if index < 0 {
			return refusal.NotInGroups.In(element("orderBy", i)+".field", names...)
		}
		c.query.groupOrder = append(c.query.groupOrder, groupOrder{index: index, descending: typed.GetDescending()})
	}
	return nil
}

// groupMembers returns the names of the keys, and then those of the measures.
func (c *compiler) groupMembers() []string {
	return slices.Concat(c.query.KeyNames(), c.query.MeasureNames())
}

// checkNew refuses a name that a group would have twice.
func (c *compiler) checkNew(argument, name string) error {
	if name == CountedApart || slices.Contains(c.groupMembers(), name) {
		return refusal.NameRepeated.In(argument)
	}
	return nil
}

var functionCall = regexp.MustCompile(`^\s*([A-Za-z_]+)\s*\(\s*(.*?)\s*\)\s*$`)

// splitCall reads text such as sum(amount). It is false for any other.
func splitCall(text string) (name, field string, ok bool) {
	match := functionCall.FindStringSubmatch(text)
	if match == nil {
		return "", "", false
	}
	return strings.ToLower(match[1]), match[2], true
}

// tidy gives a measure or a key its one spelling.
func tidy(text string) string {
	name, field, isCall := splitCall(text)
	isBareCount := name == string(count) && (field == "" || field == "*")
	switch {
	case !isCall:
		return strings.TrimSpace(text)
	case isBareCount:
		return name
	default:
		return name + "(" + field + ")"
	}
}

var keyUnits = map[string]policy.Unit{
	"hour": policy.Hour, "day": policy.Day, "month": policy.Month, "quarter": policy.Quarter, "year": policy.Year,
}

var keyWords = []string{"hour(field)", "day(field)", "month(field)", "quarter(field)", "year(field)"}

func (c *compiler) addKey(argument, typed string) error {
	key := groupKey{name: strings.TrimSpace(typed)}
	field := key.name
	name, inner, isCall := splitCall(typed)
	switch {
	case keyUnits[name] != policy.NoUnit:
		key = groupKey{name: tidy(typed), unit: keyUnits[name]}
		field = inner
	case isCall && c.column(field) == nil: // a field's own name can have brackets
		return refusal.UnknownKeyFunction.In(argument, keyWords...)
	}
	column, err := c.comparable(argument, field)
	if err != nil {
		return err
	}
	isFineEnough := column.Form == AsItIs || (column.isCalendar() && column.Buckets.Unit <= key.unit)
	if key.unit != policy.NoUnit && !isFineEnough {
		return refusal.DateTooCoarse.In(argument)
	}
	if err := c.checkNew(argument, key.name); err != nil {
		return err
	}
	key.column = c.query.use(column)
	c.query.keys = append(c.query.keys, key)
	return nil
}

func (c *compiler) addMeasure(argument, typed string) error {
	m := measure{name: tidy(typed), function: count}
	if m.name != string(count) {
		name, field, _ := splitCall(typed)
		m.function = function(name)
		column, err := c.measured(argument, m.function, field)
		if err != nil {
			return err
		}
		m.column = c.query.use(column)
	}
	if err := c.checkNew(argument, m.name); err != nil {
		return err
	}
	c.query.measures = append(c.query.measures, m)
	return nil
}

// measured returns the column of a measure, if the function can be computed on its form.
func (c *compiler) measured(argument string, f function, field string) (*Column, error) {
	if !slices.Contains([]function{countDistinct, sum, average, minimum, maximum}, f) {
		return nil, refusal.UnknownMeasure.In(argument, measureWords...)
	}
	if c.column(field) == nil {
		return nil, refusal.NotOneField.In(argument, c.columnNames()...)
	}
	column, err := c.comparable(argument, field)
	if err != nil || f == countDistinct {
		return column, err
	}
	isOrdered := column.Form == AsItIs || column.Form == AsBucket
	addsDates := column.isCalendar() && (f == sum || f == average)
	if !isOrdered || addsDates {
		return nil, refusal.NotSummable.In(argument)
	}
	return column, nil
}

func (c *compiler) addHaving(argument string, typed *privacyv1.Filter) error {
	names := c.query.MeasureNames()
	h := having{measure: slices.Index(names, tidy(typed.GetField())), op: catalog.Op(typed.GetOp())}
	if h.measure < 0 {
		return refusal.NotInGroups.In(argument+".field", names...)
	}
	ops := []catalog.Op{catalog.Eq, catalog.Lt, catalog.Lte, catalog.Gt, catalog.Gte}
	if !slices.Contains(ops, h.op) {
		return refusal.UnknownOperator.In(argument+".op", asWords(ops)...)
	}
	if len(typed.GetValues()) != 1 {
		return refusal.ValueCount.In(argument + ".value")
	}
	bound, ok := c.boundOf(c.query.measures[h.measure], typed.GetValues()[0])
	if !ok {
		return refusal.NotNumberOrDate.In(argument + ".value")
	}
	h.bound = bound
	c.query.having = append(c.query.having, h)
	return nil
}

// boundOf reads what a measure is compared with: a number or, for the min or max of a date, a date.
func (c *compiler) boundOf(m measure, typed string) (position, bool) {
	if m.function != minimum && m.function != maximum {
		number, isNumber := bucket.Number(typed)
		return position{class: numbers, number: number}, isNumber
	}
	column := c.query.Columns[m.column]
	if column.isCalendar() {
		edge, isEdge := column.Scale.Edge(typed)
		return position{class: instants, number: edge.At}, isEdge
	}
	bound := positionOfPlain(typed, column.dateOrder)
	isDateForRange := bound.class == instants && column.Form == AsBucket
	return bound, bound.number != nil && !isDateForRange
}

// isCalendar reports whether the column shows true dates that are cut to a unit.
func (c *Column) isCalendar() bool { return c.Form == AsBucket && c.Buckets.Unit != policy.NoUnit }
