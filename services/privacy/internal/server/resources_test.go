package server

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/fair"
	"github.com/dataprism-go/dataprism/internal/base/inflight"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/guard"
	"github.com/dataprism-go/dataprism/internal/protect/detectors"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// oneTurnEach returns resources with one turn for short work and one for long.
func oneTurnEach() *resources {
	shared := newResources(inflight.DefaultCapacity)
	shared.shortTurns = guard.NewPlaces(1)
	shared.longTurns = guard.NewPlaces(1)
	return shared
}

// getsATurn reports whether work on size bytes runs while all other goroutines stay blocked.
func getsATurn(t *testing.T, shared *resources, size int64) bool {
	synctest.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	return shared.shareFor("a").inEngine(ctx, size, func(context.Context) error { return nil }) == nil
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestShortWorkPassesLongWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := oneTurnEach()
		for range 3 {
			go func() { _ = shared.shareFor("a").inEngine(t.Context(), 8<<20, hang) }()
		}
		if !getsATurn(t, shared, 2<<10) {
			t.Error("short work waits for long work")
		}
		if getsATurn(t, shared, 2*shortWork) {
			t.Error("long work took a second turn")
		}
	})
}

func TestACallThatWaitsForAPluginHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := oneTurnEach()
		ask := withoutTurn(func(ctx context.Context, _ []string) ([][]detect.Span, bool) { return nil, hang(ctx) == nil })
		go func() {
			_ = shared.shareFor("a").inEngine(t.Context(), 2<<10, func(ctx context.Context) error {
				ask(ctx, nil)
				return nil
			})
		}()
		if !getsATurn(t, shared, 2<<10) {
			t.Error("a call without text waits for the plugin")
		}
	})
}

func TestAHungPluginTimesOutAndIsThenLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		guarded := guardPlugin(connector.Limits{Breaker: connector.Breaker{Failures: 2}}, func(guard.Change) {})
		as := func(principal fair.Key) context.Context {
			return context.WithValue(t.Context(), turnKey{}, turn{principal: principal})
		}
		for range 2 {
			if err := guarded(as("a"), hang); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("a hung plugin gave %v", err)
			}
		}
		if err := guarded(as("a"), hang); !errors.Is(err, detectors.NotAsked(source.CircuitOpen)) {
			t.Errorf("after two failures, got %v", err)
		}
		if err := guarded(as("b"), func(context.Context) error { return nil }); err != nil {
			t.Errorf("another principal got %v", err)
		}
	})
}
