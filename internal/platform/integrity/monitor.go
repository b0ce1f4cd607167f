package integrity

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	// firstVouchWait is how long one request of a starting replica waits for audit.
	firstVouchWait = 2 * time.Second
	// laterVouchWait is short, because calls wait for it after a reconnection.
	laterVouchWait = 250 * time.Millisecond
)

// NotVouchedError means that a starting replica has not yet had the position from the audit log.
type NotVouchedError struct{ cause error }

func (e NotVouchedError) Error() string {
	return "audit has not vouched for the shared state: " + e.cause.Error()
}

var errReconnected = errors.New("the shared state has not been checked since the bus was reconnected")

// Vouch returns the furthest position in the audit log, which is zero if the log has none.
type Vouch func(ctx context.Context) (auditlog.Position, error)

// Monitor knows how far the shared state has come, and whether it is whole. It is safe for concurrent use.
type Monitor struct {
	bus    *bus.Conn
	vouch  Vouch
	log    *slog.Logger
	checks singleflight.Group

	mu      sync.Mutex
	vouched bool
	// logged is the position that audit last vouched for.
	logged auditlog.Position
	// generation is the latest document, together with the faults that this replica has found since.
	generation Generation
	// position is the furthest that the audit log or the bus has shown.
	position auditlog.Position
	receipts map[string]receipt
	// inspected is the generation and the connection for which the last inspection passed.
	inspected epoch
}

type epoch struct{ generation, reconnects uint64 }

// NewMonitor returns a monitor that gives no view until vouch has answered.
func NewMonitor(conn *bus.Conn, vouch Vouch, log *slog.Logger) *Monitor {
	return &Monitor{bus: conn, vouch: vouch, log: log, receipts: map[string]receipt{}}
}

// Position returns how far the state is known to have come.
func (m *Monitor) Position() auditlog.Position {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.position
}

// Logged returns a position that the audit log is known to hold.
func (m *Monitor) Logged() auditlog.Position {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.logged
}

// Generation returns the generation with its known faults. The result must not be changed.
func (m *Monitor) Generation() Generation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.generation
}

// expect returns what the bus has to hold, or why it cannot be used. It first checks the
// bus if that has not been done since the last reconnection, and otherwise asks it nothing.
func (m *Monitor) expect(ctx context.Context) (expectation, error) {
	expected, err := m.expectNow()
	// The first check that this call joins may have begun before the reconnection.
	for range 2 {
		if !errors.Is(err, errReconnected) {
			break
		}
		if err := m.Check(ctx); err != nil {
			return expectation{}, err
		}
		expected, err = m.expectNow()
	}
	return expected, err
}

func (m *Monitor) expectNow() (expectation, error) {
	reconnects := m.bus.Reconnects()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.generation.Lost != "" {
		return expectation{}, Fault{Reason: m.generation.Lost}
	}
	current := epoch{generation: m.position.Generation, reconnects: reconnects}
	if m.inspected.generation == 0 || m.inspected != current {
		return expectation{}, errReconnected
	}
	return expectation{position: m.position, snapshots: m.generation.Snapshots}, nil
}

// Check compares the bus with all that is known, and takes up a later generation or the
// faults that other replicas have found. Concurrent callers share one check.
func (m *Monitor) Check(ctx context.Context) error {
	done := m.checks.DoChan("", func() (any, error) { return nil, m.check(context.WithoutCancel(ctx)) })
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Monitor) check(ctx context.Context) error {
	if !m.bus.Connected(ctx) {
		return errors.New("the bus is not connected")
	}
	reconnects := m.bus.Reconnects()
	// Audit is asked first. A whole bus has then reached whatever audit answers.
	if err := m.askAudit(ctx); err != nil {
		return err
	}
	if err := m.checkGeneration(ctx); err != nil {
		return err
	}

	m.mu.Lock()
	lost := m.generation.Lost
	expected := expectation{position: m.position, snapshots: m.generation.Snapshots}
	receipts := maps.Clone(m.receipts)
	m.mu.Unlock()
	if lost != "" {
		return Fault{Reason: lost}
	}

	view := View{monitor: m, generation: expected.position.Generation}
	var found auditlog.Position
	err := view.Confirm(ctx, func() (err error) {
		found, err = expected.inspect(ctx, m.bus)
		if err != nil {
			return err
		}
		for _, stream := range slices.Sorted(maps.Keys(receipts)) {
			if err := receipts[stream].check(ctx, m.bus, stream); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	m.advance(found)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inspected = epoch{generation: view.generation, reconnects: reconnects}
	return nil
}

// askAudit fails only until audit has answered once. A running replica goes on without it.
func (m *Monitor) askAudit(ctx context.Context) error {
	m.mu.Lock()
	vouched := m.vouched
	m.mu.Unlock()
	wait := firstVouchWait
	if vouched {
		wait = laterVouchWait
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	logged, err := m.vouch(ctx)
	if err != nil && vouched {
		return nil
	}
	if err != nil {
		return NotVouchedError{cause: err}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.vouched = true
	m.logged = logged
	m.position = m.position.Furthest(logged)
	return nil
}

// checkGeneration takes up the document on the bus, and writes the first one of a deployment.
func (m *Monitor) checkGeneration(ctx context.Context) error {
	known := m.Position().Generation
	var stored Generation
	err := confirm(ctx, func() (err error) {
		stored, _, err = ReadGeneration(ctx, m.bus)
		return judgeGeneration(stored, err, known)
	})
	if fault, isFault := errors.AsType[Fault](err); isFault {
		m.record(ctx, max(known, 1), fault)
	}
	if err != nil {
		return err
	}
	if stored.Number() == 0 {
		stored, err = m.writeFirstGeneration(ctx)
		if err != nil {
			return err
		}
	}
	merged := m.merge(stored)
	if !stored.hasFaultsOf(merged) {
		m.publish(ctx)
	}
	return nil
}

// writeFirstGeneration returns the document of whichever replica came first.
func (m *Monitor) writeFirstGeneration(ctx context.Context) (Generation, error) {
	first, err := NewGeneration(ctx, m.bus, 1)
	if err != nil {
		return Generation{}, err
	}
	err = WriteGeneration(ctx, m.bus, first, 0)
	if !errors.Is(err, bus.ErrConflict) {
		return first, err
	}
	stored, revision, err := ReadGeneration(ctx, m.bus)
	if err == nil && revision == 0 {
		return Generation{}, bus.ErrConflict // the other write is not yet committed
	}
	return stored, err
}

// advance notes what the bus has shown. A position of another generation says nothing of this one.
func (m *Monitor) advance(seen auditlog.Position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if seen.Generation == m.position.Generation {
		m.position = m.position.Furthest(seen)
	}
}

// merge takes in a generation document, and returns the generation as it is then known.
func (m *Monitor) merge(other Generation) Generation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if other.Number() > m.generation.Number() {
		m.generation = Generation{Baseline: other.Baseline, Snapshots: other.Snapshots}
		m.position = m.position.Furthest(other.Baseline)
		m.receipts = map[string]receipt{}
	}
	m.generation = m.generation.withFaultsOf(other)
	return m.generation
}

// record makes a confirmed fault last for as long as its generation does.
func (m *Monitor) record(ctx context.Context, generation uint64, fault Fault) {
	m.merge(fault.in(generation))
	m.publish(context.WithoutCancel(ctx))
}

// publish adds this replica's faults to the document on the bus, for the other replicas and for
// those that start later. If it fails, the next check tries again.
func (m *Monitor) publish(ctx context.Context) {
	ours := m.Generation()
	stored, revision, err := ReadGeneration(ctx, m.bus)
	if err != nil || stored.hasFaultsOf(ours) {
		return
	}
	if stored.Number() < ours.Number() {
		stored = ours
	}
	err = WriteGeneration(ctx, m.bus, stored.withFaultsOf(ours), revision)
	if err != nil && !errors.Is(err, bus.ErrConflict) {
		m.log.Warn("cannot tell the other replicas of lost or damaged state", "error", err)
	}
}
