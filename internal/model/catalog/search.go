package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/connector"
)

// Op is an operator of the search grammar.
type Op = connector.Op

// The operators.
const (
	Eq  = connector.Eq
	In  = connector.In
	Lt  = connector.Lt
	Lte = connector.Lte
	Gt  = connector.Gt
	Gte = connector.Gte

	NotIn    = connector.NotIn
	Exists   = connector.Exists
	Contains = connector.Contains
	SameAs   = connector.SameAs
)

// Ops lists the operators that a source can apply.
func Ops() []Op { return connector.Ops() }

// MaxValues limits the values of one in condition.
const MaxValues = 100

// Search says how a source finds records of an entity by their fields.
type Search struct {
	Filters yamlconf.Map[Filter] `yaml:"filters"`
	// Scan lets privacy read every record that the listed filters leave.
	Scan bool `yaml:"scan"`
	connector.SearchKeys
}

// Filter is one field that can be searched.
type Filter struct {
	connector.FilterKeys
	Required bool `yaml:"required"`
	// Reason is why a protected field may be searched by exact value.
	Reason string `yaml:"reason"`
	// Pivot lets the filter take same_as.
	Pivot bool `yaml:"pivot"`
	// Normalized says that the source's parameter takes the namespace's normal form.
	Normalized bool `yaml:"normalized"`
	// Terms are the reviewed words that contains may send to the source.
	Terms yamlconf.List[string] `yaml:"terms"`

	// Rule is the rule of Field.
	Rule *Rule
	// Conditional is set if Rule is only one case of a by rule.
	Conditional bool

	source *Source
}

// Filter returns the filter of that name, or nil.
func (s *Search) Filter(name string) *Filter {
	for i := range s.Filters {
		if s.Filters[i].Key == name {
			return &s.Filters[i].Value
		}
	}
	return nil
}

// OffersText reports whether a search, which may be nil, can return free text. The catalogue
// has to ask for that, with scan or with terms.
func (s *Search) OffersText() bool {
	if s == nil {
		return false
	}
	hasTerms := func(f yamlconf.Entry[Filter]) bool { return len(f.Value.Terms) > 0 }
	return s.Scan || slices.ContainsFunc(s.Filters, hasTerms)
}

// FilterFor returns the filter that finds the records which name a subject of a type, or nil.
// Of several, it takes the one on the record's owner, or else the first.
func (s *Search) FilterFor(t EntityType) *Filter {
	var found *Filter
	for i := range s.Filters {
		f := &s.Filters[i].Value
		isOfType := f.Rule.Identifies() && f.Rule.Type() == t
		takesOneID := slices.Contains(f.Ops, Eq) || slices.Contains(f.Ops, In)
		isBetter := found == nil || f.Rule.Owner
		if isOfType && takesOneID && isBetter {
			found = f
		}
	}
	return found
}

// Accepts reports whether the source has the operator, and a value stays a
// single value in its query. For contains, the value has to be one of the terms.
func (f *Filter) Accepts(op Op, value string) bool {
	if !slices.Contains(f.Ops, op) {
		return false
	}
	if op == Contains && !slices.Contains(f.Terms, value) {
		return false
	}
	if strings.TrimSpace(value) == "" || len(value) > MaxID {
		return false
	}
	if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return false
	}
	return f.source.Connector.Settings().CanSend(&f.FilterKeys, op, value)
}

func (c *checker) search(e *Entity) {
	if e.Search == nil || e.Search.Line == 0 {
		return
	}
	if len(e.Search.Filters) == 0 && !e.Search.Scan {
		c.faults.Add(e.Search.Key("filters"), "search needs filters, such as filters: {kind: {field: Kind, param: kind}}, or scan: true")
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		f.Name = e.Search.Filters[i].Key
		f.source = e.Source
		if f.Line == 0 {
			continue
		}
		f.Rule = e.Root.Sole(f.Field)
		searchable := f.Rule != nil && (f.Rule.Identifies() || f.Rule.Kind == KindClass || f.Rule.Kind == KindSafe)
		hasTerms := f.Rule != nil && f.Rule.Kind == KindText && f.Has("terms")
		if !searchable && !hasTerms {
			c.faults.Add(f.Key("field"), "the filter %s needs a field that is an id, a ref, a class or safe; a dropped field cannot be searched, and text only by terms", f.Name)
		}
		for n := range f.Field {
			f.Conditional = f.Conditional || len(e.Root.Lookup(f.Field[:n+1])) > 1
		}
		if f.Conditional && f.Rule != nil && f.Rule.Kind == KindSafe {
			c.faults.Add(f.Key("field"), "the filter %s is on a field whose other cases are dropped, and a search would reveal those; remove it", f.Name)
		}
		c.operators(f)
		c.filterOptions(f)
	}
	c.scan(e)
}

func (c *checker) operators(f *Filter) {
	f.Ops = f.Declared.Other
	if f.HasTemplates() {
		for _, template := range *f.Declared.Mapping {
			var op Op
			if err := op.UnmarshalText([]byte(template.Key)); err != nil {
				c.faults.Add(template.At, "%v", err)
			}
			f.Ops = append(f.Ops, op)
		}
	}
	if f.Has("ops") && len(f.Ops) == 0 {
		c.faults.Add(f.Key("ops"), "ops is empty; name an operator, or remove it to get eq")
	}
	hasTerms := len(f.Terms) > 0
	if hasTerms && !slices.Contains(f.Ops, Contains) {
		f.Ops = append(f.Ops, Contains)
	}
	if len(f.Ops) == 0 {
		f.Ops = []Op{Eq}
	}
	if !hasTerms && slices.Contains(f.Ops, Contains) {
		c.faults.Add(f.Key("ops"), "the filter %s takes contains, and needs terms: the reviewed words that may be sent to the source", f.Name)
	}
	isOnText := f.Rule != nil && f.Rule.Kind == KindText
	if isOnText && hasTerms && len(f.Ops) > 1 {
		c.faults.Add(f.Key("ops"), "the filter %s is on free text, which takes only contains; remove the other operators", f.Name)
	}
}

// sendableTerms objects to a term that the entity's connector would refuse to send.
// It runs after the connector's own checks, which fill in how a value is sent.
func (c *checker) sendableTerms(e *Entity) {
	if e.Search == nil {
		return
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		isRefused := func(term string) bool { return !f.Accepts(Contains, term) }
		if slices.ContainsFunc(f.Terms, isRefused) {
			c.faults.Add(f.Key("terms"), "a term of the filter %s cannot be sent as one value; use plain words, and for several words in a template put {value} in quotes", f.Name)
		}
	}
}
