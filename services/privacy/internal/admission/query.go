package admission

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

// query is one source's search, and what it will cost.
type query struct {
	conditions []*grantv1.Condition
	cost       cost
	// unsendable is a refusal if a value would not stay data in this source's query. If the
	// call goes ahead, the orchestrator reports this source as failed, so that it is not silently missing.
	unsendable error
}

// queryWriter turns a caller's filters into the conditions of one source.
type queryWriter struct {
	interpreter
	handles *pseudonym.Handles
	entity  *catalog.Entity
}

// write takes only filters that the entity offers the role.
func (w queryWriter) write(filters []*privacyv1.Filter) (query, error) {
	var q query
	used := map[string]bool{}
	for i, typed := range filters {
		filter := w.findFilter(w.entity, typed.GetField())
		op := catalog.Op(typed.GetOp())
		condition, cost, err := w.condition(i, filter, op, typed.GetValues())
		if err != nil {
			return query{}, err
		}
		for _, value := range condition.GetValues() {
			if !filter.Accepts(op, value) {
				q.unsendable = refusal.UnsafeValue.In(refusal.InFilter(i, "value"))
			}
		}
		q.conditions = append(q.conditions, condition)
		q.cost.add(cost)
		used[filter.Name] = true
	}
	for _, listed := range w.entity.Search.Filters {
		if listed.Value.Required && !used[listed.Key] {
			return query{}, refusal.FilterRequired.In("filters", listed.Key)
		}
	}
	return q, nil
}

// condition checks the filter at a position against what the role sees of its field, and returns
// it with the values as the source holds them.
func (w queryWriter) condition(position int, filter *catalog.Filter, op catalog.Op, values []string) (*grantv1.Condition, cost, error) {
	way := searchable.Judge(filter, w.role.Profile)
	if !slices.Contains(way.Ops, op) {
		return nil, cost{}, refusal.UnknownOperator.In(refusal.InFilter(position, "op"), asWords(way.Ops)...)
	}
	argument := refusal.InFilter(position, "value")
	takesMany := op == catalog.In
	if len(values) == 0 || (len(values) > 1 && !takesMany) {
		return nil, cost{}, refusal.ValueCount.In(argument)
	}

	condition := &grantv1.Condition{Filter: filter.Name, Op: string(op), Readable: way.Takes == searchable.AnyValue}
	var total cost
	for _, value := range values {
		o, err := w.operand(argument, filter, way, value)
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

// wildcards are the characters with which many sources match more than one value.
const wildcards = "*%?"

func (w queryWriter) operand(argument string, filter *catalog.Filter, way searchable.Way, typed string) (operand, error) {
	// No source knows a stand-in, so it would find nothing, and the caller would take that for an answer.
	kind := w.standInKind(typed)
	// Ordinary text can end as a persona does, and a field that is shown as it is never holds one.
	isOrdinaryText := kind == pseudonym.PersonaStandIn && way.Takes == searchable.AnyValue
	if kind != pseudonym.NoStandIn && !isOrdinaryText {
		return operand{}, adviseOnStandIn(kind, argument)
	}
	if way.Takes == searchable.Link {
		return w.linkOperand(argument, filter.Rule, typed)
	}
	if len(w.typesOfLink(w.handles, typed)) > 0 {
		return operand{}, refusal.LinkForValue.In(argument)
	}

	switch way.Takes {
	case searchable.AnyValue:
		return operand{value: typed}, nil
	case searchable.Edge:
		edge, isEdge := way.Edge(typed)
		if !isEdge {
			return operand{}, refusal.NotAnEdge.In(argument, way.EdgeWords()...)
		}
		return operand{value: edge}, nil
	case searchable.RealValue:
		if strings.ContainsAny(typed, wildcards) {
			return operand{}, refusal.Wildcard.In(argument)
		}
		tried := w.scope.Fingerprint("value", typed)
		return operand{value: typed, cost: cost{tried: []string{tried}}}, nil
	default:
		return operand{}, refusal.InvalidArgument
	}
}

func (w queryWriter) linkOperand(argument string, rule *catalog.Rule, link string) (operand, error) {
	if !isLink(link) {
		return operand{}, refusal.NotALink.In(argument, string(rule.Type()))
	}
	subject, ok := w.handles.OpenLink(rule.Type(), link)
	if !ok {
		return operand{}, refusal.LinkNotForFilter.In(argument, string(rule.Type()))
	}
	subject = w.canonical(subject)
	read := cost{read: []string{w.scope.Marker(subject)}}

	src := w.entity.Source
	if subject.Keyspace == src.Keyspace(subject.Type) {
		return operand{value: rule.Prefix + subject.ID, cost: read}, nil
	}

	// The source knows the subject by a key of its own, so there has to be a way to look that up.
	holder := src.Entity(rule.Type())
	if holder == nil || !w.catalog.Reaches(subject.Keyspace, holder) {
		return operand{}, refusal.LinkLeadsNowhere.In(argument)
	}
	who := &privacyv1.Identity{EntityType: string(subject.Type), Keyspace: subject.Keyspace, Id: subject.ID}
	return operand{unresolved: who, cost: read}, nil
}
