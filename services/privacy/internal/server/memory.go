package server

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

const (
	// engineBytes is how many bytes of records the engine works on at once.
	engineBytes = 16 << 20
	// scanBytes is how much all running scans may keep between their batches.
	scanBytes = 256 << 20
)

// memory shares the process's memory among its calls.
type memory struct {
	// work is held while the engine reads records. A scan takes it anew for each batch, and
	// turns are given in order, so other calls wait for a batch and never for a scan.
	work     *semaphore.Weighted
	workSize int64
	// kept is held for what scans keep. Nobody waits for it, since scans that
	// each held a part could wait for one another.
	kept *semaphore.Weighted
}

func newMemory(workSize, keptSize int64) *memory {
	return &memory{work: semaphore.NewWeighted(workSize), workSize: workSize, kept: semaphore.NewWeighted(keptSize)}
}

// takeTurn waits until the engine has room for some bytes of records. A parsed tree takes
// many times the bytes of its records, so large calls take turns.
func (m *memory) takeTurn(ctx context.Context, size int64) (endTurn func(), err error) {
	weight := min(size, m.workSize)
	if err := m.work.Acquire(ctx, weight); err != nil {
		return nil, refusal.Unavailable
	}
	return func() { m.work.Release(weight) }, nil
}

// reservation is one call's part of what scans may keep.
type reservation struct {
	memory *memory
	size   int64
}

// growTo refuses the call if the other scans leave too little.
func (r *reservation) growTo(size int64) error {
	if size <= r.size {
		return nil
	}
	if !r.memory.kept.TryAcquire(size - r.size) {
		return refusal.Unavailable
	}
	r.size = size
	return nil
}

func (r *reservation) release() {
	r.memory.kept.Release(r.size)
	r.size = 0
}
