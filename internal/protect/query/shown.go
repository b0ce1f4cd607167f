package query

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// newTest compiles a filter whose operands are what an answer would show. isSent says
// that the source applies the filter too.
func (c *compiler) newTest(f filter, isSent bool) (test, error) {
	t := test{column: c.query.use(f.column), op: f.op, isNegated: f.op == catalog.NotIn}
	if f.op == catalog.Exists {
		if f.values[0] != "true" && f.values[0] != "false" {
			return test{}, refusal.NotABoolean.In(f.argument)
		}
		t.isNegated = f.values[0] == "false"
		return t, nil
	}
	var err error
	switch {
	case f.column.Form == AsItIs:
		t.holds, err = c.plainTest(f, isSent)
	case !slices.Contains(f.column.Ops(), f.op): // a listed filter has it, but another field has the same name
		err = refusal.FieldNotComparable.In(f.argument)
	case f.op == catalog.Gte, f.op == catalog.Lt:
		t.holds, err = edgeTest(f)
	default:
		t.holds, err = c.standInTest(f, isSent)
	}
	return t, err
}

func edgeTest(f filter) (func(Value) Verdict, error) {
	edge, isEdge := f.column.Scale.Edge(f.values[0])
	if !isEdge {
		return nil, refusal.NotAnEdge.In(f.argument, f.column.Scale.EdgeWords()...)
	}
	return func(v Value) Verdict {
		held, ok := f.column.rangeOf(v.Text)
		if !ok {
			return Undecided
		}
		// A date that is written less finely than its unit can lie on both sides.
		endsAfterEdge := held.High == nil || held.High.Cmp(edge.At) > 0
		if !held.IsAtOrAbove(edge) && endsAfterEdge {
			return Undecided
		}
		return verdictOf(held.IsAtOrAbove(edge) == (f.op == catalog.Gte))
	}, nil
}

// standInTest compares a field with tags, tokens, personas or buckets.
func (c *compiler) standInTest(f filter, isSent bool) (func(Value) Verdict, error) {
	wanted := map[string]bool{}
	for _, typed := range f.values {
		shown, err := c.shownOperand(f, strings.TrimSpace(typed), isSent)
		if err != nil {
			return nil, err
		}
		wanted[shown] = true
	}
	if f.column.isCalendar() {
		return f.column.liesInOneOf(wanted), nil
	}
	if !f.column.hasCase(AsPersona) {
		return showsOneOf(wanted), nil
	}
	return func(v Value) Verdict { return verdictOf(wanted[v.Text] || wanted[withoutVariant(v.Text)]) }, nil
}

// liesInOneOf judges whether a coarse date lies in one of some periods, which may be longer than its unit.
func (c *Column) liesInOneOf(labels map[string]bool) func(Value) Verdict {
	var periods []bucket.Range
	for label := range labels {
		period, _ := c.Scale.Range(label) // shownOperand lets only labels through
		periods = append(periods, period)
	}
	return func(v Value) Verdict {
		held, ok := c.rangeOf(v.Text)
		switch {
		case !ok:
			return Undecided
		case slices.ContainsFunc(periods, held.IsWithin):
			return Holds
		case slices.ContainsFunc(periods, func(period bucket.Range) bool { return period.IsWithin(held) }):
			return Undecided // the date is written less finely than the period
		default:
			return Fails
		}
	}
}

// shownOperand returns what a field shows where it matches an operand. It refuses an operand
// that the field could never show, since the caller would take "no record" for an answer.
func (c *compiler) shownOperand(f filter, typed string, isSent bool) (string, error) {
	column := f.column
	if IsLink(typed) && column.hasCase(AsSubject) {
		return c.tagOfLink(f, typed, isSent)
	}
	if len(c.TypesOfLink(typed)) > 0 {
		return "", refusal.LinkForValue.In(f.argument)
	}
	if column.Form == AsBucket {
		if _, isLabel := column.Scale.Range(typed); !isLabel {
			return "", refusal.NotABucket.In(f.argument, column.Scale.EdgeWords()...)
		}
		return typed, nil
	}

	kind := c.StandInKind(typed)
	isSubject := kind == pseudonym.SubjectStandIn && column.hasCase(AsSubject)
	isPersona := kind == pseudonym.PersonaStandIn && column.hasCase(AsPersona)
	isToken := kind == pseudonym.TokenStandIn && column.showsTokenLike(typed)
	isOpenValue := kind == pseudonym.NoStandIn && (column.hasCase(AsItIs) || column.hasCase(AsBucket))
	switch {
	case isSubject, isPersona:
		c.query.Cost.Tags = append(c.query.Cost.Tags, tag.Find(typed)...)
		return typed, nil
	case isToken, isOpenValue:
		return typed, nil
	case kind == pseudonym.RedactionStandIn:
		return "", refusal.RedactionGiven.In(f.argument)
	case column.Form == AsSubject:
		return "", refusal.NotASubject.In(f.argument, asWords(column.subjectTypes())...)
	default:
		return "", refusal.NotAShownValue.In(f.argument)
	}
}

// tagOfLink returns the pseudonym of a link's subject. A source that has keys of its own
// shows that pseudonym only where it was asked for the subject.
func (c *compiler) tagOfLink(f filter, link string, isSent bool) (string, error) {
	types := f.column.subjectTypes()
	for _, entityType := range types {
		subject, ok := c.OpenLink(entityType, link)
		if !ok {
			continue
		}
		if subject.Keyspace != c.query.Entity.Source.Keyspace(entityType) && !isSent {
			return "", refusal.LinkLeadsNowhere.In(f.argument)
		}
		c.query.Cost.Linked = append(c.query.Cost.Linked, subject)
		return c.Scope.Persona(subject).Tag.Subject(), nil
	}
	return "", refusal.LinkNotForFilter.In(f.argument, asWords(types)...)
}

func (c *Column) subjectTypes() []catalog.EntityType {
	var types []catalog.EntityType
	for _, rule := range c.Rules {
		if rule.Identifies() && !slices.Contains(types, rule.Type()) {
			types = append(types, rule.Type())
		}
	}
	return types
}

// showsTokenLike reports whether the column shows tokens that begin as this one does.
func (c *Column) showsTokenLike(token string) bool {
	prefix, _, _ := strings.Cut(token, "-")
	return slices.ContainsFunc(c.Rules, func(rule *catalog.Rule) bool {
		if rule.Kind != catalog.KindClass {
			return false
		}
		action := c.profile.Action(rule)
		if action == catalog.Hash {
			return prefix == "HASH"
		}
		return action == catalog.Tokenize && prefix == string(rule.StandInNamespace())
	})
}
