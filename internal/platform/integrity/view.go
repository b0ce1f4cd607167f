package integrity

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

var errSuperseded = errors.New("the shared state has been recovered meanwhile")

// View reads and writes one generation of the state, and compares each answer with what is known.
// It stops working when the state is lost or recovered, so what was worked out from one generation
// is never written into another. Two views are equal if they are of the same generation.
type View struct {
	monitor    *Monitor
	generation uint64
}

// View returns a view of the current generation, or the reason why the state cannot be used.
func (m *Monitor) View(ctx context.Context) (View, error) {
	expected, err := m.expect(ctx)
	if err != nil {
		return View{}, err
	}
	return View{monitor: m, generation: expected.position.Generation}, nil
}

func (v View) expect(ctx context.Context) (expectation, error) {
	expected, err := v.monitor.expect(ctx)
	if err != nil {
		return expectation{}, err
	}
	if expected.position.Generation != v.generation {
		return expectation{}, errSuperseded
	}
	return expected, nil
}

// CheckScope returns a Fault if any replica has found the scope's state damaged.
func (v View) CheckScope(id scope.ID) error {
	damaged := v.monitor.Generation().Damaged
	if len(damaged) > 0 && slices.Contains(damaged, id.String()) {
		return Fault{Reason: "its pin or one of its snapshots cannot be read", Scope: id}
	}
	return nil
}

// Confirm runs look, and again if it returns a Fault. If it finds the same fault twice, that is reported.
// Each run of look has to take a census of the stream that it suspects, as Last does.
func (v View) Confirm(ctx context.Context, look func() error) error {
	err := confirm(ctx, look)
	if fault, isFault := errors.AsType[Fault](err); isFault {
		return v.Report(ctx, fault)
	}
	return err
}

// Report refuses the calls that a fault affects, on every replica and until the state is recovered,
// and returns the fault. Use it only where the evidence is in hand, and Confirm where something is absent.
func (v View) Report(ctx context.Context, fault Fault) error {
	v.monitor.record(ctx, v.generation, fault)
	return fault
}

// Last returns a subject's latest message. It returns bus.ErrNotFound only if the stream is whole and has none.
func (v View) Last(ctx context.Context, stream, subject string) (bus.Message, error) {
	expected, err := v.expect(ctx)
	if err != nil {
		return bus.Message{}, err
	}
	var found lookup
	err = v.Confirm(ctx, func() (err error) {
		found, err = lookUp(ctx, v.monitor.bus, stream, subject)
		if err != nil {
			return err
		}
		return expected.judgeLookup(stream, subject, found, time.Now())
	})
	if err != nil {
		return bus.Message{}, err
	}
	v.monitor.advance(positionOf(v.generation, stream, found.stream))
	if found.message.Seq == 0 {
		return bus.Message{}, bus.ErrNotFound
	}
	v.monitor.advance(v.positionOfMessage(stream, subject, found.message.Seq))
	return found.message, nil
}

func (v View) positionOfMessage(stream, subject string, seq uint64) auditlog.Position {
	p := positionAt(v.generation, stream, seq)
	if subject == bus.PauseSubject {
		p.Pauses = seq
	}
	return p
}

// Census returns what a stream holds, unless that shows a loss.
func (v View) Census(ctx context.Context, stream string) (jetstream.StreamState, error) {
	expected, err := v.expect(ctx)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	var state jetstream.StreamState
	err = v.Confirm(ctx, func() (err error) {
		state, err = v.monitor.bus.Census(ctx, stream, "")
		if err != nil {
			return err
		}
		return expected.judge(stream, state, time.Now())
	})
	if err != nil {
		return jetstream.StreamState{}, err
	}
	v.monitor.advance(positionOf(v.generation, stream, state))
	return state, nil
}

// Get is the bus's own. Its bus.ErrNotFound may stand for a message that is lost or damaged.
func (v View) Get(ctx context.Context, stream string, selector bus.Selector) (bus.Message, error) {
	if _, err := v.expect(ctx); err != nil {
		return bus.Message{}, err
	}
	return v.monitor.bus.Get(ctx, stream, selector)
}

// Require notes that a stream has held the message seq, which a message of another stream says.
func (v View) Require(stream string, seq uint64) {
	v.monitor.advance(positionAt(v.generation, stream, seq))
}

// Reached returns the last sequence number that a stream is known to have held.
func (v View) Reached(stream string) uint64 {
	position := v.monitor.Position()
	return *sequenceOf(&position, stream)
}

// Append is the bus's Append, to a subject of the stream.
func (v View) Append(ctx context.Context, stream, subject string, data []byte) (uint64, error) {
	expected, err := v.expect(ctx)
	if err != nil {
		return 0, err
	}
	seq, err := v.monitor.bus.Append(ctx, subject, data)
	if err != nil {
		return 0, err
	}
	return seq, v.wrote(ctx, expected, stream, bus.Message{Subject: subject, Seq: seq, Data: data})
}

// Replace is the bus's Replace, on a subject of the stream.
func (v View) Replace(ctx context.Context, stream, subject string, data []byte, revision uint64) error {
	expected, err := v.expect(ctx)
	if err != nil {
		return err
	}
	seq, err := v.monitor.bus.Replace(ctx, subject, data, revision)
	if err != nil {
		return err
	}
	if err := v.wrote(ctx, expected, stream, bus.Message{Subject: subject, Seq: seq, Data: data}); err != nil {
		return err
	}
	if stream == bus.ScopeStream && revision == 0 {
		// The documents were counted before this one was written.
		v.monitor.advance(auditlog.Position{Generation: v.generation, Documents: expected.position.Documents + 1})
	}
	return nil
}

// wrote takes in the acknowledgement of a write. A quorum stands behind that, so a sequence
// number that had been used before is a loss without a second look.
func (v View) wrote(ctx context.Context, before expectation, stream string, message bus.Message) error {
	if message.Seq <= *sequenceOf(&before.position, stream) {
		return v.Report(ctx, endsEarly(stream))
	}
	written := receipt{seq: message.Seq, digest: sha256.Sum256(message.Data)}
	m := v.monitor
	m.advance(v.positionOfMessage(stream, message.Subject, message.Seq))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.generation.Number() == v.generation && written.seq > m.receipts[stream].seq {
		m.receipts[stream] = written
	}
	return nil
}
