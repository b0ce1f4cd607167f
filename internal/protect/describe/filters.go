package describe

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/query"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

// filter is a listed filter, which the source itself applies.
type filter struct {
	Field      string             `json:"field"`
	Matches    string             `json:"matches"`
	Ops        []catalog.Op       `json:"ops"`
	Takes      searchable.Operand `json:"takes"`
	EntityType catalog.EntityType `json:"entityType,omitempty"`
	// SameAs holds the types of the links that same_as takes.
	SameAs []catalog.EntityType `json:"sameAs,omitempty"`
	Terms  []string             `json:"terms,omitempty"`
	scale
	Required bool `json:"required,omitzero"`
}

// filters lists those that the role's profile can use.
func (d describer) filters(entity *catalog.Entity) []filter {
	var all []filter
	for _, listed := range searchable.Usable(entity, d.role.Profile) {
		// A role that cannot search is still told of plain filters, since programs written against a release may read them.
		isPlain := !listed.Pivot && len(listed.Terms) == 0
		if isPlain || d.searches() {
			all = append(all, d.filterOf(entity, listed))
		}
	}
	return all
}

func (d describer) filterOf(entity *catalog.Entity, listed *catalog.Filter) filter {
	way := searchable.Judge(listed, d.role.Profile)
	f := filter{
		Field:      listed.Name,
		Matches:    listed.Rule.Path,
		Ops:        query.OpsAtSource(listed, d.role.Profile),
		Takes:      way.Takes,
		EntityType: listed.Rule.Type(),
		scale:      scaleOf(way.Buckets),
		Required:   listed.Required,
	}
	if way.Takes == searchable.Term {
		f.Terms = listed.Terms
	}
	if slices.Contains(f.Ops, catalog.SameAs) {
		hasNoLinks := func(t catalog.EntityType) bool { return !slices.Contains(d.readableTypes, string(t)) }
		f.SameAs = slices.DeleteFunc(query.SeedTypes(entity), hasNoLinks)
	}
	takesOnlySameAs := len(way.Ops) == 0
	if takesOnlySameAs {
		f.Takes = searchable.Link
	}
	return f
}
