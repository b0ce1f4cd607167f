package connector

import (
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Entity is what a connector's checks see of an entity. It leaves out the
// fields' rules, so that no connector can change what is protected.
type Entity struct {
	*EntityKeys
	// Connector is the key that the source's settings stand under, such as rest.
	Connector string
	Type      string
	// Fields are those at the top of a record.
	Fields []Field
	// Search is nil, and Filters empty, if the entity cannot be searched.
	Search  *SearchKeys
	Filters []*FilterKeys
}

// Field is one field at the top of a record.
type Field struct {
	Name string
	At   yamlconf.Pos
	// IsID is set if the field can be the record's own id.
	IsID bool
	// MayRank is set if an order by this field tells a caller nothing protected.
	MayRank bool
}

// EntityKeys are the keys of an entity that say how its records are fetched.
type EntityKeys struct {
	yamlconf.Pos
	// Get says how to fetch by id: a path, a statement, a field of the index or
	// an operation, as the connector has it.
	Get    string  `yaml:"get"`
	Body   string  `yaml:"body"`
	Paging *Paging `yaml:"paging"`
	Index  string  `yaml:"index"`
	// OrderBy puts records in an order that is the same for every page.
	OrderBy  yamlconf.List[string]               `yaml:"order_by"`
	Records  yamlconf.List[string]               `yaml:"records"`
	Optional bool                                `yaml:"optional"`
	Where    yamlconf.Map[yamlconf.List[string]] `yaml:"where"`
	// Error leads to the member by which a reply of status 200 reports a failure.
	Error yamlconf.List[string] `yaml:"error"`
}

// SearchKeys are the keys of a search that say how its hits are fetched.
type SearchKeys struct {
	yamlconf.Pos
	Path    string                `yaml:"path"`
	Body    string                `yaml:"body"`
	Records yamlconf.List[string] `yaml:"records"`
	Paging  *Paging               `yaml:"paging"`
	Error   yamlconf.List[string] `yaml:"error"`
	// Join stands between conditions that share a templated param. Without it the param is repeated.
	Join string `yaml:"join"`
	// Query is the SELECT whose rows the filters narrow.
	Query string `yaml:"query"`
}

// FilterKeys are the keys of a filter that say how a condition is sent.
type FilterKeys struct {
	yamlconf.Pos
	Field yamlconf.List[string] `yaml:"field"`
	// Param is what the source calls the field: a parameter, a column or a field of the index.
	Param string `yaml:"param"`
	// Declared lists the operators, or maps each to the text that carries {value}.
	Declared yamlconf.Either[yamlconf.Map[string], yamlconf.List[Op]] `yaml:"ops"`
	// Separator stands between the values of in.
	Separator string `yaml:"separator"`

	Name string
	// Ops are the operators that the source can apply.
	Ops []Op
	// Join is the search's, where this filter's param carries an expression.
	Join string
}

// The placeholders for what a caller supplies.
const (
	IDHole    = "{id}"
	ValueHole = "{value}"
)

// HasTemplates reports whether the filter maps its operators to text.
func (f *FilterKeys) HasTemplates() bool { return f.Declared.Mapping != nil }

// Template returns the text that carries an operator's {value} to the source.
func (f *FilterKeys) Template(op Op) string {
	if f.HasTemplates() {
		if template, ok := f.Declared.Mapping.Get(string(op)); ok {
			return template
		}
	}
	return ValueHole
}
