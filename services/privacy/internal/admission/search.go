package admission

import (
	"cmp"
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

const defaultHits = 25

// search writes a query for each source that can apply all the filters. A source
// that lacks one is not asked, since its hits would not be what was asked for.
func (d *Decision) search(cat *catalog.Catalog, handles *pseudonym.Handles, holders []*catalog.Entity, args *privacyv1.Arguments) error {
	d.Hits = cmp.Or(int(args.GetLimit()), defaultHits)
	if len(args.GetFilters()) == 0 || d.Hits < 0 {
		return refusal.InvalidArgument
	}
	var cause error = refusal.InvalidArgument
	usable := false
	for _, e := range holders {
		if e.Search == nil {
			continue
		}
		q := query{catalog: cat, handles: handles, decision: d, entity: e}
		if err := q.build(args.GetFilters()); err != nil {
			if refusal.Of(err) == refusal.InvalidLink {
				cause = err
			}
			continue
		}
		d.Sources, d.Queries = append(d.Sources, e.Source.Name), append(d.Queries, &grantv1.Query{Source: e.Source.Name, Conditions: q.conditions})
		usable = usable || !q.unsendable
		d.tried, d.read = append(d.tried, q.tried...), append(d.read, q.read...)
	}
	if !usable {
		return cause
	}
	return nil
}

// query is one source's search in the making, and what it will cost.
type query struct {
	catalog     *catalog.Catalog
	handles     *pseudonym.Handles
	decision    *Decision
	entity      *catalog.Entity
	conditions  []*grantv1.Condition
	tried, read []string
	// unsendable is set if a value would not stay data in this source's query. The
	// orchestrator then reports the source as failed, so that it is not silently missing.
	unsendable bool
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
			if err := q.add(condition, filter, way, value); err != nil {
				return err
			}
		}
		q.unsendable = q.unsendable || slices.ContainsFunc(condition.GetValues(), func(value string) bool { return !filter.Accepts(op, value) })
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

// add gives a condition one more value, as the source holds it.
func (q *query) add(condition *grantv1.Condition, filter *catalog.Filter, way searchable.Way, value string) error {
	valid := true
	switch way.Takes {
	case searchable.Link:
		return q.addLink(condition, filter.Rule, value)
	case searchable.Edge:
		value, valid = way.Edge(value)
	case searchable.RealValue:
		valid = !strings.ContainsAny(value, "*%?") // a wildcard to many sources
		q.tried = append(q.tried, q.decision.Scope.Fingerprint("value", value))
	case searchable.AnyValue:
	}
	if condition.Values = append(condition.Values, value); !valid {
		return refusal.InvalidArgument
	}
	return nil
}

func (q *query) addLink(condition *grantv1.Condition, rule *catalog.Rule, link string) error {
	if !strings.HasPrefix(link, pseudonym.LinkPrefix) {
		return refusal.InvalidArgument
	}
	subject, ok := q.handles.OpenLink(rule.Type(), link)
	switch holder := q.entity.Source.Entity(rule.Type()); {
	case ok && subject.Keyspace == q.entity.Source.Keyspace(subject.Type):
		condition.Values = append(condition.Values, rule.Prefix+subject.ID)
	case ok && holder != nil && q.catalog.Reaches(subject.Keyspace, holder):
		condition.Unresolved = append(condition.Unresolved, &privacyv1.Identity{EntityType: string(subject.Type), Keyspace: subject.Keyspace, Id: subject.ID})
	default:
		return refusal.InvalidLink
	}
	q.read = append(q.read, q.decision.Scope.Marker(subject))
	return nil
}
