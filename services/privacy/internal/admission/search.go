package admission

import (
	"cmp"
	"errors"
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

// wildcards are the characters with which many sources match more than one value.
const wildcards = "*%?"

// search writes a query for each source that can apply all the filters. A source
// that lacks one is not asked, since its hits would not be what was asked for.
func (in interpreter) search(handles *pseudonym.Handles, holders []*catalog.Entity, args *privacyv1.Arguments) (ask, error) {
	asked := ask{subject: pseudonym.Subject{Type: holders[0].Type}, hits: cmp.Or(int(args.GetLimit()), defaultHits)}
	if len(args.GetFilters()) == 0 || asked.hits < 0 {
		return asked, refusal.InvalidArgument
	}

	anySendable := false
	var whyNot error = refusal.InvalidArgument
	for _, entity := range holders {
		if entity.Search == nil {
			continue
		}
		writer := queryWriter{interpreter: in, handles: handles, entity: entity}
		q, err := writer.write(args.GetFilters())
		if errors.Is(err, refusal.InvalidLink) {
			whyNot = err
		}
		if err != nil {
			continue
		}
		asked.sources = append(asked.sources, entity.Source.Name)
		asked.queries = append(asked.queries, &grantv1.Query{Source: entity.Source.Name, Conditions: q.conditions})
		asked.cost.add(q.cost)
		if q.sendable {
			anySendable = true
		}
	}
	if !anySendable {
		return asked, whyNot
	}
	return asked, nil
}

// query is one source's search, and what it will cost.
type query struct {
	conditions []*grantv1.Condition
	cost       cost
	// sendable is false if a value would not stay data in this source's query. The
	// orchestrator then reports the source as failed, so that it is not silently missing.
	sendable bool
}

// queryWriter turns a caller's filters into the conditions of one source.
type queryWriter struct {
	interpreter
	handles *pseudonym.Handles
	entity  *catalog.Entity
}

func (w queryWriter) write(filters []*privacyv1.Filter) (query, error) {
	q := query{sendable: true}
	used := map[string]bool{}
	for _, typed := range filters {
		filter := findFilter(w.entity.Search, typed.GetField())
		if filter == nil {
			return query{}, refusal.InvalidArgument
		}
		op := catalog.Op(typed.GetOp())
		condition, cost, err := w.condition(filter, op, typed.GetValues())
		if err != nil {
			return query{}, err
		}
		for _, value := range condition.GetValues() {
			if !filter.Accepts(op, value) {
				q.sendable = false
			}
		}
		q.conditions = append(q.conditions, condition)
		q.cost.add(cost)
		used[filter.Name] = true
	}
	for _, listed := range w.entity.Search.Filters {
		if listed.Value.Required && !used[listed.Key] {
			return query{}, refusal.InvalidArgument
		}
	}
	return q, nil
}

// findFilter takes a filter's name, or the name of the field that it matches.
func findFilter(search *catalog.Search, name string) *catalog.Filter {
	if filter := search.Filter(name); filter != nil {
		return filter
	}
	for i := range search.Filters {
		filter := &search.Filters[i].Value
		if filter.Rule.Path == name {
			return filter
		}
	}
	return nil
}

// condition checks one filter against what the role sees of its field, and returns
// it with the values as the source holds them.
func (w queryWriter) condition(filter *catalog.Filter, op catalog.Op, values []string) (*grantv1.Condition, cost, error) {
	way := searchable.Judge(filter, w.role.Profile)
	if !slices.Contains(way.Ops, op) {
		return nil, cost{}, refusal.InvalidArgument
	}
	takesMany := op == catalog.In
	if len(values) == 0 || (len(values) > 1 && !takesMany) {
		return nil, cost{}, refusal.InvalidArgument
	}

	condition := &grantv1.Condition{Filter: filter.Name, Op: string(op)}
	var total cost
	for _, value := range values {
		o, err := w.operand(filter, way, value)
		if err != nil {
			return nil, cost{}, err
		}
		if o.unresolved != nil {
			condition.Unresolved = append(condition.Unresolved, o.unresolved)
		} else {
			condition.Values = append(condition.Values, o.value)
		}
		total.add(o.cost)
	}
	return condition, total, nil
}

// operand is one value of a condition, and what it costs.
type operand struct {
	value string
	// unresolved is set in place of value, for a subject whose key in this source the orchestrator has to find.
	unresolved *privacyv1.Identity
	cost       cost
}

func (w queryWriter) operand(filter *catalog.Filter, way searchable.Way, typed string) (operand, error) {
	switch way.Takes {
	case searchable.AnyValue:
		return operand{value: typed}, nil
	case searchable.Edge:
		edge, isEdge := way.Edge(typed)
		if !isEdge {
			return operand{}, refusal.InvalidArgument
		}
		return operand{value: edge}, nil
	case searchable.RealValue:
		if strings.ContainsAny(typed, wildcards) {
			return operand{}, refusal.InvalidArgument
		}
		tried := w.scope.Fingerprint("value", typed)
		return operand{value: typed, cost: cost{tried: []string{tried}}}, nil
	case searchable.Link:
		return w.linkOperand(filter.Rule, typed)
	}
	return operand{}, refusal.InvalidArgument
}

func (w queryWriter) linkOperand(rule *catalog.Rule, link string) (operand, error) {
	if !isLink(link) {
		return operand{}, refusal.InvalidArgument
	}
	subject, ok := w.handles.OpenLink(rule.Type(), link)
	if !ok {
		return operand{}, refusal.InvalidLink
	}
	read := cost{read: []string{w.scope.Marker(subject)}}

	src := w.entity.Source
	if subject.Keyspace == src.Keyspace(subject.Type) {
		return operand{value: rule.Prefix + subject.ID, cost: read}, nil
	}

	// The source knows the subject by a key of its own, so there has to be a way to look that up.
	holder := src.Entity(rule.Type())
	if holder == nil || !w.catalog.Reaches(subject.Keyspace, holder) {
		return operand{}, refusal.InvalidLink
	}
	who := &privacyv1.Identity{EntityType: string(subject.Type), Keyspace: subject.Keyspace, Id: subject.ID}
	return operand{unresolved: who, cost: read}, nil
}
