package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

var (
	errGap       = errors.New("the ledger has a gap")
	errOutOfStep = errors.New("the tail is too far from the end of the ledger")
)

// refreshTail catches up with the log, unless the tail is recent.
func (r *replica) refreshTail(ctx context.Context) error {
	// A bus that went away may have come back without its store.
	if r.bus.Reconnects() != r.reconnects {
		r.tail = nil
	}
	if r.tail != nil && time.Since(r.caughtUpAt) <= maxTailAge {
		return nil
	}
	return r.catchUp(ctx)
}

// catchUp reads to the end of the log. It goes on from the tail if it can, and
// otherwise starts again from the last compaction.
func (r *replica) catchUp(ctx context.Context) error {
	if r.tail == nil {
		return r.rebuildTail(ctx)
	}
	err := r.extendTail(ctx)
	// The log drops its oldest messages, so a gap may only mean that this replica was
	// idle for long. If a message that is still needed is missing, the rebuild fails too.
	if errors.Is(err, errGap) || errors.Is(err, errOutOfStep) {
		return r.rebuildTail(ctx)
	}
	return err
}

// extendTail reads the messages that follow the tail.
func (r *replica) extendTail(ctx context.Context) error {
	asked := time.Now()
	end, err := logEnd(ctx, r.bus)
	if err != nil {
		return err
	}
	if end < r.tail.last {
		return errOutOfStep // the bus has lost its store
	}
	if end-r.tail.last > 2*r.bounds.tailMessages {
		return errOutOfStep // most of these are compacted by now, so a rebuild reads less
	}
	if err := r.replayThrough(ctx, end); err != nil {
		return err
	}
	r.caughtUpAt = asked
	return nil
}

// rebuildTail forgets all that is in memory, and reads the log from the last compaction.
func (r *replica) rebuildTail(ctx context.Context) error {
	r.tail = nil
	r.reconnects = r.bus.Reconnects()
	marker, err := lastMarker(ctx, r.bus)
	if err != nil {
		return err
	}
	r.tail = newTail(marker.through)
	r.accounts = map[scope.ID]*balances{}
	r.loads = map[scope.ID]*backgroundLoad{}

	asked := time.Now()
	end, err := logEnd(ctx, r.bus)
	if err != nil {
		return err
	}
	if err := r.replayThrough(ctx, end); err != nil {
		return err
	}
	r.caughtUpAt = asked
	return nil
}

// replayThrough applies the log's messages after the tail, up to end. To skip one
// would refund its charges, so a missing or damaged message is an error.
func (r *replica) replayThrough(ctx context.Context, end uint64) error {
	for r.tail.last < end {
		count := min(end-r.tail.last, parallelReads)
		batches, err := readBatches(ctx, r.bus, r.tail.last+1, count)
		if errors.Is(err, bus.ErrNotFound) {
			r.tail = nil
			return fmt.Errorf("%w: %w", errGap, err)
		}
		if err != nil {
			return err
		}
		for _, batch := range batches {
			r.applyNext(batch)
		}
	}
	return nil
}
