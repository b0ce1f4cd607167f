package fanout

import (
	"context"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// run does a fetch, and reports it to the trace, the metrics and the log.
func (c *call) run(ctx context.Context, job *fetch) {
	defer close(job.done)
	name := job.entity.Source.Name
	ctx, span := telemetry.Step(ctx, "fetch")
	defer func() {
		span.Label("source", name)
		span.Label("status", string(job.outcome.Status))
		span.End()
	}()

	began := time.Now()
	job.outcome = c.fetch(ctx, job)
	c.fanout.Observe(name, job.outcome, time.Since(began))
	if !isConclusive(job.outcome) {
		c.fanout.Log.Warn("a source gave no records",
			"call", c.plan.GetCallId(), "source", name, "status", job.outcome.Status, "reason", job.outcome.Reason)
	}
}

// isConclusive reports whether a source said what it holds, even if that is nothing.
func isConclusive(outcome source.Outcome) bool {
	return outcome.Status == source.Answered || outcome.Status == source.NoData
}

// fetch asks the source. It gives job the records only if the outcome is Answered.
func (c *call) fetch(ctx context.Context, job *fetch) source.Outcome {
	name := job.entity.Source.Name
	if slices.Contains(c.plan.GetPausedSources(), name) {
		return source.OutcomeOf(source.Paused)
	}
	requests, err := c.requests(ctx, job)
	if err != nil {
		return source.OutcomeOf(err)
	}
	if len(requests) == 0 {
		return source.Outcome{Status: source.NoData}
	}

	src := c.fanout.sources[name]
	maxBytes := min(c.plan.GetMaxSourceBytes(), c.plan.GetMaxCallBytes())
	from := hitsOnly{
		Driver:     src.driver,
		maxRecords: int(c.plan.GetMaxRecords()),
		log:        func(message string) { c.fanout.Log.Warn(message, "call", c.plan.GetCallId(), "source", name) },
	}
	var result driver.Result
	outcome := src.guard.Do(ctx, c.fetchTime, func(ctx context.Context) (err error) {
		hits := from
		result, err = fetchAll(ctx, spelled{hits}, requests, maxBytes)
		return err
	})
	if outcome.Status != source.Answered {
		return outcome
	}
	if len(result.Records) == 0 && !result.Truncated {
		return source.Outcome{Status: source.NoData}
	}
	fitted := c.spend(result.Records)
	if !fitted {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	job.records = result.Records
	job.truncated = result.Truncated
	return outcome
}

// fetchAll makes one source's requests in turn. They share its limits, so each
// request gets what the earlier ones have left.
func fetchAll(ctx context.Context, from driver.Driver, requests []driver.Request, maxBytes int64) (driver.Result, error) {
	var all driver.Result
	for _, req := range requests {
		req.MaxRecords -= len(all.Records)
		req.MaxBytes = maxBytes - size(all.Records)
		result, err := from.Fetch(ctx, req)
		if err != nil {
			return driver.Result{}, err
		}
		all.Records = append(all.Records, result.Records...)
		all.Truncated = all.Truncated || result.Truncated
	}
	return all, nil
}

// requests returns the source's search, or a request for each of its keys for the subject.
func (c *call) requests(ctx context.Context, job *fetch) ([]driver.Request, error) {
	// Within a search, a fetch that has an id is there to give another source its key.
	if c.isSearch() && job.id == "" {
		return c.search(ctx, job)
	}
	keys, err := c.resolve(ctx, job.target)
	if err != nil {
		return nil, err
	}
	if job.entity.KeyFrom != nil {
		job.keys = keys
	}
	requests := make([]driver.Request, len(keys))
	for i, key := range keys {
		requests[i] = driver.Request{Entity: job.entity, ID: secret.New(key), MaxRecords: int(c.plan.GetMaxRecords())}
	}
	return requests, nil
}

// spend takes a source's records from what the call may fetch, if they fit. A source
// is taken whole or not at all, so that a part is never mistaken for the whole.
func (c *call) spend(records []*jsontree.Node) (fitted bool) {
	bytes := size(records)
	count := int64(len(records))
	c.mu.Lock()
	defer c.mu.Unlock()
	if count > c.recordsLeft || bytes > c.bytesLeft {
		return false
	}
	c.bytesLeft -= bytes
	c.recordsLeft -= count
	return true
}
