// Package describe tells a caller what it can ask for, from the catalogue and
// its own profile. It touches no data.
package describe

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

type model struct {
	CallID      string                         `json:"callId"`
	EntityTypes map[catalog.EntityType][]*view `json:"entityTypes"`
	// Truncated is set, and NextCursor with it, where more follows on another page.
	Truncated  bool   `json:"truncated,omitzero"`
	NextCursor string `json:"nextCursor,omitempty"`
	// Changed is set where a cursor's description has changed, and this is the first page of the new one.
	Changed  bool   `json:"changed,omitzero"`
	Guidance string `json:"guidance,omitempty"`
}

// view is what one source holds of a type, or several sources that hold the same.
type view struct {
	Sources     []string `json:"sources"`
	Description string   `json:"description,omitempty"`
	// Partial is set where other pages hold some of the detail.
	Partial bool `json:"partial,omitzero"`
	detail
}

type detail struct {
	Fields []field  `json:"fields,omitempty"`
	Search []filter `json:"search,omitempty"`
}

type field struct {
	Name       string             `json:"name"`
	Protection string             `json:"protection"`
	EntityType catalog.EntityType `json:"entityType,omitempty"`
	Classes    []catalog.Class    `json:"classes,omitempty"`
	Namespace  catalog.Namespace  `json:"namespace,omitempty"`
}

type filter struct {
	Field      string             `json:"field"`
	Matches    string             `json:"matches"`
	Ops        []catalog.Op       `json:"ops"`
	Takes      searchable.Operand `json:"takes"`
	EntityType catalog.EntityType `json:"entityType,omitempty"`
	Edges      []string           `json:"edges,omitempty"`
	Years      int                `json:"yearsPerBucket,omitzero"`
	Required   bool               `json:"required,omitzero"`
}

// Model returns the answer to a call, about one entity type if it names one.
func Model(cat *catalog.Catalog, call *engine.Call) ([]byte, error) {
	views, err := viewsByType(cat, call)
	if err != nil {
		return nil, err
	}
	sortByLabel(views)

	if call.Cursor == (pseudonym.Cursor{}) {
		whole, err := json.Marshal(model{CallID: call.ID, Guidance: call.Guidance, EntityTypes: views}, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		if len(whole) <= int(call.Limits.PageBytes) {
			return whole, nil
		}
	}
	pager, err := newPager(call, views)
	if err != nil {
		return nil, err
	}
	return pager.page()
}

// viewsByType describes the entities that the role may read. Sources that hold a
// type in the same way share one view.
func viewsByType(cat *catalog.Catalog, call *engine.Call) (map[catalog.EntityType][]*view, error) {
	type shape struct {
		entityType    catalog.EntityType
		encodedDetail string
	}
	byShape := map[shape]*view{}
	byType := map[catalog.EntityType][]*view{}
	for _, entity := range entitiesAskedAbout(cat, call) {
		own := viewOf(entity, call.Role)
		encoded, err := json.Marshal(own.detail)
		if err != nil {
			return nil, err
		}
		key := shape{entity.Type, string(encoded)}
		shared := byShape[key]
		if shared == nil {
			shared = own
			byShape[key] = shared
			byType[entity.Type] = append(byType[entity.Type], shared)
		}
		if shared.Description != own.Description { // it has to be true of every source of the view
			shared.Description = ""
		}
		shared.Sources = append(shared.Sources, call.Label(entity.Source.Name))
	}
	return byType, nil
}

func entitiesAskedAbout(cat *catalog.Catalog, call *engine.Call) []*catalog.Entity {
	everyType := call.Requested.Type == ""
	var entities []*catalog.Entity
	for _, source := range cat.Sources {
		if !call.Role.MayRead(source.Name) {
			continue
		}
		for i := range source.Entities {
			entity := &source.Entities[i].Value
			if everyType || entity.Type == call.Requested.Type {
				entities = append(entities, entity)
			}
		}
	}
	return entities
}

func viewOf(entity *catalog.Entity, role *policy.Role) *view {
	v := &view{detail: detail{Fields: fields(entity, role.Profile), Search: filters(entity, role.Profile)}}
	// A description says which system a source is, so a role that sees aliases gets none.
	if role.ShowSourceNames {
		v.Description = entity.Source.Description
	}
	return v
}

// sortByLabel orders sources and views by what the caller knows them as. In the
// catalogue's order, aliases would give away the order of the real names.
func sortByLabel(byType map[catalog.EntityType][]*view) {
	for _, views := range byType {
		for _, v := range views {
			slices.Sort(v.Sources)
		}
		slices.SortFunc(views, func(a, b *view) int { return slices.Compare(a.Sources, b.Sources) })
	}
}

func fields(entity *catalog.Entity, profile *policy.Profile) []field {
	var all []field
	for _, rule := range entity.Rules {
		protection, isListed := protectionOf(rule, profile)
		if !isListed {
			continue
		}
		all = append(all, field{
			Name:       rule.Path,
			Protection: protection,
			EntityType: rule.Type(),
			Classes:    rule.Classes,
			Namespace:  rule.Namespace,
		})
	}
	return all
}

// protectionOf names what a profile does to a field. It is false for a field that
// is dropped, or that only holds other fields.
func protectionOf(rule *catalog.Rule, profile *policy.Profile) (string, bool) {
	switch {
	case rule.Identifies():
		return "pseudonym", true
	case rule.Kind == catalog.KindSafe:
		return catalog.Pass.String(), true
	case rule.Kind == catalog.KindClass:
		return profile.Action(rule).String(), true
	case rule.Kind == catalog.KindText && profile.WithholdText:
		return catalog.Redact.String(), true
	case rule.Kind == catalog.KindText:
		return "scrub", true
	default:
		return "", false
	}
}

// filters lists those that the profile can use.
func filters(entity *catalog.Entity, profile *policy.Profile) []filter {
	var all []filter
	for _, usable := range searchable.Usable(entity, profile) {
		all = append(all, filterOf(usable, searchable.Judge(usable, profile)))
	}
	return all
}

func filterOf(listed *catalog.Filter, way searchable.Way) filter {
	var edges []string
	for _, edge := range way.Buckets.Edges {
		edges = append(edges, edge.Text)
	}
	return filter{
		Field:      listed.Name,
		Matches:    listed.Rule.Path,
		Ops:        way.Ops,
		Takes:      way.Takes,
		EntityType: listed.Rule.Type(),
		Edges:      edges,
		Years:      way.Buckets.Years,
		Required:   listed.Required,
	}
}
