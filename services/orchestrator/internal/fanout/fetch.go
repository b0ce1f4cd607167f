package fanout

import (
	"context"
	"time"

	"github.com/dataprism-go/dataprism/internal/secret"
	"github.com/dataprism-go/dataprism/internal/source"
	"github.com/dataprism-go/dataprism/internal/telemetry"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/connector"
)

func (c *call) run(ctx context.Context, job *fetch) {
	defer close(job.done)
	defer telemetry.Recover(c.Log, func() { job.outcome = source.OutcomeOf(source.Internal) })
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
	keys, err := c.resolve(ctx, job.target)
	if err != nil {
		return source.OutcomeOf(err)
	}
	if job.entity.KeyFrom != nil {
		job.keys = keys
	}
	src := c.Sources[job.entity.Source.Name]
	ctx, cancel := context.WithTimeout(ctx, src.Timeout)
	defer cancel()
	for _, key := range keys {
		limit := min(c.plan.GetMaxSourceBytes(), c.plan.GetMaxCallBytes()) - size(job.records)
		result, err := src.Connector.Fetch(ctx, connector.Request{Entity: job.entity, ID: secret.New(key), MaxBytes: limit})
		if err != nil && ctx.Err() != nil {
			return source.Outcome{Status: source.TimedOut}
		} else if err != nil {
			return source.OutcomeOf(err)
		}
		job.records, job.truncated = append(job.records, result.Records...), job.truncated || result.Truncated
	}
	if len(job.records) == 0 && !job.truncated {
		return source.Outcome{Status: source.NoData}
	}
	return c.spend(job)
}

// spend takes a source's records from what the call may fetch. A source is
// taken whole or not at all, so that a part is never mistaken for the whole.
func (c *call) spend(job *fetch) source.Outcome {
	bytes, records := size(job.records), int64(len(job.records))
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case records > c.plan.GetMaxRecords():
		return source.OutcomeOf(source.TooManyRecords)
	case records > c.recordsLeft || bytes > c.bytesLeft:
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	c.bytesLeft, c.recordsLeft = c.bytesLeft-bytes, c.recordsLeft-records
	return source.Outcome{Status: source.Answered}
}
