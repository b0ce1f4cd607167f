package admission

import (
	"cmp"
	"errors"
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

const defaultHits = 25

// search writes a query for each source that can apply all the filters. A source
// that lacks one is not asked, since its hits would not be what was asked for.
func (in interpreter) search(handles *pseudonym.Handles, holders []*catalog.Entity, args *privacyv1.Arguments) (ask, error) {
	asked := ask{subject: pseudonym.Subject{Type: holders[0].Type}, hits: cmp.Or(int(args.GetLimit()), defaultHits)}
	if asked.hits < 0 {
		return asked, refusal.InvalidArgument
	}
	candidates, err := in.searchableBy(holders, args.GetFilters())
	if err != nil {
		return asked, err
	}

	anySendable := false
	var whyNot error
	for _, entity := range candidates {
		writer := queryWriter{interpreter: in, handles: handles, entity: entity}
		q, err := writer.write(args.GetFilters())
		if err != nil {
			whyNot = moreTelling(whyNot, err)
			continue
		}
		asked.sources = append(asked.sources, entity.Source.Name)
		asked.queries = append(asked.queries, &grantv1.Query{Source: entity.Source.Name, Conditions: q.conditions})
		asked.cost.add(q.cost)
		if q.unsendable == nil {
			anySendable = true
		}
		whyNot = moreTelling(whyNot, q.unsendable)
	}
	if !anySendable {
		return asked, whyNot
	}
	return asked, nil
}

// moreTelling picks one of two sources' refusals: the earlier, unless the later is about a link.
func moreTelling(earlier, later error) error {
	if earlier == nil || errors.Is(later, refusal.InvalidLink) {
		return later
	}
	return earlier
}

// searchableBy returns the holders that offer the role every one of the filters. There is at least one.
func (in interpreter) searchableBy(holders []*catalog.Entity, filters []*privacyv1.Filter) ([]*catalog.Entity, error) {
	offered := in.filterNames(holders)
	if len(offered) == 0 {
		return nil, refusal.NotSearchable.In("entityType")
	}
	if len(filters) == 0 {
		return nil, refusal.NoFilter.In("filters", offered...)
	}

	candidates := holders
	for i, typed := range filters {
		lacksIt := func(entity *catalog.Entity) bool { return in.findFilter(entity, typed.GetField()) == nil }
		remaining := slices.DeleteFunc(slices.Clone(candidates), lacksIt)
		if len(remaining) > 0 {
			candidates = remaining
			continue
		}
		hasIt := func(entity *catalog.Entity) bool { return !lacksIt(entity) }
		if slices.ContainsFunc(holders, hasIt) {
			return nil, refusal.FiltersApart.In(refusal.InFilter(i, "field"), in.filterNames(candidates)...)
		}
		return nil, refusal.UnknownFilter.In(refusal.InFilter(i, "field"), offered...)
	}
	return candidates, nil
}

// findFilter takes a filter's name, or the name of the field that it matches. A
// filter that the role cannot use looks like one that does not exist.
func (in interpreter) findFilter(entity *catalog.Entity, name string) *catalog.Filter {
	usable := searchable.Usable(entity, in.role.Profile)
	for _, filter := range usable {
		if filter.Name == name {
			return filter
		}
	}
	for _, filter := range usable {
		if filter.Rule.Path == name {
			return filter
		}
	}
	return nil
}

func (in interpreter) filterNames(entities []*catalog.Entity) []string {
	var names []string
	for _, entity := range entities {
		for _, filter := range searchable.Usable(entity, in.role.Profile) {
			names = append(names, filter.Name)
		}
	}
	return distinct(names)
}
