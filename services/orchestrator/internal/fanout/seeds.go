package fanout

import (
	"context"
	"slices"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// seeds returns all the records that job's source holds for some subjects, which may be none.
// If those of any subject cannot be read whole, the outcome says why, and is not Answered.
func (c *call) seeds(ctx context.Context, job *fetch, subjects []*privacyv1.Identity) ([]*jsontree.Node, source.Outcome) {
	var tasks []task
	for _, subject := range subjects {
		work, err := c.seedTask(ctx, job, subject)
		if err != nil {
			return nil, source.OutcomeOf(err)
		}
		tasks = append(tasks, work)
	}
	var reads []*fetch
	for _, work := range tasks {
		reads = append(reads, c.start(ctx, job.target, work))
	}
	var seeds []*jsontree.Node
	for _, read := range reads {
		<-read.done
		if !isConclusive(read.outcome) {
			return nil, read.outcome
		}
		seeds = append(seeds, read.records...)
	}
	return seeds, source.Outcome{Status: source.Answered}
}

// seedTask returns the work of reading one subject's records: by the entity's get if the
// subject is of its type, and otherwise by the filter on ids of the subject's type.
func (c *call) seedTask(ctx context.Context, job *fetch, subject *privacyv1.Identity) (task, error) {
	entity := job.entity
	subjectType := catalog.EntityType(subject.GetEntityType())
	keys, err := c.resolveNamed(ctx, job, subjectType, subject)
	if err != nil {
		return nil, err
	}
	if subjectType == entity.Type {
		isAny := func(*jsontree.Node) bool { return true }
		return c.readSeeds(c.gets(entity, keys), isAny), nil
	}

	filter := entity.Search.FilterFor(subjectType)
	if filter == nil {
		return nil, source.InvalidFilter
	}
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = filter.Rule.Prefix + key
	}
	searches, err := searchesFor(entity, filter, values, nil)
	if err != nil {
		return nil, err
	}
	requests := make([]driver.Request, len(searches))
	for i, search := range searches {
		requests[i] = driver.Request{Entity: entity, Search: search, MaxRecords: int(c.plan.GetMaxRecords())}
	}
	// A source may ignore the parameter, and the values of other subjects must not be followed.
	isOfSubject := func(record *jsontree.Node) bool { return namesOneOf(entity, filter, record, keys) }
	return c.readSeeds(requests, isOfSubject), nil
}

// readSeeds returns a task that makes some requests, and keeps the records that are seeds.
func (c *call) readSeeds(requests []driver.Request, isSeed func(*jsontree.Node) bool) task {
	return func(ctx context.Context, job *fetch) source.Outcome {
		result, outcome := c.ask(ctx, job, c.maxSourceBytes(), requests...)
		if outcome.Status != source.Answered {
			return outcome
		}
		// The records that are missing could hold further values.
		if result.Truncated {
			return source.OutcomeOf(source.TooManyRecords)
		}
		result.Records = slices.DeleteFunc(result.Records, func(record *jsontree.Node) bool { return !isSeed(record) })
		return job.keep(result, c.spend)
	}
}

// namesOneOf reports whether a record has one of some ids in a filter's field.
func namesOneOf(entity *catalog.Entity, filter *catalog.Filter, record *jsontree.Node, ids []string) bool {
	for rule, held := range entity.Root.Values(record, filter.Field) {
		id, isID := rule.IDIn(held)
		if rule == filter.Rule && isID && slices.Contains(ids, id) {
			return true
		}
	}
	return false
}
