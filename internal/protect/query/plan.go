package query

import (
	"errors"
	"fmt"
	"slices"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// Plan returns a query for each of some entities, of one type, that can answer all of a
// call's arguments. There is at least one. A source that lacks a filter is not asked, since
// its records would not be what was asked for. If the caller named that source, the call is refused.
//
// A read that neither filters nor chooses fields needs no query, and gets none.
func (a Asker) Plan(spec tool.Spec, entities []*catalog.Entity, args *privacyv1.Arguments) ([]*Query, error) {
	isRead := spec.Plan == tool.PlanRead
	if isRead && len(args.GetFilters()) == 0 && len(args.GetFields()) == 0 {
		return nil, nil
	}
	compilers := make([]*compiler, len(entities))
	for i, entity := range entities {
		compilers[i] = newCompiler(a, spec, entity)
	}
	needsAll := len(args.GetSources()) > 0
	compilers, err := candidates(compilers, args, needsAll)
	if err != nil {
		return nil, err
	}

	var queries []*Query
	var able []*compiler
	var whyNot error
	anySendable := false
	for _, c := range compilers {
		err := c.compile(args)
		if err != nil && needsAll {
			return nil, err
		}
		if err != nil {
			whyNot = moreTelling(whyNot, err)
			continue
		}
		able = append(able, c)
		queries = append(queries, c.query)
		anySendable = anySendable || c.query.unsendable == nil
		whyNot = moreTelling(whyNot, c.query.unsendable)
	}
	if !anySendable {
		return nil, whyNot
	}
	if err := chooseFields(able, args.GetFields()); err != nil {
		return nil, err
	}
	return queries, nil
}

// moreTelling picks one of two sources' refusals: the earlier, unless the later is about a
// link, or the earlier only says that its source lacks a field.
func moreTelling(earlier, later error) error {
	ofMissingFields := []refusal.Mistake{refusal.UnknownField, refusal.NotOneField, refusal.UnknownKeyFunction}
	lacksField := slices.Contains(ofMissingFields, refusal.AdviceIn(earlier).Mistake)
	if earlier == nil || errors.Is(later, refusal.InvalidLink) || (lacksField && later != nil) {
		return later
	}
	return earlier
}

// candidates returns the compilers whose sources can be searched in the way that is
// asked, and know every one of the filters. There is at least one.
func candidates(all []*compiler, args *privacyv1.Arguments, needsAll bool) ([]*compiler, error) {
	remaining := all
	// narrow reports false if that would leave no source, or lose one that the caller named.
	narrow := func(keeps func(*compiler) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(remaining), func(c *compiler) bool { return !keeps(c) })
		if len(kept) == 0 || (needsAll && len(kept) < len(remaining)) {
			return false
		}
		remaining = kept
		return true
	}

	if !narrow((*compiler).canFilter) {
		return nil, refusal.NotSearchable.In("entityType")
	}
	showsRecords := all[0].query.showsRecords
	if !showsRecords && !narrow((*compiler).seesAllRecords) {
		return nil, refusal.NeedsScan.In("entityType")
	}
	if len(args.GetOrderBy()) > 0 && !narrow((*compiler).seesAllRecords) {
		return nil, refusal.NeedsScan.In("orderBy")
	}
	if len(args.GetFilters()) == 0 && !narrow((*compiler).seesAllRecords) {
		return nil, refusal.NoFilter.In("filters", filterNames(remaining)...)
	}

	searchable := remaining
	for i, typed := range args.GetFilters() {
		knowsIt := func(c *compiler) bool { return c.knows(typed.GetField()) }
		if narrow(knowsIt) {
			continue
		}
		if slices.ContainsFunc(searchable, knowsIt) && !needsAll {
			return nil, refusal.FiltersApart.In(refusal.InFilter(i, "field"), filterNames(remaining)...)
		}
		lacking := slices.DeleteFunc(slices.Clone(searchable), knowsIt)
		return nil, refusal.UnknownFilter.In(refusal.InFilter(i, "field"), filterNames(lacking)...)
	}
	return remaining, nil
}

func filterNames(compilers []*compiler) []string {
	var names []string
	for _, c := range compilers {
		names = append(names, c.filterNames()...)
	}
	return distinct(names)
}

// chooseFields gives each query those of the named fields that its source has. Some source has to have each.
func chooseFields(compilers []*compiler, names []string) error {
	if len(names) == 0 {
		return nil
	}
	shown := make([][]string, len(compilers))
	for source, c := range compilers {
		shown[source] = fieldNames(c.query.Entity, c.Role.Profile)
		c.query.choseFields = true
	}
	for i, name := range names {
		isKnown := false
		for source, c := range compilers {
			path := c.pathOf(name)
			if !slices.Contains(shown[source], path) {
				continue
			}
			if c.isTextAt(path) && !c.mayShowText() {
				return refusal.TextNotInHits.In(element("fields", i))
			}
			c.query.fields = append(c.query.fields, path)
			isKnown = true
		}
		if !isKnown {
			return refusal.UnknownField.In(element("fields", i), distinct(slices.Concat(shown...))...)
		}
	}
	return nil
}

// element names one element of an argument that is a list.
func element(argument string, position int) string { return fmt.Sprintf("%s[%d]", argument, position) }
