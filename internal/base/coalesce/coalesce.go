// Package coalesce gathers the writes that wait while another is in flight into
// one. JetStream syncs once per message, so this is the only group commit.
package coalesce

import (
	"context"
	"errors"
)

// ErrClosed is returned for an item that the queue will never write.
var ErrClosed = errors.New("the queue is closed")

const queueLength = 4096

// Queue writes items in batches, in order, one batch at a time.
type Queue[T any] struct {
	waiting chan *pending[T]
	limit   int
	write   func(context.Context, []T) error
	stop    context.CancelFunc
	stopped chan struct{}
}

type pending[T any] struct {
	item   T
	size   int
	gaveUp <-chan struct{}
	done   chan error
}

// New starts a queue. The sizes of a batch's items add up to limit at most,
// unless it has only one. The context that write gets ends with Close.
func New[T any](limit int, write func(context.Context, []T) error) *Queue[T] {
	ctx, stop := context.WithCancel(context.Background()) //nolint:gosec // Close calls stop
	q := &Queue[T]{
		waiting: make(chan *pending[T], queueLength), limit: limit, write: write, stop: stop, stopped: make(chan struct{}),
	}
	go q.run(ctx)
	return q
}

// Submit returns nil once the item is written. After an error it may still be
// written, but only if its batch had been formed by then.
func (q *Queue[T]) Submit(ctx context.Context, item T, size int) error {
	p := &pending[T]{item: item, size: size, gaveUp: ctx.Done(), done: make(chan error, 1)}
	for waiting := q.waiting; ; waiting = nil {
		select {
		case waiting <- p:
		case err := <-p.done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-q.stopped:
			return ErrClosed
		}
	}
}

// Close abandons what is unwritten.
func (q *Queue[T]) Close() {
	q.stop()
	<-q.stopped
}

func (q *Queue[T]) run(ctx context.Context) {
	defer close(q.stopped)
	var next *pending[T]
	for ctx.Err() == nil {
		if next == nil {
			select {
			case next = <-q.waiting:
			case <-ctx.Done():
				return
			}
		}
		var batch []*pending[T]
		var items []T
		for size := 0; next != nil && (len(batch) == 0 || size+next.size <= q.limit); next = q.poll() {
			select {
			case <-next.gaveUp:
			default:
				batch, items, size = append(batch, next), append(items, next.item), size+next.size
			}
		}
		if len(batch) > 0 {
			err := q.write(ctx, items)
			for _, p := range batch {
				p.done <- err
			}
		}
	}
}

func (q *Queue[T]) poll() *pending[T] {
	select {
	case p := <-q.waiting:
		return p
	default:
		return nil
	}
}
