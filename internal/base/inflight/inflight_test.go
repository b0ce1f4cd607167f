package inflight

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/fair"
)

const mib = 1 << 20

// fill takes holdings of one size until the pool refuses, and returns them.
func fill(p *Pool, key fair.Key, size int64) []*Holding {
	var all []*Holding
	for {
		h := p.Hold(key)
		if !h.TryGrow(size) {
			return all
		}
		all = append(all, h)
	}
}

func TestSmallCallsAndOtherPrincipalsPassLargeCalls(t *testing.T) {
	p := NewPool(128 * mib)
	large := fill(p, "a", 4*mib)
	if held := len(large) * 4; held < 80 || held > 96+4 {
		t.Errorf("large calls hold %d MiB", held)
	}
	if !p.Hold("a").TryGrow(mib) {
		t.Error("the same principal's small call has to wait")
	}
	if !p.Hold("b").TryGrow(4 * mib) {
		t.Error("another principal's large call has to wait")
	}
}

func TestOneCallAtATimeMayBeLargerThanThePool(t *testing.T) {
	p := NewPool(mib)
	all := fill(p, "a", 100*mib)
	if len(all) != 1 {
		t.Fatalf("%d calls have overdrawn", len(all))
	}
	all[0].Shrink(100*mib - 1)
	if !p.Hold("a").TryGrow(100 * mib) {
		t.Error("a call that fits the pool again has kept the overdraft")
	}
}

func TestALargeCallIsNotStarvedBySmallerOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(128 * mib)
		smaller := fill(p, "a", 4*mib)
		var hasGrown atomic.Bool
		go func() { hasGrown.Store(p.Hold("a").Grow(t.Context(), 40*mib) == nil) }()
		synctest.Wait()
		// Each smaller call is replaced as it ends, so there is never room for the large one.
		for _, h := range smaller {
			if hasGrown.Load() {
				t.Fatal("the large call grew in a full pool")
			}
			h.Release()
			fill(p, "a", 4*mib)
			synctest.Wait()
		}
		if !hasGrown.Load() {
			t.Error("the large call still waits")
		}
	})
}

func TestAWaitThatEndsTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(128 * mib)
		fill(p, "a", 4*mib)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		h := p.Hold("a")
		if err := h.Grow(ctx, 8*mib); !errors.Is(err, context.DeadlineExceeded) || h.Size() != 0 {
			t.Errorf("got %v and %d bytes", err, h.Size())
		}
	})
}

// If the calls waited for one another, synctest would report a deadlock.
func TestCallsThatEachHoldAPartAllFinishWithinTheBound(t *testing.T) {
	const (
		capacity = 32 * mib
		fetches  = 3
		steps    = 5
		maxStep  = 2 * mib
		maxCall  = fetches * steps * maxStep
	)
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(capacity)
		var inUse atomic.Int64
		fetch := func(h *Holding, random *rand.Rand) {
			for range steps {
				bytes := 1 + random.Int64N(maxStep)
				if err := h.Grow(t.Context(), bytes); err != nil {
					t.Error(err)
				}
				if total := inUse.Add(bytes); total > capacity+maxCall {
					t.Errorf("%d bytes are in use", total)
				}
				time.Sleep(time.Duration(random.IntN(1000)))
				spare := random.Int64N(bytes)
				inUse.Add(-spare)
				h.Shrink(spare)
			}
		}
		var calls sync.WaitGroup
		for call := range uint64(200) {
			calls.Go(func() {
				h := p.Hold([]fair.Key{"a", "b", "c"}[call%3])
				var running sync.WaitGroup
				for i := range uint64(fetches) {
					running.Go(func() { fetch(h, rand.New(rand.NewPCG(call, i))) })
				}
				running.Wait()
				inUse.Add(-h.Size())
				h.Release()
			})
		}
		calls.Wait()
		if left, all := len(fill(p, "a", 1<<10)), len(fill(NewPool(capacity), "a", 1<<10)); left != all {
			t.Errorf("the pool now has room for %d holdings, and a new one for %d", left, all)
		}
	})
}
