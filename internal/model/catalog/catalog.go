// Package catalog loads and checks the files that say where each source is and
// what every one of its fields means.
package catalog

import (
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/connector/pluginconf"
	"github.com/dataprism-go/dataprism/internal/model/idform"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// Catalog is every source of a deployment. It does not change once loaded.
type Catalog struct {
	// Sources are in the order of their names.
	Sources []*Source
	// Digest is a SHA-256 over the files' names and content.
	Digest string
	// Warnings point at what is valid, but probably not what was meant.
	Warnings yamlconf.Faults

	byName  map[string]*Source
	byType  map[EntityType][]*Entity
	idForms map[idSpace]idform.Form
}

// Source returns the source of that name, or nil.
func (c *Catalog) Source(name string) *Source { return c.byName[name] }

// Holders returns each source's description of an entity type.
func (c *Catalog) Holders(t EntityType) []*Entity { return c.byType[t] }

// Entity returns one source's description of an entity type, or nil.
func (c *Catalog) Entity(source string, t EntityType) *Entity {
	if s := c.byName[source]; s != nil {
		return s.Entity(t)
	}
	return nil
}

// Reaches reports whether a source can be asked about a subject whose id is of
// this keyspace, directly or through the sources that its key comes from.
func (c *Catalog) Reaches(keyspace string, e *Entity) bool {
	for ; e.Source.Keyspace(e.Type) != keyspace; e = c.Entity(e.KeyFrom.From, e.Type) {
		if e.KeyFrom == nil {
			return false
		} else if e.KeyFrom.Plugin != nil {
			return keyspace == ""
		}
	}
	return true
}

// Source is one catalogue file.
type Source struct {
	yamlconf.Pos
	Version     yamlconf.Version `yaml:"version"`
	Name        string           `yaml:"source"`
	Description string           `yaml:"description"`
	Tier        tool.Tier        `yaml:"tier"`
	// Region is where the source's national phone numbers are dialled.
	Region string `yaml:"region"`
	// DateOrder says how the source means a date such as 01/02/2024.
	DateOrder DateOrder            `yaml:"date_order"`
	Connector Connector            `yaml:"connector"`
	IDs       yamlconf.Map[IDs]    `yaml:"ids"`
	Entities  yamlconf.Map[Entity] `yaml:"entities"`

	// idForms is the whole catalogue's.
	idForms map[idSpace]idform.Form
}

// DateOrder is day-first, month-first, or empty where it is not known.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// Entity returns the source's description of an entity type, or nil.
func (s *Source) Entity(t EntityType) *Entity {
	for i := range s.Entities {
		if s.Entities[i].Key == string(t) {
			return &s.Entities[i].Value
		}
	}
	return nil
}

// Keyspace returns the keyspace of this source's ids of a type: its own name
// where it knows the type by another key, and otherwise the canonical "".
func (s *Source) Keyspace(t EntityType) string {
	if e := s.Entity(t); e != nil && e.KeyFrom != nil {
		return s.Name
	}
	return ""
}

// Entity is what one source holds about one entity type.
type Entity struct {
	connector.EntityKeys
	KeyFrom  *KeyFrom           `yaml:"key"`
	Search   *Search            `yaml:"search"`
	Identity bool               `yaml:"identity"`
	Fields   yamlconf.Map[Rule] `yaml:"fields"`
	// Proposals are a draft's, and have no effect.
	Proposals yamlconf.Map[Proposal] `yaml:"proposals"`

	Source *Source
	Type   EntityType
	// Root describes a record.
	Root *Object
	// Owner finds whom a record is about. It is nil where no field says.
	Owner *Anchor
	// Anchors is how many anchors the entity has; their slots count from 0.
	Anchors int
	// Rules lists every rule of the entity, at any depth.
	Rules []*Rule
	// HasText is set if a record can hold free text.
	HasText bool
}

// KeyFrom says where to find the key by which a source knows the subject.
type KeyFrom struct {
	yamlconf.Pos
	From  string                `yaml:"from"`
	Field yamlconf.List[string] `yaml:"field"`
	// Plugin is a resolver, which is asked with the subject's canonical id.
	Plugin *pluginconf.Settings `yaml:"plugin"`
}

// Keeps reports whether a record passes the entity's where filter.
func (e *Entity) Keeps(record *jsontree.Node) bool {
conditions:
	for _, condition := range e.Where {
		for value := range record.At([]string{condition.Key}) {
			for _, want := range condition.Value {
				if value.IsScalar() && value.Scalar() == want {
					continue conditions
				}
			}
		}
		return false
	}
	return true
}
