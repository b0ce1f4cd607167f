package query

import (
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// SameAs is a filter that keeps the records which show a value of its seeds. The seeds
// are the records that the source holds for some subjects.
type SameAs struct {
	Subjects []pseudonym.Subject
	// IsExact is set if the source matches only a value's own spelling, so that others are missed.
	IsExact bool

	column int
	values map[string]bool
}

// AddSeed notes the values that one of the seeds shows. Until one has, no record meets the filter.
func (s *SameAs) AddSeed(row Row) {
	for _, v := range row[s.column] {
		if !v.IsWithheld {
			s.values[v.Text] = true
		}
	}
}

// HasValues reports whether any seed has shown a value.
func (s *SameAs) HasValues() bool { return len(s.values) > 0 }

func (c *compiler) addSameAs(f filter) error {
	if c.query.SameAs != nil {
		return refusal.SecondSameAs.In(f.argument)
	}
	// Only a token is the same for every spelling. A hash, or a value that is passed, is not.
	matchesAnySpelling := f.listed.Normalized && c.Role.Profile.Action(f.listed.Rule) == catalog.Tokenize
	sameAs := &SameAs{IsExact: !matchesAnySpelling, column: c.query.use(f.column), values: map[string]bool{}}
	condition := &grantv1.Condition{Filter: f.listed.Name, Op: string(catalog.SameAs)}
	for _, link := range f.values {
		subject, err := c.seedSubject(f.argument, link)
		if err != nil {
			return err
		}
		if slices.Contains(sameAs.Subjects, subject) {
			continue
		}
		sameAs.Subjects = append(sameAs.Subjects, subject)
		condition.SameAs = append(condition.SameAs, identityOf(subject))
		c.query.Cost.Linked = append(c.query.Cost.Linked, subject)
	}
	c.query.SameAs = sameAs
	c.query.Conditions = append(c.query.Conditions, condition)
	c.query.tests = append(c.query.tests, test{column: sameAs.column, op: f.op, holds: showsOneOf(sameAs.values)})
	return nil
}

func (c *compiler) seedSubject(argument, link string) (pseudonym.Subject, error) {
	types := SeedTypes(c.query.Entity)
	for _, entityType := range types {
		subject, ok := c.OpenLink(entityType, link)
		if !ok {
			continue
		}
		if !c.canAskAbout(c.query.Entity.Source, subject) {
			return pseudonym.Subject{}, refusal.LinkLeadsNowhere.In(argument)
		}
		return subject, nil
	}
	return pseudonym.Subject{}, refusal.SameAsTakesLinks.In(argument, asWords(types)...)
}

// SeedTypes returns the types of subject whose records an entity's source can be asked for:
// the entity's own by its get, and others by a listed filter.
func SeedTypes(entity *catalog.Entity) []catalog.EntityType {
	types := []catalog.EntityType{entity.Type}
	for i := range entity.Search.Filters {
		rule := entity.Search.Filters[i].Value.Rule
		isFound := rule.Identifies() && sufficesAlone(entity.Search, entity.Search.FilterFor(rule.Type()))
		if isFound && !slices.Contains(types, rule.Type()) {
			types = append(types, rule.Type())
		}
	}
	return types
}

// sufficesAlone reports whether there is a filter, and the source requires no other.
func sufficesAlone(search *catalog.Search, filter *catalog.Filter) bool {
	for i := range search.Filters {
		other := &search.Filters[i].Value
		if other.Required && other != filter {
			return false
		}
	}
	return filter != nil
}
