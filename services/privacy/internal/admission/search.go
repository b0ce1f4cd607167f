package admission

import (
	"cmp"
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
	"github.com/dataprism-go/dataprism/services/privacy/internal/searchable"
)

const defaultHits = 25

// search writes a query for each source that can apply all the filters. A source
// that lacks one is not asked, since its hits would not be what was asked for.
func (d *Decision) search(handles *pseudonym.Handles, holders []*catalog.Entity, args *privacyv1.Arguments) error {
	d.Hits = cmp.Or(int(args.GetLimit()), defaultHits)
	if len(args.GetFilters()) == 0 || d.Hits < 0 {
		return refusal.InvalidArgument
	}
	var cause error = refusal.InvalidArgument
	for _, e := range holders {
		if e.Search == nil {
			continue
		}
		q := query{handles: handles, decision: d, entity: e}
		if err := q.build(args.GetFilters()); err != nil {
			if refusal.Of(err) == refusal.InvalidLink {
				cause = err
			}
			continue
		}
		d.Sources, d.Queries = append(d.Sources, e.Source.Name), append(d.Queries, &grantv1.Query{Source: e.Source.Name, Conditions: q.conditions})
		d.tried, d.read = append(d.tried, q.tried...), append(d.read, q.read...)
	}
	if len(d.Sources) == 0 {
		return cause
	}
	return nil
}

// query is one source's search in the making, and what it will cost.
type query struct {
	handles     *pseudonym.Handles
	decision    *Decision
	entity      *catalog.Entity
	conditions  []*grantv1.Condition
	tried, read []string
}

func (q *query) build(asked []*privacyv1.Filter) error {
	for _, in := range asked {
		filter, op := q.find(in.GetField()), catalog.Op(in.GetOp())
		if filter == nil || len(in.GetValues()) == 0 || op != catalog.In && len(in.GetValues()) > 1 {
			return refusal.InvalidArgument
		}
		way := searchable.Judge(filter, q.decision.Role.Profile)
		if !slices.Contains(way.Ops, op) {
			return refusal.InvalidArgument
		}
		condition := &grantv1.Condition{Filter: filter.Name, Op: string(op)}
		for _, value := range in.GetValues() {
			value, err := q.operand(filter, way, value)
			if err != nil {
				return err
			}
			if !filter.Accepts(op, value) {
				return refusal.InvalidArgument
			}
			condition.Values = append(condition.Values, value)
		}
		q.conditions = append(q.conditions, condition)
	}
	for _, entry := range q.entity.Search.Filters {
		if entry.Value.Required && !slices.ContainsFunc(q.conditions, func(c *grantv1.Condition) bool { return c.GetFilter() == entry.Key }) {
			return refusal.InvalidArgument
		}
	}
	return nil
}

// find takes a filter's name, or the name of the field that it matches.
func (q *query) find(name string) *catalog.Filter {
	if filter := q.entity.Search.Filter(name); filter != nil {
		return filter
	}
	for i := range q.entity.Search.Filters {
		if filter := &q.entity.Search.Filters[i].Value; filter.Rule.Path == name {
			return filter
		}
	}
	return nil
}

// operand returns a value as the source holds it.
func (q *query) operand(filter *catalog.Filter, way searchable.Way, value string) (string, error) {
	scope, rule := q.decision.Scope, filter.Rule
	switch way.Takes {
	case searchable.Link:
		if !strings.HasPrefix(value, pseudonym.LinkPrefix) {
			return "", refusal.InvalidArgument
		}
		subject, ok := q.handles.OpenLink(rule.Type(), value)
		if !ok || subject.Keyspace != q.entity.Source.Keyspace(subject.Type) {
			return "", refusal.InvalidLink
		}
		q.read = append(q.read, scope.Marker(subject))
		return rule.Prefix + subject.ID, nil
	case searchable.Edge:
		edge, ok := way.Edge(value)
		if !ok {
			return "", refusal.InvalidArgument
		}
		return edge, nil
	case searchable.RealValue:
		if strings.ContainsAny(value, "*%?") { // a wildcard to many sources
			return "", refusal.InvalidArgument
		}
		q.tried = append(q.tried, scope.Fingerprint("value", value))
	case searchable.AnyValue:
	}
	return value, nil
}
