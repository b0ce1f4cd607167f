package catalog

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/yamlconf"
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

// Search says how a source finds records of an entity by their fields.
type Search struct {
	yamlconf.Pos
	Path    string                `yaml:"path"`
	Records yamlconf.List[string] `yaml:"records"`
	Filters yamlconf.Map[Filter]  `yaml:"filters"`
}

// Filter is one field that can be searched.
type Filter struct {
	yamlconf.Pos
	Field yamlconf.List[string] `yaml:"field"`
	Param string                `yaml:"param"`
	// Templates maps each operator to the text that carries {value}.
	Templates yamlconf.Map[string] `yaml:"ops"`
	Required  bool                 `yaml:"required"`
	// Reason is why a protected field may be searched by exact value.
	Reason string `yaml:"reason"`

	Name string
	// Rule is the rule of Field.
	Rule *Rule
	// Ops are the operators that the source can apply.
	Ops []Op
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

// Accepts reports whether a value stays a single value in the source's query.
// One that holds a separator of its template could add a condition.
func (f *Filter) Accepts(op Op, value string) bool {
	template, _ := f.Templates.Get(string(op))
	return !strings.ContainsFunc(strings.ReplaceAll(template, "{value}", ""), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && strings.ContainsRune(value, r)
	})
}

func (c *checker) search(e *Entity) {
	if e.Search == nil {
		return
	}
	c.faults.Require(e.Search.Pos, "filters")
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		if f.Name = e.Search.Filters[i].Key; f.Line == 0 {
			continue
		}
		if f.Rule = e.Root.Sole(f.Field); f.Rule == nil || !f.Rule.Identifies() && f.Rule.Kind != KindClass && f.Rule.Kind != KindSafe {
			c.faults.Add(f.Key("field"), "the filter %s needs a field that is an id, a ref, a class or safe; text and dropped fields cannot be searched", f.Name)
		}
		if f.Ops = []Op{Eq}; len(f.Templates) > 0 {
			f.Ops = make([]Op, len(f.Templates))
		}
		for j, template := range f.Templates {
			if err := f.Ops[j].UnmarshalText([]byte(template.Key)); err != nil {
				c.faults.Add(template.At, "%v", err)
			}
		}
	}
}
