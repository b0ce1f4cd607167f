package fanout

import (
	"context"
	"maps"
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// The most subjects that one same_as may name, and the most values that it may follow.
const (
	maxSeedSubjects = 50
	maxPivotValues  = 50
)

func isSameAs(condition *grantv1.Condition) bool {
	return condition.GetOp() == string(catalog.SameAs) || len(condition.GetSameAs()) > 0
}

// follow answers a query that has a same_as condition. It reads the seeds, which are the records
// of the condition's subjects, and searches the same source for the values that they hold.
func (c *call) follow(ctx context.Context, job *fetch, query *grantv1.Query) source.Outcome {
	sameAs, others, err := splitSameAs(job.entity, query.GetConditions())
	if err != nil {
		return source.OutcomeOf(err)
	}
	pivot := job.entity.Search.Filter(sameAs.GetFilter())
	seeds, outcome := c.seeds(ctx, job, sameAs.GetSameAs())
	if outcome.Status != source.Answered {
		return outcome
	}
	values, err := pivotValues(job.entity, pivot, seeds)
	if err != nil {
		return source.OutcomeOf(err)
	}
	searches, outcome := c.pivotSearches(ctx, job, pivot, values, others)
	if outcome.Status != source.Answered {
		return outcome
	}

	c.sendIdentities()
	err = c.outbox.send(job.stagedReply(privacyv1.Stage_STAGE_SEEDS, jsonArray(seeds)))
	if err != nil {
		return source.OutcomeOf(err)
	}
	if len(values) == 0 {
		return source.Outcome{Status: source.NoData}
	}
	return c.find(ctx, job, query, searches)
}

// splitSameAs returns a query's one same_as condition, if the catalogue allows it, and the others.
func splitSameAs(entity *catalog.Entity, conditions []*grantv1.Condition) (sameAs *grantv1.Condition, others []*grantv1.Condition, err error) {
	others = slices.DeleteFunc(slices.Clone(conditions), isSameAs)
	if len(others) != len(conditions)-1 {
		return nil, nil, source.InvalidFilter
	}
	sameAs = conditions[slices.IndexFunc(conditions, isSameAs)]
	filter := entity.Search.Filter(sameAs.GetFilter())
	isOnPivot := filter != nil && filter.Pivot
	isOnlySameAs := sameAs.GetOp() == string(catalog.SameAs) && len(sameAs.GetValues()) == 0
	subjects := len(sameAs.GetSameAs())
	if !isOnPivot || !isOnlySameAs || subjects == 0 || subjects > maxSeedSubjects {
		return nil, nil, source.InvalidFilter
	}
	return sameAs, others, nil
}

// pivotValues returns the distinct values of a pivot's field in the seeds, as its parameter
// takes them. They are sorted, so that each page of an answer makes the same searches.
func pivotValues(entity *catalog.Entity, pivot *catalog.Filter, seeds []*jsontree.Node) ([]string, error) {
	locale := normal.LocaleOf(entity.Source)
	values := map[string]bool{}
	for _, seed := range seeds {
		for rule, held := range entity.Root.Values(seed, pivot.Field) {
			// In another case of a by rule, the field holds something else.
			if rule != pivot.Rule || held.IsAbsent() {
				continue
			}
			// To leave such a value out would silently lose the records that share it.
			if !held.IsScalar() || held.Repaired {
				return nil, source.ValueNotSendable
			}
			value := held.Text
			if pivot.Normalized {
				value = normal.Value(rule.Namespace, held, locale)
			}
			values[value] = true
		}
	}
	if len(values) > maxPivotValues {
		return nil, source.TooManyValues
	}
	return slices.Sorted(maps.Keys(values)), nil
}

// pivotSearches returns the searches that follow all of some values. If any cannot be followed, the outcome is not Answered.
func (c *call) pivotSearches(ctx context.Context, job *fetch, pivot *catalog.Filter, values []string, others []*grantv1.Condition) ([]*driver.Search, source.Outcome) {
	var plain, withCommas []string
	for _, value := range values {
		switch {
		case pivot.Accepts(catalog.In, value), pivot.Accepts(catalog.Eq, value):
			plain = append(plain, value)
		case mayTakeCommas(pivot) && hasPlainParts(pivot, value):
			withCommas = append(withCommas, value)
		default:
			return nil, source.OutcomeOf(source.ValueNotSendable)
		}
	}
	searches, err := searchesFor(job.entity, pivot, plain, others)
	if err != nil {
		return nil, source.OutcomeOf(err)
	}
	for _, value := range withCommas {
		outcome := c.checkTakenWhole(ctx, job, pivot, value)
		if outcome.Status != source.Answered {
			return nil, outcome
		}
		search, err := driver.NewSearch(job.entity, others, equalTo(pivot, value))
		if err != nil {
			return nil, source.OutcomeOf(err)
		}
		searches = append(searches, search)
	}
	return searches, source.Outcome{Status: source.Answered}
}

// searchesFor returns the searches that find the records which hold one of some values in
// a filter's field, and meet the other conditions. That is one search if in can carry all
// the values, and otherwise one for each. A value that cannot be sent is an error.
func searchesFor(entity *catalog.Entity, filter *catalog.Filter, values []string, others []*grantv1.Condition) ([]*driver.Search, error) {
	op := catalog.In
	perSearch := catalog.MaxValues
	if slices.ContainsFunc(values, func(value string) bool { return !filter.Accepts(catalog.In, value) }) {
		op = catalog.Eq
		perSearch = 1
	}
	var searches []*driver.Search
	for some := range slices.Chunk(values, perSearch) {
		condition := &grantv1.Condition{Filter: filter.Name, Op: string(op), Values: some}
		search, err := driver.NewSearch(entity, append(slices.Clone(others), condition))
		if err != nil {
			return nil, err
		}
		searches = append(searches, search)
	}
	return searches, nil
}
