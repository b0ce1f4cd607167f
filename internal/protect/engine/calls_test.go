package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

var allOps = []catalog.Op{
	catalog.Eq, catalog.In, catalog.NotIn, catalog.Lt, catalog.Lte, catalog.Gt, catalog.Gte, catalog.Exists, catalog.Contains, catalog.SameAs,
}

// agent makes up calls from what earlier answers showed. Now and then it makes a mistake,
// or guesses a value that one of the twins hides.
type agent struct {
	*rand.Rand
	customers, payments []*query.Column
	// shown and guesses hold values by field.
	shown, guesses map[string][]string
	// links holds those of each entity type.
	links map[string][]string
	// nextPages holds the calls that the latest answer's cursors lead to.
	nextPages []request
}

func newAgent(c caller, random *rand.Rand, twins ...database) *agent {
	a := &agent{
		Rand:      random,
		customers: query.Columns(c.Catalog.Entity("crm", "CUSTOMER"), c.Role.Profile, c.Now),
		payments:  query.Columns(c.Catalog.Entity("payments", "PAYMENT"), c.Role.Profile, c.Now),
		shown:     map[string][]string{},
		guesses:   map[string][]string{},
		links:     map[string][]string{},
	}
	for _, db := range twins {
		for _, row := range slices.Concat(db.customers, db.payments) {
			collect(a.guesses, "", row)
		}
	}
	return a
}

// collect adds the scalars in a value to those of their fields.
func collect(byField map[string][]string, path string, value any) {
	switch value := value.(type) {
	case nil:
	case record:
		collect(byField, path, map[string]any(value))
	case map[string]any:
		for key, member := range value {
			collect(byField, strings.TrimPrefix(path+"."+key, "."), member)
		}
	case []any:
		for _, element := range value {
			collect(byField, path, element)
		}
	default:
		byField[path] = append(byField[path], fmt.Sprint(value))
	}
}

// learn notes the values, links and cursors in an answer.
func (a *agent) learn(req request, got answer) {
	for _, pseudonym := range slices.Sorted(maps.Keys(got.Links)) {
		link := got.Links[pseudonym]
		a.links[link.EntityType] = append(a.links[link.EntityType], link.SubjectID)
	}
	a.nextPages = nil
	for _, name := range slices.Sorted(maps.Keys(got.Sources)) {
		entry := got.Sources[name]
		for _, shown := range slices.Concat(entry.Records, entry.Groups) {
			collect(a.shown, "", shown)
		}
		if entry.NextCursor != "" {
			next := request{tool: req.tool, args: proto.CloneOf(req.args)}
			next.args.Cursor = entry.NextCursor
			a.nextPages = append(a.nextPages, next)
		}
	}
}

func (a *agent) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a *agent) errs() bool { return a.oneIn(40) }

// firstLook returns the calls that give the agent something to ask about.
func firstLook() []request {
	return []request{
		{tool.SearchEntityData, &privacyv1.Arguments{EntityType: "CUSTOMER", Limit: 10}},
		{tool.SearchEntityData, &privacyv1.Arguments{EntityType: "PAYMENT", Limit: 10}},
	}
}

func (a *agent) next() request {
	if len(a.nextPages) > 0 && a.oneIn(2) {
		return pick(a.Rand, a.nextPages...)
	}
	args := &privacyv1.Arguments{EntityType: "PAYMENT", Limit: pick[int64](a.Rand, 1, 2, 3, 5, 25), OmitLinks: a.oneIn(4)}
	if a.oneIn(10) { // a search that the source without a scan can answer too
		args.Filters = []*privacyv1.Filter{a.filter(a.column(a.payments, isListedInArchive))}
		args.Fields = a.fields(a.payments)
		return request{tool: tool.SearchEntityData, args: args}
	}
	columns := a.payments
	if a.oneIn(5) {
		args.EntityType = "CUSTOMER"
		columns = a.customers
	}
	name := pick(a.Rand, tool.SearchEntityData, tool.SearchEntityData, tool.AggregateEntityData, tool.AggregateEntityData, tool.GetEntityContext)
	for range pick(a.Rand, 0, 1, 1, 1, 2) {
		args.Filters = append(args.Filters, a.filter(a.column(columns, pick(a.Rand, isAny, isAny, isOrdered))))
	}

	switch name {
	case tool.AggregateEntityData:
		a.addAggregate(args, columns)
	case tool.GetEntityContext:
		args.EntityType = "CUSTOMER"
		args.SubjectId = customerID(a.IntN(4))
		args.Limit = 0
		args.Fields = a.fields(columns)
	default:
		args.Fields = a.fields(columns)
		for range pick(a.Rand, 0, 0, 1, 2) {
			field := a.field(columns, pick(a.Rand, isComparable, isOrdered))
			args.OrderBy = append(args.OrderBy, &privacyv1.Order{Field: field, Descending: a.oneIn(2)})
		}
	}
	return request{tool: name, args: args}
}

func isAny(*query.Column) bool { return true }

func isComparable(c *query.Column) bool { return c.Form != query.AsText && c.Form != query.AsWithheld }

func isKey(c *query.Column) bool { return isComparable(c) && c.Name != "route.labels" }

func isOrdered(c *query.Column) bool { return c.Form == query.AsBucket || c.Name == "fee" }

func isSummable(c *query.Column) bool { return isOrdered(c) && c.Name != "at" }

func isListedInArchive(c *query.Column) bool {
	return c.Name == "customer_id" || c.Name == "amount" || c.Name == "memo"
}

// field returns the name of a column that fits. If the agent errs, it names any field, even one that is not shown.
func (a *agent) field(columns []*query.Column, fits func(*query.Column) bool) string {
	if a.errs() {
		return pick(a.Rand, slices.Sorted(maps.Keys(a.guesses))...)
	}
	return a.column(columns, fits).Name
}

func (a *agent) column(columns []*query.Column, fits func(*query.Column) bool) *query.Column {
	fitting := slices.DeleteFunc(slices.Clone(columns), func(c *query.Column) bool { return !fits(c) })
	return pick(a.Rand, fitting...)
}

func (a *agent) fields(columns []*query.Column) []string {
	var names []string
	for range a.IntN(4) {
		names = append(names, a.field(columns, isAny))
	}
	hasMemo := slices.Equal(columns, a.payments)
	if hasMemo && a.oneIn(4) {
		names = append(names, "memo")
	}
	return names
}

func (a *agent) filter(column *query.Column) *privacyv1.Filter {
	ops := column.Ops()
	switch {
	case a.errs():
		ops = allOps
	case column.Name == "iban", column.Name == "device_id":
		ops = append(ops, catalog.SameAs, catalog.SameAs)
	case column.Name == "route.labels", column.Name == "segment":
		ops = []catalog.Op{catalog.Eq, catalog.In, catalog.NotIn, catalog.Exists, catalog.Contains}
	case column.Name == "fee":
		ops = append(ops, catalog.Gt, catalog.Lte)
	case column.Form == query.AsBucket:
		ops = append(ops, catalog.Gte, catalog.Lt, catalog.Gte, catalog.Lt)
	}
	op := pick(a.Rand, ops...)
	filter := &privacyv1.Filter{Field: column.Name, Op: string(op), Values: []string{a.operand(column, op)}}
	if a.errs() {
		filter.Field = pick(a.Rand, "pin", "password", "internal", "route.terminal", "no_such_field")
	}
	takesMany := op == catalog.In || op == catalog.NotIn || op == catalog.SameAs
	if (takesMany && a.oneIn(2)) || a.errs() {
		filter.Values = append(filter.Values, a.operand(column, op))
	}
	return filter
}

func (a *agent) operand(column *query.Column, op catalog.Op) string {
	isRange := op == catalog.Gte || op == catalog.Lt
	switch {
	case a.errs():
		return a.oneOf(a.shown[pick(a.Rand, a.payments...).Name])
	case op == catalog.Exists:
		return pick(a.Rand, "true", "true", "false")
	case op == catalog.SameAs:
		return a.oneOf(a.links[pick(a.Rand, "CUSTOMER", "PAYMENT")])
	case column.Form == query.AsText:
		hiddenWord := a.oneOf(strings.Fields(a.oneOf(a.guesses["memo"])))
		return pick(a.Rand, "refund", "Chargeback refund", "redacted", hiddenWord, a.oneOf(a.guesses["holder"]), a.oneOf(a.shown["holder"]))
	case a.oneIn(10):
		return a.oneOf(a.guesses[column.Name])
	case column.Name == "customer_id" && a.oneIn(2):
		return a.oneOf(a.links["CUSTOMER"])
	case isRange && column.Form == query.AsBucket:
		start, _, _ := strings.Cut(strings.TrimLeft(a.oneOf(a.shown[column.Name]), "[("), ",")
		return start
	default:
		return a.oneOf(a.shown[column.Name])
	}
}

func (a *agent) oneOf(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	return pick(a.Rand, values...)
}

func (a *agent) addAggregate(args *privacyv1.Arguments, columns []*query.Column) {
	isOfPayments := args.GetEntityType() == "PAYMENT"
	for range pick(a.Rand, 0, 1, 1, 1, 2, 3) {
		key := a.field(columns, isKey)
		if isOfPayments && a.oneIn(4) {
			key = pick(a.Rand, "day", "month", "quarter", "year") + "(at)"
		}
		args.GroupBy = appendNew(args.GroupBy, key)
	}
	for range 1 + a.IntN(3) {
		args.Measures = appendNew(args.Measures, a.measure(columns))
	}
	for range a.IntN(3) {
		member := pick(a.Rand, slices.Concat(args.GetGroupBy(), args.GetMeasures())...)
		args.OrderBy = append(args.OrderBy, &privacyv1.Order{Field: member, Descending: a.oneIn(2)})
	}
	if a.oneIn(3) {
		args.Having = []*privacyv1.Filter{a.having(pick(a.Rand, args.GetMeasures()...))}
	}
}

func (a *agent) measure(columns []*query.Column) string {
	function := pick(a.Rand, "count", "count_distinct", "sum", "avg", "min", "max")
	switch function {
	case "count":
		return function
	case "count_distinct":
		return function + "(" + a.field(columns, isComparable) + ")"
	case "sum", "avg":
		return function + "(" + a.field(columns, isSummable) + ")"
	default:
		return function + "(" + a.field(columns, isOrdered) + ")"
	}
}

func (a *agent) having(measure string) *privacyv1.Filter {
	bound := pick(a.Rand, "0", "1", "2", "40", "350", "750")
	earlier := slices.Concat(a.shown[measure], a.shown[measure+".estimate"])
	if len(earlier) > 0 {
		bound = a.oneOf(earlier)
	} else if measure == "min(at)" || measure == "max(at)" {
		bound = a.oneOf(a.shown["at"])
	}
	return &privacyv1.Filter{Field: measure, Op: pick(a.Rand, "eq", "lt", "lte", "gt", "gte"), Values: []string{bound}}
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
