package catalog

import (
	"errors"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Op is an operator of the search grammar.
type Op string

// The operators.
const (
	Eq  Op = "eq"
	In  Op = "in"
	Lt  Op = "lt"
	Lte Op = "lte"
	Gt  Op = "gt"
	Gte Op = "gte"
)

// Ops lists the operators.
func Ops() []Op { return []Op{Eq, In, Lt, Lte, Gt, Gte} }

// UnmarshalText accepts an operator.
func (o *Op) UnmarshalText(text []byte) error {
	if !slices.Contains(Ops(), Op(text)) {
		return errors.New("not an operator; use eq, in, lt, lte, gt or gte")
	}
	*o = Op(text)
	return nil
}

// MaxValues limits the values of one in condition.
const MaxValues = 100

// Search says how a source finds records of an entity by their fields.
type Search struct {
	yamlconf.Pos
	Filters yamlconf.Map[Filter] `yaml:"filters"`

	Path    string                `yaml:"path"`
	Body    string                `yaml:"body"`
	Records yamlconf.List[string] `yaml:"records"`
	Paging  *Paging               `yaml:"paging"`
	// Join stands between conditions that share a templated param. Without it the param is repeated.
	Join string `yaml:"join"`

	// Query is the SELECT whose rows the filters narrow.
	Query string `yaml:"query"`
}

// Filter is one field that can be searched.
type Filter struct {
	yamlconf.Pos
	Field yamlconf.List[string] `yaml:"field"`
	// Param is what the source calls the field: a parameter, a column or a field of the index.
	Param string `yaml:"param"`
	// Declared lists the operators, or maps each to the text that carries {value}.
	Declared yamlconf.Either[yamlconf.Map[string], yamlconf.List[Op]] `yaml:"ops"`
	// Separator stands between the values of in.
	Separator string `yaml:"separator"`
	Required  bool   `yaml:"required"`
	// Reason is why a protected field may be searched by exact value.
	Reason string `yaml:"reason"`

	Name string
	// Rule is the rule of Field.
	Rule *Rule
	// Conditional is set if Rule is only one case of a by rule.
	Conditional bool
	// Ops are the operators that the source can apply.
	Ops []Op
	// Join is the search's, where this filter's param carries an expression.
	Join string

	// inText is set where values travel within text that the source parses.
	inText bool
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

// Template returns the text that carries an operator's {value} to a REST source.
func (f *Filter) Template(op Op) string {
	if f.Declared.Mapping != nil {
		if template, ok := f.Declared.Mapping.Get(string(op)); ok {
			return template
		}
	}
	return valueHole
}

func (c *checker) search(e *Entity) {
	if e.Search == nil || e.Search.Line == 0 {
		return
	}
	if len(e.Search.Filters) == 0 {
		c.faults.Add(e.Search.Key("filters"), "search needs filters, such as filters: {kind: {field: Kind, param: kind}}")
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		if f.Name = e.Search.Filters[i].Key; f.Line == 0 {
			continue
		}
		if f.Rule = e.Root.Sole(f.Field); f.Rule == nil || !f.Rule.Identifies() && f.Rule.Kind != KindClass && f.Rule.Kind != KindSafe {
			c.faults.Add(f.Key("field"), "the filter %s needs a field that is an id, a ref, a class or safe; text and dropped fields cannot be searched", f.Name)
		}
		for n := range f.Field {
			f.Conditional = f.Conditional || len(e.Root.Lookup(f.Field[:n+1])) > 1
		}
		if f.Conditional && f.Rule != nil && f.Rule.Kind == KindSafe {
			c.faults.Add(f.Key("field"), "the filter %s is on a field whose other cases are dropped, and a search would reveal those; remove it", f.Name)
		}
		c.operators(f)
	}
}

func (c *checker) operators(f *Filter) {
	if f.Ops = f.Declared.Other; f.Declared.Mapping != nil {
		for _, template := range *f.Declared.Mapping {
			var op Op
			if err := op.UnmarshalText([]byte(template.Key)); err != nil {
				c.faults.Add(template.At, "%v", err)
			}
			f.Ops = append(f.Ops, op)
		}
	}
	if !f.Has("ops") {
		f.Ops = []Op{Eq}
	} else if len(f.Ops) == 0 {
		c.faults.Add(f.Key("ops"), "ops is empty; name an operator, or remove it to get eq")
	}
}

// boundFilters checks the filters of a connector that sends values apart from
// its query, and gives each its default param.
func (c *checker) boundFilters(e *Entity, kind string, param func(*Filter) string) {
	if e.Search == nil {
		return
	}
	c.forbid(e.Search.Pos, kind, "path", "body", "records", "paging", "join")
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		c.forbid(f.Pos, kind, "separator")
		if f.Declared.Mapping != nil {
			c.faults.Add(f.Key("ops"), "%s takes no templates; list the operators, such as ops: [eq, in]", kind)
		}
		if f.Param == "" {
			f.Param = param(f)
		}
	}
}
