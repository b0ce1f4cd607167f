package coalesce

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
)

// rig is a queue of limit 10 whose every write waits for a result. An item is its own size.
type rig struct {
	*Queue[int]
	batches [][]int
	results chan error
}

func newRig() *rig {
	r := &rig{results: make(chan error)}
	r.Queue = New(10, func(ctx context.Context, items []int) error {
		r.batches = append(r.batches, items)
		select {
		case err := <-r.results:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return r
}

func (r *rig) submit(ctx context.Context, item int) chan error {
	done := make(chan error, 1)
	go func() { done <- r.Submit(ctx, item, item) }()
	synctest.Wait()
	return done
}

func TestBatchesKeepOrderAndLimitAndShareTheirFate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, failure := newRig(), errors.New("failed")
		defer r.Close()
		var done []chan error
		for _, item := range []int{1, 4, 6, 2, 99, 3} {
			done = append(done, r.submit(t.Context(), item))
		}
		if len(done[0]) != 0 {
			t.Error("Submit returned before its write did")
		}
		for _, result := range []error{nil, failure, nil, nil, nil} {
			r.results <- result
		}
		for i, want := range []error{nil, failure, failure, nil, nil, nil} {
			if err := <-done[i]; !errors.Is(err, want) {
				t.Errorf("item %d: got %v, want %v", i, err, want)
			}
		}
		if got := fmt.Sprint(r.batches); got != "[[1] [4 6] [2] [99] [3]]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestGivingUpAndClosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		ctx, giveUp := context.WithCancel(t.Context())
		r.submit(t.Context(), 1)
		abandoned, inFlight := r.submit(ctx, 2), r.submit(t.Context(), 3)
		giveUp()
		if err := <-abandoned; !errors.Is(err, context.Canceled) {
			t.Errorf("giving up: got %v", err)
		}
		r.results <- nil
		synctest.Wait()
		waiting := r.submit(t.Context(), 4)
		r.Close()
		if <-inFlight == nil || !errors.Is(<-waiting, ErrClosed) || !errors.Is(<-r.submit(t.Context(), 5), ErrClosed) {
			t.Error("an unwritten item must get an error")
		}
		if got := fmt.Sprint(r.batches); got != "[[1] [3]]" {
			t.Errorf("got %s", got)
		}
	})
}
