package fanout

import (
	"context"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

func (c *call) run(ctx context.Context, job *fetch) {
	defer close(job.done)
	defer telemetry.Recover(c.Log, func() { job.outcome = source.OutcomeOf(source.Internal) })
	ctx, span := telemetry.Step(ctx, "fetch")
	defer func() {
		span.Label("source", job.entity.Source.Name)
		span.Label("status", string(job.outcome.Status))
		span.End()
	}()
	began := time.Now()
	if job.outcome = c.fetch(ctx, job); job.outcome.Status != source.Answered {
		job.records = nil
	}
	name := job.entity.Source.Name
	c.Observe(name, job.outcome, time.Since(began))
	if status := job.outcome.Status; status != source.Answered && status != source.NoData {
		c.Log.Warn("a source gave no records", "call", c.plan.GetCallId(), "source", name, "status", status, "reason", job.outcome.Reason)
	}
}

func (c *call) fetch(ctx context.Context, job *fetch) source.Outcome {
	if slices.Contains(c.plan.GetPausedSources(), job.entity.Source.Name) {
		return source.OutcomeOf(source.Paused)
	}
	requests, err := c.requests(ctx, job)
	if err != nil {
		return source.OutcomeOf(err)
	} else if len(requests) == 0 {
		return source.Outcome{Status: source.NoData}
	}
	src := c.sources[job.entity.Source.Name]
	outcome := src.Do(ctx, c.span, func(ctx context.Context) error {
		for _, req := range requests {
			req.MaxRecords -= len(job.records)
			req.MaxBytes = min(c.plan.GetMaxSourceBytes(), c.plan.GetMaxCallBytes()) - size(job.records)
			result, err := src.Fetch(ctx, req)
			if err != nil {
				return err
			}
			job.records, job.truncated = append(job.records, result.Records...), job.truncated || result.Truncated
		}
		return nil
	})
	switch {
	case outcome.Status != source.Answered:
		return outcome
	case len(job.records) == 0 && !job.truncated:
		return source.Outcome{Status: source.NoData}
	}
	return c.spend(job)
}

// requests returns the source's search, or a request for each of its keys for the subject.
func (c *call) requests(ctx context.Context, job *fetch) ([]driver.Request, error) {
	if c.isSearch() && job.id == "" { // with an id, it is needed for a key
		return c.search(ctx, job)
	}
	keys, err := c.resolve(ctx, job.target)
	if job.entity.KeyFrom != nil {
		job.keys = keys
	}
	requests := make([]driver.Request, len(keys))
	for i, key := range keys {
		requests[i] = driver.Request{Entity: job.entity, ID: secret.New(key), MaxRecords: int(c.plan.GetMaxRecords())}
	}
	return requests, err
}

// spend takes a source's records from what the call may fetch. A source is
// taken whole or not at all, so that a part is never mistaken for the whole.
func (c *call) spend(job *fetch) source.Outcome {
	bytes, records := size(job.records), int64(len(job.records))
	c.mu.Lock()
	defer c.mu.Unlock()
	if records > c.recordsLeft || bytes > c.bytesLeft {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	c.bytesLeft, c.recordsLeft = c.bytesLeft-bytes, c.recordsLeft-records
	return source.Outcome{Status: source.Answered}
}
