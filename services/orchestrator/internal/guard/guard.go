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
	defaultTimeout     = 5 * time.Second
	defaultConcurrency = 64
	defaultFailures    = 5
	defaultOpenFor     = 10 * time.Second
)

// What the breaker is told, besides success.
var (
	errUnhealthy = errors.New("the source failed")
	errUnknown   = errors.New("nothing was learnt of the source's health")
)

// unhealthy leaves out what a caller can bring about with an id or a filter, or
// one caller could shut a source for all.
var unhealthy = []source.Reason{source.Unreachable, source.UpstreamError, source.RateLimited, source.CredentialsMissing}

// Guard stands before one source. It is safe for concurrent use.
type Guard struct {
	timeout  time.Duration
	breaker  *gobreaker.TwoStepCircuitBreaker[struct{}]
	own, all *semaphore.Weighted
}

// New returns a guard that shares all with the others, and tells changed when
// its breaker opens or closes.
func New(limits connector.Limits, all *semaphore.Weighted, changed func(open bool)) *Guard {
	failures := cmp.Or(limits.Breaker.Failures, defaultFailures)
	return &Guard{
		timeout: cmp.Or(limits.Timeout.Std(), defaultTimeout),
		own:     semaphore.NewWeighted(int64(cmp.Or(limits.MaxConcurrent, defaultConcurrency))),
		all:     all,
		breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Timeout:     cmp.Or(limits.Breaker.OpenFor.Std(), defaultOpenFor),
			ReadyToTrip: func(counts gobreaker.Counts) bool { return int(counts.ConsecutiveFailures) >= failures },
			IsExcluded:  func(err error) bool { return errors.Is(err, errUnknown) },
			OnStateChange: func(_ string, from, to gobreaker.State) {
				if from == gobreaker.StateClosed || to == gobreaker.StateClosed {
					changed(to != gobreaker.StateClosed)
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
	// Its own turn first, so that a source's queue holds nothing that others need.
	for _, turns := range []*semaphore.Weighted{g.own, g.all} {
		if turns.Acquire(ctx, 1) != nil {
			return source.Outcome{Status: source.SkippedOverLimit}
		}
		defer turns.Release(1)
	}

	began := time.Now()
	deadline, _ := ctx.Deadline()
	switch err := work(ctx); {
	case err == nil:
		health = nil
		return source.Outcome{Status: source.Answered}
	case errors.Is(ctx.Err(), context.Canceled):
		return source.Outcome{Status: source.TimedOut}
	case errors.Is(err, context.DeadlineExceeded) || !time.Now().Before(deadline):
		// A source that got its turn late is not to blame.
		if deadline.Sub(began) >= min(g.timeout, callTime)/2 {
			health = errUnhealthy
		}
		return source.Outcome{Status: source.TimedOut}
	default:
		outcome := source.OutcomeOf(err)
		if slices.Contains(unhealthy, outcome.Reason) {
			health = errUnhealthy
		}
		return outcome
	}
}
