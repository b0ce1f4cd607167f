package exposure

import (
	"maps"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
)

// Warnings points at what is valid in a catalogue and its policy, which may be nil, but probably not what was meant.
func Warnings(cat *catalog.Catalog, pol *policy.Policy) yamlconf.Faults {
	if pol == nil {
		return cat.Warnings
	}
	views := make([]View, len(pol.Roles))
	for i := range pol.Roles {
		views[i] = View{Catalog: cat, Role: &pol.Roles[i].Value}
	}
	return slices.Concat(cat.Warnings, pol.Warnings(cat), uselessPivots(cat, views), wholeBirthDates(views), revealedOffsets(views))
}

func entitiesOf(cat *catalog.Catalog) []*catalog.Entity {
	var all []*catalog.Entity
	for _, source := range cat.Sources {
		for i := range source.Entities {
			all = append(all, &source.Entities[i].Value)
		}
	}
	return all
}

func uselessPivots(cat *catalog.Catalog, views []View) (warnings yamlconf.Faults) {
	for _, e := range entitiesOf(cat) {
		if e.Search == nil {
			continue
		}
		for i := range e.Search.Filters {
			filter := &e.Search.Filters[i].Value
			isThisPivot := func(s Search) bool { return s.Filter == filter && s.Pivots }
			canUseIt := func(v View) bool { return slices.ContainsFunc(v.Searches(e), isThisPivot) }
			if filter.Pivot && !slices.ContainsFunc(views, canUseIt) {
				warnings.Add(filter.Key("pivot"), "no role can use same_as with the filter %s, since none that searches this source sees %s "+
					"as a token, as a hash or unchanged; change a role or its profile, or remove pivot", filter.Name, filter.Rule.Path)
			}
		}
	}
	return warnings
}

func wholeBirthDates(views []View) (warnings yamlconf.Faults) {
	for _, v := range views {
		isShownWhole := func(rule *catalog.Rule) bool {
			unit := v.Role.Profile.Unit(rule)
			return rule.Namespace == catalog.BirthDate && unit != policy.NoUnit && unit <= policy.Day
		}
		showsOne := func(e *catalog.Entity) bool { return v.Reaches(e) && slices.ContainsFunc(e.Rules, isShownWhole) }
		if slices.ContainsFunc(entitiesOf(v.Catalog), showsOne) {
			warnings.Add(v.Role.Key("profile"), "the role %s sees whole dates of birth, since its unit for BIRTH_DATE is a day or finer; "+
				"use ages or a coarser unit, or pass them if that is meant", v.Role.Name)
		}
	}
	return warnings
}

// datesSeen holds the types of subject about which a role sees dates of each kind.
type datesSeen struct{ coarse, shifted map[catalog.EntityType]bool }

// revealedOffsets finds the coarse dates that can be held against shifted ones. Roles can share
// a scope if they have the same kind of scope, and a role shares one with itself.
func revealedOffsets(views []View) (warnings yamlconf.Faults) {
	seen := make([]datesSeen, len(views))
	for i, v := range views {
		seen[i] = v.datesSeen()
	}
	for i, v := range views {
		for _, about := range slices.Sorted(maps.Keys(seen[i].coarse)) {
			for j, other := range views {
				if other.Role.Scope != v.Role.Scope || !seen[j].shifted[about] {
					continue
				}
				warnings.Add(v.Role.Key("profile"), "the role %s sees coarse dates of %s, and in the same scope the role %s sees shifted ones, which "+
					"together give away the offset; generalize or redact the shifted dates, or give two roles different kinds of scope",
					v.Role.Name, about, other.Role.Name)
				break
			}
		}
	}
	return warnings
}

func (v View) datesSeen() datesSeen {
	seen := datesSeen{coarse: map[catalog.EntityType]bool{}, shifted: map[catalog.EntityType]bool{}}
	for _, e := range entitiesOf(v.Catalog) {
		if !v.Reaches(e) {
			continue
		}
		for _, rule := range e.Rules {
			shown := v.treatDates(e, rule)
			subjects := subjectTypes(e, rule)
			if shown.Level == Shifted {
				markAll(seen.shifted, subjects)
			}
			if shown.Buckets.Unit != policy.NoUnit { // a true date tells of all whom its record is about
				markAll(seen.coarse, slices.Concat(subjects, ownerTypes(e)))
			}
		}
	}
	return seen
}

// subjectTypes returns the types of subject to which a field's value can belong.
func subjectTypes(e *catalog.Entity, rule *catalog.Rule) []catalog.EntityType {
	if types := typesOf(rule.Anchor); len(types) > 0 {
		return types
	}
	return []catalog.EntityType{e.Type}
}

func markAll(set map[catalog.EntityType]bool, types []catalog.EntityType) {
	for _, t := range types {
		set[t] = true
	}
}
