package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/source"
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

// Watchdog ends a scan whose source sends nothing for as long as its timeout.
// It is for use by the scan's own goroutine.
type Watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	// answered tells the breaker that the source is well.
	answered func()
}

// Reset notes that the source has sent something, and starts the timeout again.
func (w *Watchdog) Reset() {
	w.timer.Reset(w.timeout)
	w.answered()
}

// Pause stops the timeout until the next Reset, for a wait that is not the source's fault.
func (w *Watchdog) Pause() { w.timer.Stop() }

// Scan runs work if the limits let it, and gives Answered if that returns nil. It may
// last until the deadline of ctx, and is then refused as too large. The guard's timeout
// limits only the source's silences.
//
// The breaker learns only whether the source began to answer. What happens later can be due
// to the size of the scan, and one caller must not be able to shut a source for all.
func (g *Guard) Scan(ctx context.Context, work func(context.Context, *Watchdog) error) source.Outcome {
	if err := g.bulk.Acquire(ctx, 1); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.bulk.Release(1)
	report, err := g.breaker.Allow()
	if err != nil {
		return source.Outcome{Status: source.CircuitOpen}
	}
	var once sync.Once
	tellBreaker := func(health error) { once.Do(func() { report(health) }) }
	defer tellBreaker(errUnknown)
	if err := g.takeTurn(ctx); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.endTurn()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := &Watchdog{
		timer:   time.AfterFunc(g.timeout, func() { cancel(errStalled) }),
		timeout: g.timeout,
		// If the scan is the breaker's one trial, other calls must not have to wait for its end.
		answered: func() { tellBreaker(nil) },
	}
	defer watchdog.Pause()

	outcome := outcomeOfScan(ctx, work(ctx, watchdog))
	hasStalled := errors.Is(context.Cause(ctx), errStalled)
	if hasStalled || slices.Contains(unhealthy, outcome.Reason) {
		tellBreaker(errUnhealthy)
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
