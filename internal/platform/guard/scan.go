package guard

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/fair"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// errStalled ends a scan whose source has sent nothing for a whole timeout.
var errStalled = errors.New("the source has stalled")

// DoInBulk is Do for one of the many fetches that serve a scan. It first waits, for as long
// as ctx allows, for one of the turns that scans may take. Only then does the timeout start.
func (g *Guard) DoInBulk(ctx context.Context, principal fair.Key, callTime time.Duration, work func(context.Context) error) source.Outcome {
	if err := g.bulk.Acquire(ctx, principal, 1); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.bulk.Release(principal, 1)
	return g.Do(ctx, principal, callTime, work)
}

// Watchdog ends a scan whose source sends nothing for as long as its timeout.
// It is for use by the scan's own goroutine.
type Watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	// answered tells the breakers that the source is well.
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
// The breakers learn only whether the source began to answer, since what happens later can be
// due to the size of the scan.
func (g *Guard) Scan(ctx context.Context, principal fair.Key, work func(context.Context, *Watchdog) error) source.Outcome {
	if err := g.bulk.Acquire(ctx, principal, 1); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.bulk.Release(principal, 1)
	t, refused := g.takeTurn(ctx, principal)
	if t == nil {
		return refused
	}
	defer t.end()

	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, turnKey{}, t))
	defer cancel(nil)
	watchdog := &Watchdog{
		timer:   time.AfterFunc(g.timeout, func() { cancel(errStalled) }),
		timeout: g.timeout,
		// If the scan is a breaker's trial, other calls must not have to wait for its end.
		answered: func() { t.report(healthy) },
	}
	defer watchdog.Pause()

	outcome := outcomeOfScan(ctx, work(ctx, watchdog))
	hasStalled := errors.Is(context.Cause(ctx), errStalled)
	if hasStalled || slices.Contains(faults, outcome.Reason) {
		t.report(unhealthy)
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
