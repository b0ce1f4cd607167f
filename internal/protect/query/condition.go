package query

import (
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

// OpsAtSource returns the operators with which a profile can have a source apply a listed filter.
func OpsAtSource(listed *catalog.Filter, profile *policy.Profile) []catalog.Op {
	ops := searchable.Judge(listed, profile).Ops
	if searchable.Pivots(listed, profile) {
		return append(ops, catalog.SameAs)
	}
	return ops
}

// condition checks a filter against what the role sees of its field, and returns it
// with the values as the source holds them.
func (c *compiler) condition(f filter) (*grantv1.Condition, Cost, error) {
	op := f.op
	if len(f.way.Buckets.Ages) > 0 {
		op = searchable.Opposite(op)
	}
	condition := &grantv1.Condition{Filter: f.listed.Name, Op: string(op), Readable: f.way.Takes == searchable.AnyValue}
	condition.InUtc = f.way.Buckets.Unit != policy.NoUnit
	var total Cost
	for _, typed := range f.values {
		o, err := c.operand(f, typed)
		if err != nil {
			return nil, Cost{}, err
		}
		if o.unresolved != nil {
			condition.Unresolved = append(condition.Unresolved, o.unresolved)
		} else {
			condition.Values = append(condition.Values, o.value)
		}
		total.Add(o.cost)
	}
	return condition, total, nil
}

// operand is one value of a condition, and what it costs.
type operand struct {
	value string
	// unresolved is set in place of value, for a subject whose key in this source the orchestrator has to find.
	unresolved *privacyv1.Identity
	cost       Cost
}

// wildcards are the characters with which many sources match more than one value.
const wildcards = "*%?"

func (c *compiler) operand(f filter, typed string) (operand, error) {
	// No source knows a stand-in, so it would find nothing, and the caller would take that for an answer.
	kind := c.StandInKind(typed)
	// Ordinary text can end as a persona does, and a field that is shown as it is never holds one.
	isOrdinaryText := kind == pseudonym.PersonaStandIn && f.way.Takes == searchable.AnyValue
	if kind != pseudonym.NoStandIn && !isOrdinaryText {
		return operand{}, AdviseOnStandIn(kind, f.argument)
	}
	if f.way.Takes == searchable.Link {
		return c.linkOperand(f, typed)
	}
	if len(c.TypesOfLink(typed)) > 0 {
		return operand{}, refusal.LinkForValue.In(f.argument)
	}
	switch f.way.Takes {
	case searchable.AnyValue:
		return operand{value: c.spell(f.listed, typed)}, checkOneOf(f, typed)
	case searchable.Edge:
		scale := bucket.New(f.way.Buckets, c.Now) // a column of several rules may have none
		edge, isEdge := scale.Edge(typed)
		if !isEdge {
			return operand{}, refusal.NotAnEdge.In(f.argument, scale.EdgeWords()...)
		}
		return operand{value: edge.Sent}, nil
	case searchable.RealValue:
		value := c.spell(f.listed, typed)
		if strings.ContainsAny(typed+value, wildcards) {
			return operand{}, refusal.Wildcard.In(f.argument)
		}
		tried := c.Scope.Fingerprint("value", value)
		return operand{value: value, cost: Cost{Tried: []string{tried}}}, nil
	default:
		return operand{}, refusal.InvalidArgument
	}
}

// spell returns a typed value as a filter's parameter takes it.
func (c *compiler) spell(listed *catalog.Filter, typed string) string {
	if !listed.Normalized {
		return typed
	}
	value := &jsontree.Node{Kind: jsontree.String, Text: typed}
	return normal.Value(listed.Rule.Namespace, value, normal.LocaleOf(c.query.Entity.Source))
}

func (c *compiler) linkOperand(f filter, link string) (operand, error) {
	rule := f.listed.Rule
	if !IsLink(link) {
		return operand{}, refusal.NotALink.In(f.argument, string(rule.Type()))
	}
	subject, ok := c.OpenLink(rule.Type(), link)
	if !ok {
		return operand{}, refusal.LinkNotForFilter.In(f.argument, string(rule.Type()))
	}
	source := c.query.Entity.Source
	if !c.canAskAbout(source, subject) {
		return operand{}, refusal.LinkLeadsNowhere.In(f.argument)
	}
	read := Cost{Linked: []pseudonym.Subject{subject}}
	if subject.Keyspace != source.Keyspace(subject.Type) {
		return operand{unresolved: identityOf(subject), cost: read}, nil
	}
	return operand{value: rule.Prefix + subject.ID, cost: read}, nil
}

func identityOf(subject pseudonym.Subject) *privacyv1.Identity {
	return &privacyv1.Identity{EntityType: string(subject.Type), Keyspace: subject.Keyspace, Id: subject.ID}
}
