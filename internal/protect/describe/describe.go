// Package describe tells a caller what it can ask for, from the catalogue and
// its own profile. It touches no data.
package describe

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/query"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

type model struct {
	CallID string `json:"callId"`
	// Now is when the call was admitted. It is in no view, so a cursor does not take it for a change.
	Now         string                         `json:"now"`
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
	// Scan is set if the role can filter and order the records by any field that has operators.
	Scan bool `json:"scan,omitzero"`
	// Aggregate is set if the role can count and group them too.
	Aggregate bool     `json:"aggregate,omitzero"`
	Fields    []field  `json:"fields,omitempty"`
	Search    []filter `json:"search,omitempty"`
}

// newModel returns an answer that describes nothing yet.
func newModel(call *engine.Call) model {
	return model{
		CallID:      call.ID,
		Now:         call.Now.UTC().Format(time.RFC3339),
		Guidance:    call.Guidance,
		EntityTypes: map[catalog.EntityType][]*view{},
	}
}

// Model returns the answer to a call, about one entity type if it names one.
func Model(cat *catalog.Catalog, call *engine.Call) ([]byte, error) {
	views, err := viewsByType(cat, call)
	if err != nil {
		return nil, err
	}
	sortByLabel(views)

	if call.Cursor == (pseudonym.Cursor{}) {
		answer := newModel(call)
		answer.EntityTypes = views
		whole, err := json.Marshal(answer, json.Deterministic(true))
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
	d := newDescriber(cat, call)
	for _, entity := range entitiesAskedAbout(cat, call) {
		own := d.viewOf(entity)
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

// describer describes entities to one role.
type describer struct {
	role *policy.Role
	now  time.Time
	// readableTypes are those to whose subjects the role is given links.
	readableTypes []string
	// isOfOneType is set if the call names an entity type.
	isOfOneType bool
}

func newDescriber(cat *catalog.Catalog, call *engine.Call) describer {
	return describer{
		role:          call.Role,
		now:           call.Now,
		readableTypes: query.Asker{Catalog: cat, Role: call.Role}.ReadableTypes(),
		isOfOneType:   call.Requested.Type != "",
	}
}

// hasTool reports whether the role lists a tool whose answer is of this kind.
func (d describer) hasTool(shows tool.View) bool {
	return slices.ContainsFunc(d.role.Tools, func(name tool.Name) bool { return name.Spec().View == shows })
}

// searches reports whether the role has a tool that sends filters to a source.
func (d describer) searches() bool { return d.hasTool(tool.ViewHits) || d.hasTool(tool.ViewGroups) }

func (d describer) viewOf(entity *catalog.Entity) *view {
	v := &view{}
	v.Scan = d.searches() && searchable.MayScan(entity, d.role.Profile)
	v.Aggregate = v.Scan && d.hasTool(tool.ViewGroups)
	v.Search = d.filters(entity)

	// Without a scan, only a read can filter by a field. Operators would double the
	// description of all types for that, so they are given where one type is asked about.
	filtersReads := d.isOfOneType && d.hasTool(tool.ViewRecords)
	var columns []*query.Column
	if v.Scan || filtersReads {
		columns = query.Columns(entity, d.role.Profile, d.now)
	}
	v.Fields = d.fields(entity, columns)

	// A description says which system a source is, so a role that sees aliases gets none.
	if d.role.ShowSourceNames {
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
