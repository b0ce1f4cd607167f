package fair

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// fill takes all that key may have, and returns the number of requests that were granted.
func fill(s *Semaphore, key Key, weight int64) int {
	granted := 0
	for s.TryAcquire(key, weight) {
		granted++
	}
	return granted
}

func TestALoneHolderGetsNearlyAllAndLeavesRoom(t *testing.T) {
	for _, c := range []struct{ capacity, first, second int }{{0, 0, 0}, {1, 1, 0}, {7, 7, 0}, {8, 7, 1}, {64, 56, 7}, {1024, 896, 112}} {
		s := New(int64(c.capacity), 7)
		first := fill(s, "first", 1)
		second := fill(s, "second", 1)
		if first != c.first || second != c.second {
			t.Errorf("of %d places, they got %d and %d", c.capacity, first, second)
		}
	}
}

func TestBusyHoldersTendToEqualShares(t *testing.T) {
	s := New(220, 7)
	keys := []Key{"a", "b", "c"}
	for range 500 {
		for _, key := range keys {
			fill(s, key, 1)
			s.Release(key, 1)
		}
	}
	for _, key := range keys {
		if held := s.holders[key].held; held < 65 || held > 75 {
			t.Errorf("%s holds %d", key, held)
		}
	}
	if got := fill(s, "newcomer", 1); got < 5 {
		t.Errorf("a newcomer got %d", got)
	}
}

func TestHoldersTakeTurnsAtOnePlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(1, 7)
		fill(s, "busy", 1)
		var order []Key
		for _, key := range []Key{"busy", "busy", "busy", "other", "other"} {
			go func() {
				if err := s.Acquire(t.Context(), key, 1); err == nil {
					order = append(order, key)
					s.Release(key, 1)
				}
			}()
			synctest.Wait()
		}
		s.Release("busy", 1)
		synctest.Wait()
		if !slices.Equal(order, []Key{"other", "busy", "other", "busy", "busy"}) {
			t.Error(order)
		}
	})
}

func TestLightRequestsPassHeavyOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const heavy = 8 << 20
		s := New(10*heavy, 7)
		fill(s, "busy", heavy)
		ctx, cancel := context.WithCancel(t.Context())
		waited := make(chan error)
		go func() { waited <- s.Acquire(ctx, "busy", heavy) }()
		synctest.Wait()
		for _, key := range []Key{"busy", "other"} {
			if err := s.Acquire(t.Context(), key, 4096); err != nil {
				t.Error(err)
			}
		}
		cancel()
		if err := <-waited; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestARequestAboveTheCapacityRunsBesideLightOnesOnly(t *testing.T) {
	s := New(100, 7)
	if got := fill(s, "huge", 1000); got != 1 {
		t.Errorf("%d were granted", got)
	}
	if s.TryAcquire("other", 1000) || !s.TryAcquire("other", 10) {
		t.Error("the wrong one was granted")
	}
}

func TestTheCapacityHoldsAndNothingIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const capacity = 40
		s := New(capacity, 7)
		random := rand.New(rand.NewPCG(1, 2))
		var inUse, granted, gaveUp atomic.Int64
		var requests sync.WaitGroup
		for range 2000 {
			key := Key(strconv.Itoa(random.IntN(5)))
			weight := random.Int64N(20)
			patience := time.Duration(random.IntN(300)) * time.Second
			requests.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if err := s.Acquire(ctx, key, weight); err != nil {
					gaveUp.Add(1)
					return
				}
				granted.Add(1)
				if now := inUse.Add(weight); now > capacity {
					t.Errorf("%d units are in use", now)
				}
				<-time.After(time.Second)
				inUse.Add(-weight)
				s.Release(key, weight)
			})
		}
		requests.Wait()
		if granted.Load() == 0 || gaveUp.Load() == 0 {
			t.Errorf("%d were granted and %d gave up", granted.Load(), gaveUp.Load())
		}
		if s.free != capacity || len(s.holders) != 0 {
			t.Errorf("%d units are free, and %d holders are remembered", s.free, len(s.holders))
		}
	})
}
