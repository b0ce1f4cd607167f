package guard

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/fair"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// These tests run on synctest's clock, so they measure waits exactly and take no time.

var (
	answered    = source.Outcome{Status: source.Answered}
	rateLimited = source.OutcomeOf(source.RateLimited)
)

func newGuard(limits connector.Limits) *Guard { return New(limits, NewPlaces(1024), func(Change) {}) }

func answer(context.Context) error { return nil }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return source.Unreachable
}

func throttle(wait time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		NoteRetryAfter(ctx, source.RateLimited, wait)
		return source.RateLimited
	}
}

// wantFetch makes a fetch that the source would answer at once.
func wantFetch(t *testing.T, g *Guard, principal fair.Key, want source.Outcome, after time.Duration) {
	t.Helper()
	began := time.Now()
	got := g.Do(t.Context(), principal, time.Minute, answer)
	if took := time.Since(began); got != want || took != after {
		t.Errorf("%s got %v after %v, want %v after %v", principal, got, took, want, after)
	}
}

func TestAFloodLeavesRoomAtTheSameSource(t *testing.T) {
	for _, places := range []int{8, 64, 2000} {
		synctest.Test(t, func(t *testing.T) {
			g := newGuard(connector.Limits{MaxConcurrent: places})
			for range 3000 {
				go g.Do(t.Context(), "flood", time.Minute, hang)
			}
			synctest.Wait()
			wantFetch(t, g, "other", answered, 0)
			<-time.After(time.Minute)
			wantFetch(t, g, "other", answered, 0)
		})
	}
}

func TestAHangUpCountsAgainstNoBreakerAndFreesItsTrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(connector.Limits{Breaker: connector.Breaker{Failures: 1}})
		hangUp := func() {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(4*time.Second, cancel)
			g.Do(ctx, "a", time.Minute, hang)
			ctx, cancel = context.WithCancel(t.Context())
			time.AfterFunc(4*time.Second, cancel)
			g.Scan(ctx, "a", func(ctx context.Context, _ *Watchdog) error { return hang(ctx) })
		}
		hangUp()
		wantFetch(t, g, "a", answered, 0)

		g.Do(t.Context(), "a", time.Minute, hang)
		wantFetch(t, g, "a", source.Outcome{Status: source.CircuitOpen}, 0)
		<-time.After(defaultOpenFor)
		hangUp()
		wantFetch(t, g, "a", answered, 0)
	})
}

func TestRetryAfterBindsItsPrincipalUpToTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(connector.Limits{})
		g.Do(t.Context(), "a", time.Minute, throttle(time.Hour))
		for range 10 {
			wantFetch(t, g, "a", rateLimited, 0)
		}
		wantFetch(t, g, "other", answered, 0)
		<-time.After(maxRetryAfter - time.Second)
		wantFetch(t, g, "a", answered, time.Second)
	})
}

func TestRetryAfterBindsAllOnceAQuorumIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(connector.Limits{})
		g.Do(t.Context(), "answered since", time.Minute, throttle(time.Hour))
		wantFetch(t, g, "other", answered, 0)
		g.Do(t.Context(), "over", time.Minute, throttle(time.Second))
		<-time.After(time.Second)
		g.Do(t.Context(), "a", time.Minute, throttle(time.Hour))
		g.Do(t.Context(), "b", time.Minute, throttle(2*time.Second))
		g.Do(t.Context(), "c", time.Minute, throttle(time.Hour))
		wantFetch(t, g, "other", answered, 2*time.Second)
		wantFetch(t, g, "c", rateLimited, 0)
	})
}
