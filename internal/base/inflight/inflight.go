// Package inflight bounds the bytes that a process's calls hold at once.
//
// A call learns its size as it goes, so it asks for more while it holds a part. If all such
// calls simply waited, they could wait for one another for ever. A pool therefore has an
// overdraft, which one call at a time may hold, and with which that call takes whatever it
// needs. Every waiting call queues for the overdraft too. So one call can always finish, a
// large call is not starved by smaller ones, and no call is too large for the pool.
//
// The bytes in use are thus at most the pool's capacity and those of one call.
package inflight

import (
	"context"
	"sync"

	"github.com/dataprism-go/dataprism/internal/base/fair"
)

const (
	// DefaultCapacity is the default of each service's max_bytes_in_flight.
	DefaultCapacity = 128 << 20
	// smallHolding is the most that a holding may take of the part kept for small ones.
	smallHolding = 2 << 20
	// shareRatio lets one principal have seven eighths of each part of a pool.
	shareRatio = 7
)

// Pool is shared fairly between principals. A quarter of it is kept for
// small holdings, so that they pass large ones. It is safe for concurrent use.
type Pool struct {
	small, large lane
	overdraft    *fair.Semaphore
}

// lane is a part of a pool.
type lane struct {
	bytes *fair.Semaphore
	// maxHolding is the largest holding that fits. It is within the weight at
	// which the semaphore stops counting, so that bytes can be given back in any parts.
	maxHolding int64
}

// NewPool returns a pool of capacity bytes.
func NewPool(capacity int64) *Pool {
	small := capacity / 4
	large := capacity - small
	return &Pool{
		small:     lane{bytes: fair.New(small, shareRatio), maxHolding: min(small/2, smallHolding)},
		large:     lane{bytes: fair.New(large, shareRatio), maxHolding: large / 4 * 3},
		overdraft: fair.New(1, shareRatio),
	}
}

// Holding is one call's bytes. It is safe for concurrent use.
type Holding struct {
	pool *Pool
	key  fair.Key
	// waiting has an element while a Grow waits, so that only one does at a time.
	waiting chan struct{}

	mu sync.Mutex
	// size is the bytes in use. They are covered by the overdraft, or else by what is taken of the two lanes.
	size         int64
	small, large int64
	isOverdrawn  bool
}

// Hold returns an empty holding for one of a principal's calls. The call has to release it.
func (p *Pool) Hold(key fair.Key) *Holding {
	return &Holding{pool: p, key: key, waiting: make(chan struct{}, 1)}
}

// Size returns the bytes that are held.
func (h *Holding) Size() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.size
}

// TryGrow takes more bytes if it can do so at once, and reports whether it did.
func (h *Holding) TryGrow(bytes int64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A Grow that waits for the overdraft would never learn that its own holding has it.
	mayOverdraw := len(h.waiting) == 0
	return h.tryGrow(bytes, mayOverdraw)
}

func (h *Holding) tryGrow(bytes int64, mayOverdraw bool) bool {
	switch {
	case h.isOverdrawn, h.tryLanes(h.size + bytes):
	case mayOverdraw && h.pool.overdraft.TryAcquire(h.key, 1):
		h.isOverdrawn = true
	default:
		return false
	}
	h.size += bytes
	h.returnSpare()
	return true
}

// tryLanes takes what the holding lacks of size from a lane that it fits.
func (h *Holding) tryLanes(size int64) bool {
	lacking := size - h.small - h.large
	if lacking <= 0 {
		return true
	}
	small := h.pool.small
	if size <= small.maxHolding && small.bytes.TryAcquire(h.key, lacking) {
		h.small += lacking
		return true
	}
	// The large lane then covers all of the holding, which frees its part of the small one.
	large := h.pool.large
	if size <= large.maxHolding && large.bytes.TryAcquire(h.key, size-h.large) {
		h.large = size
		return true
	}
	return false
}

// Grow waits until it has taken more bytes, or returns the error of ctx. While it waits, the
// caller must hold nothing, such as a turn, that another call of the pool may need to finish.
func (h *Holding) Grow(ctx context.Context, bytes int64) error {
	if h.TryGrow(bytes) {
		return nil
	}
	select {
	case h.waiting <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-h.waiting }()

	h.mu.Lock()
	hasGrown := h.tryGrow(bytes, true)
	size := h.size + bytes
	h.mu.Unlock()
	if hasGrown {
		return nil
	}

	got := h.pool.await(ctx, h.key, bytes, size)
	if got == (grant{}) {
		return ctx.Err()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.size += bytes
	h.small += got.small
	h.large += got.large
	h.isOverdrawn = got.overdraft
	h.settle()
	return nil
}

// grant is what a wait has taken. It can be both bytes and the overdraft, if they came at the same moment.
type grant struct {
	small, large int64
	overdraft    bool
}

// await waits for the overdraft, or for more bytes in the lane that fits a holding of size.
func (p *Pool) await(ctx context.Context, key fair.Key, bytes, size int64) grant {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var got grant
	var waits sync.WaitGroup
	awaitLane := func(l lane, taken *int64) {
		if l.bytes.Acquire(ctx, key, bytes) == nil {
			*taken = bytes
			stop()
		}
	}
	switch {
	case size <= p.small.maxHolding:
		waits.Go(func() { awaitLane(p.small, &got.small) })
	case size <= p.large.maxHolding:
		waits.Go(func() { awaitLane(p.large, &got.large) })
	}
	got.overdraft = p.overdraft.Acquire(ctx, key, 1) == nil
	stop()
	waits.Wait()
	return got
}

// Shrink gives some bytes back.
func (h *Holding) Shrink(bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.size -= min(bytes, h.size)
	h.settle()
}

// Release gives all bytes back. The holding can be used again.
func (h *Holding) Release() { h.Shrink(h.Size()) }

// settle gives back the overdraft if the lanes can cover the holding, and whatever else it does not need.
func (h *Holding) settle() {
	if h.isOverdrawn && h.tryLanes(h.size) {
		h.isOverdrawn = false
		h.pool.overdraft.Release(h.key, 1)
	}
	h.returnSpare()
}

func (h *Holding) returnSpare() {
	needed := h.size
	if h.isOverdrawn {
		needed = 0
	}
	large := min(h.large, needed)
	small := min(h.small, needed-large)
	h.pool.large.release(h.key, h.large-large)
	h.pool.small.release(h.key, h.small-small)
	h.large = large
	h.small = small
}

// release gives bytes back in parts that the semaphore counts in full.
func (l lane) release(key fair.Key, bytes int64) {
	for bytes > 0 {
		part := min(bytes, l.maxHolding)
		l.bytes.Release(key, part)
		bytes -= part
	}
}
