// Package guard keeps one slow or failing source from using up the others'
// time and connections: a timeout, a breaker, a bulkhead and a bound on them all.
package guard

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/semaphore"

	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const (
	defaultConcurrency = 64
	defaultFailures    = 5
	defaultOpenFor     = 10 * time.Second
)

// What the breaker is told, besides success.
var (
	errUnhealthy = errors.New("the source failed")
	errUnknown   = errors.New("nothing was learnt of the source's health")
)

// unhealthy has the failures that count towards opening a breaker. It leaves out those
// that an id or a filter can cause, so that one caller cannot shut a source for all.
var unhealthy = []source.Reason{source.Unreachable, source.UpstreamError, source.RateLimited, source.CredentialsMissing}

// Guard stands before one source. It is safe for concurrent use.
type Guard struct {
	timeout time.Duration
	breaker *gobreaker.TwoStepCircuitBreaker[struct{}]
	// own bounds the fetches from this source, and all bounds those from every source.
	own, all *semaphore.Weighted
	// bulk bounds how many of the source's turns go to scans and to the fetches that serve them.
	bulk *semaphore.Weighted
}

// New returns a guard that shares all with the others, and tells changed when
// its breaker opens or closes.
func New(limits connector.Limits, all *semaphore.Weighted, changed func(open bool)) *Guard {
	failures := cmp.Or(limits.Breaker.Failures, defaultFailures)
	concurrency := int64(cmp.Or(limits.MaxConcurrent, defaultConcurrency))
	return &Guard{
		timeout: limits.FetchTimeout(),
		own:     semaphore.NewWeighted(concurrency),
		bulk:    semaphore.NewWeighted(max(concurrency/2, 1)),
		all:     all,
		breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Timeout:     cmp.Or(limits.Breaker.OpenFor.Std(), defaultOpenFor),
			ReadyToTrip: func(counts gobreaker.Counts) bool { return int(counts.ConsecutiveFailures) >= failures },
			IsExcluded:  func(err error) bool { return errors.Is(err, errUnknown) },
			OnStateChange: func(_ string, from, to gobreaker.State) {
				// Half-open counts as open, so a trial that fails is no change.
				wasOpen := from != gobreaker.StateClosed
				isOpen := to != gobreaker.StateClosed
				if wasOpen != isOpen {
					changed(isOpen)
				}
			},
		}),
	}
}

// Do runs work if the limits let it, and gives Answered if that returns nil. The
// timeout covers the wait for a turn too. callTime is all the time that the call
// had for fetching.
func (g *Guard) Do(ctx context.Context, callTime time.Duration, work func(context.Context) error) source.Outcome {
	if ctx.Err() != nil {
		return source.Outcome{Status: source.TimedOut}
	}
	report, err := g.breaker.Allow()
	if err != nil {
		return source.Outcome{Status: source.CircuitOpen}
	}
	health := errUnknown
	defer func() { report(health) }()

	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	if err := g.takeTurn(ctx); err != nil {
		return source.Outcome{Status: source.SkippedOverLimit}
	}
	defer g.endTurn()

	deadline, _ := ctx.Deadline()
	// A source that got its turn late is not to blame if it runs out of time.
	hasFairTime := time.Until(deadline) >= min(g.timeout, callTime)/2

	err = work(ctx)
	if err == nil {
		health = nil
		return source.Outcome{Status: source.Answered}
	}
	callerLeft := errors.Is(ctx.Err(), context.Canceled)
	if callerLeft {
		return source.Outcome{Status: source.TimedOut}
	}
	if ranOutOfTime(ctx, err) {
		if hasFairTime {
			health = errUnhealthy
		}
		return source.Outcome{Status: source.TimedOut}
	}
	outcome := source.OutcomeOf(err)
	if slices.Contains(unhealthy, outcome.Reason) {
		health = errUnhealthy
	}
	return outcome
}

// takeTurn waits for the source's own turn first, so that its queue holds no turn that others need.
func (g *Guard) takeTurn(ctx context.Context) error {
	if err := g.own.Acquire(ctx, 1); err != nil {
		return err
	}
	if err := g.all.Acquire(ctx, 1); err != nil {
		g.own.Release(1)
		return err
	}
	return nil
}

func (g *Guard) endTurn() {
	g.all.Release(1)
	g.own.Release(1)
}

// ranOutOfTime reports whether work that ended in err did so because of its deadline.
func ranOutOfTime(ctx context.Context, err error) bool {
	deadline, _ := ctx.Deadline()
	return errors.Is(err, context.DeadlineExceeded) || !time.Now().Before(deadline)
}
