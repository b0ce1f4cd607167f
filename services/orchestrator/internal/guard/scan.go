package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// errStalled ends a scan whose source has sent nothing for a whole timeout.
var errStalled = errors.New("the source has stalled")

// DoInBulk is Do for one of the many fetches that serve a scan. It first waits, for as long
// as ctx allows, for one of the turns that scans may take. Only then does the timeout start.
func (g *Guard) DoInBulk(ctx context.Context, callTime time.Duration, work func(context.Context) error) source.Outcome {
	if err := g.bulk.Acquire(ctx, 1); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.bulk.Release(1)
	return g.Do(ctx, callTime, work)
}

// Scan runs a scan if the limits let it, passes its batches to take, and gives Answered if it
// returns nil. The scan may last until the deadline of ctx, and is then refused as too large.
// The guard's timeout limits only each wait for a batch, which may be an empty one.
//
// The breaker learns only whether the source began to answer. What happens later can be due
// to the size of the scan, and one caller must not be able to shut a source for all.
func (g *Guard) Scan(ctx context.Context, scan func(context.Context, driver.Batch) error, take driver.Batch) source.Outcome {
	if err := g.bulk.Acquire(ctx, 1); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.bulk.Release(1)
	report, err := g.breaker.Allow()
	if err != nil {
		return source.Outcome{Status: source.CircuitOpen}
	}
	health := errUnknown
	// The first batch reports at once, or a scan that is the breaker's trial would keep other calls out.
	reportOnce := sync.OnceFunc(func() { report(health) })
	defer reportOnce()
	if err := g.takeTurn(ctx); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.endTurn()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(g.timeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	err = scan(ctx, func(records []*jsontree.Node) error {
		// Time spent waiting for privacy is not the source's.
		watchdog.Stop()
		defer watchdog.Reset(g.timeout)
		health = nil
		reportOnce()
		return take(records)
	})

	outcome := outcomeOfScan(ctx, err)
	hasStalled := errors.Is(context.Cause(ctx), errStalled)
	if outcome.Status == source.Answered {
		health = nil
	} else if hasStalled || slices.Contains(unhealthy, outcome.Reason) {
		health = errUnhealthy
	}
	return outcome
}

func outcomeOfScan(ctx context.Context, err error) source.Outcome {
	switch {
	case err == nil:
		return source.Outcome{Status: source.Answered}
	case errors.Is(ctx.Err(), context.Canceled): // the source stalled, or the caller left
		return source.Outcome{Status: source.TimedOut}
	case ranOutOfTime(ctx, err):
		return source.OutcomeOf(source.ScanTooLarge)
	default:
		return source.OutcomeOf(err)
	}
}
