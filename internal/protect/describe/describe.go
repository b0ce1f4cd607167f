// Package describe tells a caller what it can ask for, from the catalogue and
// its own profile. It touches no data.
package describe

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

type model struct {
	CallID      string                         `json:"callId"`
	EntityTypes map[catalog.EntityType][]*view `json:"entityTypes"`
	// Truncated is set where detail was left out to fit the page.
	Truncated bool   `json:"truncated,omitzero"`
	Guidance  string `json:"guidance,omitempty"`
}

// view is what one source holds of a type, or several sources that hold the same.
type view struct {
	Sources     []string `json:"sources"`
	Description string   `json:"description,omitempty"`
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
	m := model{CallID: call.ID, Guidance: call.Guidance, EntityTypes: map[catalog.EntityType][]*view{}}
	alike := map[string]*view{}
	for _, source := range cat.Sources {
		for i := range source.Entities {
			e := &source.Entities[i].Value
			if !call.Role.MayRead(source.Name) || call.Requested.Type != "" && e.Type != call.Requested.Type {
				continue
			}
			v := &view{detail: detail{fields(e, call.Role.Profile), filters(e, call.Role.Profile)}}
			if call.Role.ShowSourceNames { // a description would give an alias away
				v.Description = source.Description
			}
			encoded, err := json.Marshal(v.detail)
			if err != nil {
				return nil, err
			}
			if key := string(e.Type) + string(encoded); alike[key] == nil {
				alike[key], m.EntityTypes[e.Type] = v, append(m.EntityTypes[e.Type], v)
			} else if v = alike[key]; v.Description != source.Description {
				v.Description = ""
			}
			v.Sources = append(v.Sources, call.Label(source.Name))
		}
	}
	return m.fit(int(call.Limits.PageBytes))
}

// fit drops the fields of every view, then the searches, then the views.
func (m *model) fit(limit int) ([]byte, error) {
	views := slices.Concat(slices.Collect(maps.Values(m.EntityTypes))...)
	for _, v := range views {
		slices.Sort(v.Sources) // the order of aliases must not show that of the names
	}
	for t := range m.EntityTypes {
		slices.SortFunc(m.EntityTypes[t], func(a, b *view) int { return slices.Compare(a.Sources, b.Sources) })
	}
	for step := range 4 {
		for t, all := range m.EntityTypes {
			for _, v := range all {
				switch step {
				case 1:
					v.Fields = nil
				case 2:
					v.Search, v.Description = nil, ""
				case 3:
					m.EntityTypes[t] = nil
				}
			}
		}
		m.Truncated = step > 0
		if encoded, err := json.Marshal(m, json.Deterministic(true)); err != nil || len(encoded) <= limit {
			return encoded, err
		}
	}
	return nil, refusal.ResponseTooLarge
}

func fields(e *catalog.Entity, profile *policy.Profile) (all []field) {
	for _, rule := range e.Rules {
		f := field{Name: rule.Path, EntityType: rule.Type(), Classes: rule.Classes, Namespace: rule.Namespace}
		switch {
		case rule.Identifies():
			f.Protection = "pseudonym"
		case rule.Kind == catalog.KindSafe:
			f.Protection = catalog.Pass.String()
		case rule.Kind == catalog.KindClass:
			f.Protection = profile.Action(rule).String()
		case rule.Kind == catalog.KindText && profile.WithholdText:
			f.Protection = catalog.Redact.String()
		case rule.Kind == catalog.KindText:
			f.Protection = "scrub"
		default:
			continue
		}
		all = append(all, f)
	}
	return all
}

// filters is empty for a source that the profile cannot search at all.
func filters(e *catalog.Entity, profile *policy.Profile) (all []filter) {
	if e.Search == nil {
		return nil
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		way := searchable.Judge(f, profile)
		if len(way.Ops) == 0 && f.Required {
			return nil
		} else if len(way.Ops) == 0 {
			continue
		}
		out := filter{Field: f.Name, Matches: f.Rule.Path, Ops: way.Ops, Takes: way.Takes, EntityType: f.Rule.Type(), Years: way.Buckets.Years, Required: f.Required}
		for _, edge := range way.Buckets.Edges {
			out.Edges = append(out.Edges, edge.Text)
		}
		all = append(all, out)
	}
	return all
}
