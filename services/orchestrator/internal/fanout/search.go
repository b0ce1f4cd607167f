package fanout

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// search returns a source's one request, or none if it can have no hit.
func (c *call) search(ctx context.Context, job *fetch) ([]driver.Request, error) {
	i := slices.IndexFunc(c.plan.GetQueries(), func(q *grantv1.Query) bool { return q.GetSource() == job.entity.Source.Name })
	canSearch := i >= 0 && c.plan.GetSearchRecords() > 0 && job.entity.Search != nil
	if !canSearch {
		return nil, source.InvalidFilter
	}
	query := proto.CloneOf(c.plan.GetQueries()[i]) // resolving changes its conditions
	for _, condition := range query.GetConditions() {
		if len(condition.GetUnresolved()) == 0 {
			continue
		}
		if err := c.resolveCondition(ctx, job, condition); err != nil {
			return nil, err
		}
		if len(condition.GetValues()) == 0 {
			return nil, nil // the source knows none of the subjects
		}
	}
	search, err := driver.NewSearch(job.entity, query.GetConditions())
	if err != nil {
		return nil, err
	}
	hits := min(c.plan.GetSearchRecords(), c.plan.GetMaxRecords())
	return []driver.Request{{Entity: job.entity, Search: search, MaxRecords: int(hits)}}, nil
}

// resolveCondition adds the source's own keys for the subjects that it knows by another.
func (c *call) resolveCondition(ctx context.Context, job *fetch, condition *grantv1.Condition) error {
	filter := job.entity.Search.Filter(condition.GetFilter())
	if filter == nil {
		return source.InvalidFilter
	}
	entity := job.entity.Source.Entity(filter.Rule.Type())
	if entity == nil {
		return source.InvalidFilter
	}
	for _, subject := range condition.GetUnresolved() {
		keys, err := c.resolve(ctx, target{entity: entity, keyspace: subject.GetKeyspace(), id: subject.GetId()})
		if err != nil {
			return err
		}
		job.resolutions = append(job.resolutions, &privacyv1.Resolution{Subject: subject, Keys: keys})
		for _, key := range keys {
			condition.Values = append(condition.Values, filter.Rule.Prefix+key)
		}
	}
	if len(condition.GetValues()) > 1 {
		// If the filter does not take this operator, the search fails. Asking for one key would give only a part of the hits.
		condition.Op = string(catalog.In)
	}
	return nil
}
