package server

import (
	"context"
	"runtime"

	"github.com/dataprism-go/dataprism/internal/base/fair"
	"github.com/dataprism-go/dataprism/internal/base/inflight"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/guard"
)

const (
	// enginePerByte is about the memory that the engine takes for each byte of records with short values.
	enginePerByte = 24
	// shortWork is the most bytes of records that count as short work. It covers a batch of a scan.
	shortWork = 512 << 10
	// maxKept is the most that one call may keep between its batches.
	maxKept = 256 << 20
)

// resources shares the process's memory and cores among its calls.
type resources struct {
	// records holds the records of calls, and the engine's work on them. Calls wait for it.
	records *inflight.Pool
	// kept holds what a call keeps while the orchestrator is still fetching for it. Nobody waits
	// for it, since that fetching may itself wait for memory that a call waiting here holds.
	kept *inflight.Pool
	// shortTurns and longTurns are turns in the engine. They are apart so that short work
	// never waits for long work, which leaves it a core.
	shortTurns, longTurns *fair.Semaphore
}

func newResources(capacity int64) *resources {
	cores := runtime.GOMAXPROCS(0)
	return &resources{
		records:    inflight.NewPool(capacity),
		kept:       inflight.NewPool(capacity),
		shortTurns: guard.NewPlaces(cores + 1),
		longTurns:  guard.NewPlaces(max(cores-1, 1)),
	}
}

// share is one call's part of the resources. It is for use by the call's own goroutine.
type share struct {
	resources     *resources
	principal     fair.Key
	records, kept *inflight.Holding
}

func (r *resources) shareFor(principal fair.Key) *share {
	return &share{resources: r, principal: principal, records: r.records.Hold(principal), kept: r.kept.Hold(principal)}
}

func (s *share) release() {
	s.records.Release()
	s.kept.Release()
}

// hold waits until the call may hold size bytes of records in all.
func (s *share) hold(ctx context.Context, size int64) error {
	lacking := size - s.records.Size()
	if lacking <= 0 {
		return nil
	}
	if err := s.records.Grow(ctx, lacking); err != nil {
		return refusal.Unavailable
	}
	return nil
}

// keep lets the call keep size bytes in all, or refuses it if the others leave too little.
func (s *share) keep(size int64) error {
	lacking := size - s.kept.Size()
	if lacking <= 0 {
		return nil
	}
	if size > maxKept || !s.kept.TryGrow(lacking) {
		return refusal.Unavailable
	}
	return nil
}

// inEngine runs work on size bytes of records, once there is memory for that and then a turn.
// Whoever has a turn so waits for nothing. The engine has to be given the context that work gets.
func (s *share) inEngine(ctx context.Context, size int64, work func(context.Context) error) error {
	memory := size * enginePerByte
	if err := s.records.Grow(ctx, memory); err != nil {
		return refusal.Unavailable
	}
	defer s.records.Shrink(memory)

	t := turn{of: s.resources.shortTurns, principal: s.principal}
	if size > shortWork {
		t.of = s.resources.longTurns
	}
	if err := t.of.Acquire(ctx, t.principal, 1); err != nil {
		return refusal.Unavailable
	}
	defer t.of.Release(t.principal, 1)
	return work(context.WithValue(ctx, turnKey{}, t))
}

// turn is a call's place in the engine.
type turn struct {
	of        *fair.Semaphore
	principal fair.Key
}

type turnKey struct{}

// outsideEngine gives back the turn of ctx, if it has one, for as long as wait takes.
func outsideEngine(ctx context.Context, wait func()) {
	t, hasTurn := ctx.Value(turnKey{}).(turn)
	if !hasTurn {
		wait()
		return
	}
	t.of.Release(t.principal, 1)
	// The engine goes on even if the call has ended, so the turn is taken again in any case.
	defer func() { _ = t.of.Acquire(context.WithoutCancel(ctx), t.principal, 1) }()
	wait()
}

// principalOf returns for whom the engine works. It is empty outside a call, as for an approver's note.
func principalOf(ctx context.Context) fair.Key {
	t, _ := ctx.Value(turnKey{}).(turn)
	return t.principal
}
