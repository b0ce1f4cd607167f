package integrity

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// expectation is the least that the bus has to hold. It has to be taken before the bus is
// asked. Taken afterwards, it could include a write that the answer was too early for.
type expectation struct {
	position  auditlog.Position
	snapshots SnapshotBaseline
}

// judge compares a stream's census with what is expected of it.
func (e expectation) judge(stream string, state jetstream.StreamState, now time.Time) error {
	if state.LastSeq < *sequenceOf(&e.position, stream) {
		return endsEarly(stream)
	}
	switch stream {
	case bus.ScopeStream:
		found := positionOf(e.position.Generation, stream, state)
		if found.Documents < e.position.Documents {
			return Lost("the stream %s holds fewer scopes than it did", stream)
		}
	case bus.PageStream:
		if state.NumDeleted > e.snapshots.Gaps {
			return Lost("the stream %s has a gap", stream)
		}
		frontMoved := state.FirstSeq > e.snapshots.First
		if frontMoved && now.Before(e.snapshots.FirstKeptUntil) {
			return Lost("the stream %s has lost its oldest snapshots", stream)
		}
	}
	return nil
}

func endsEarly(stream string) Fault {
	return Lost("the stream %s ends before a message that it once held", stream)
}

// judgeLookup is judge for a census that came with a subject's latest message.
func (e expectation) judgeLookup(stream, subject string, found lookup, now time.Time) error {
	if err := e.judge(stream, found.stream, now); err != nil {
		return err
	}
	if subject == bus.PauseSubject && found.message.Seq < e.position.Pauses {
		return Lost("the pauses are missing, damaged or older than they were")
	}
	if found.unreadable {
		return Unreadable(stream, subject)
	}
	return nil
}

// judgeGeneration compares the document on the bus, if there is one, with the generation that is known to have begun.
func judgeGeneration(stored Generation, readErr error, known uint64) error {
	switch {
	case errors.Is(readErr, ErrUnreadableGeneration):
		return Lost("%s", readErr)
	case readErr != nil:
		return readErr
	case stored.Number() >= known:
		return nil
	case stored.Number() == 0:
		return Lost("the bus has no generation document, so its store was deleted or replaced")
	}
	return Lost("the bus holds an earlier generation than the audit log")
}

// inspect looks for loss in every stream, and returns the position that it found.
func (e expectation) inspect(ctx context.Context, conn *bus.Conn) (auditlog.Position, error) {
	var none auditlog.Position
	pauses, err := lookUp(ctx, conn, bus.ScopeStream, bus.PauseSubject)
	if err != nil {
		return none, err
	}
	if err := e.judgeLookup(bus.ScopeStream, bus.PauseSubject, pauses, time.Now()); err != nil {
		return none, err
	}
	found := positionOf(e.position.Generation, bus.ScopeStream, pauses.stream)
	found.Pauses = pauses.message.Seq

	for _, stream := range []string{bus.LedgerStream, bus.PageStream, bus.ApprovalStream} {
		state, err := conn.Census(ctx, stream, "")
		if err != nil {
			return none, err
		}
		if err := e.judge(stream, state, time.Now()); err != nil {
			return none, err
		}
		if stream == bus.ApprovalStream {
			if err := checkLastApproval(ctx, conn, state); err != nil {
				return none, err
			}
		}
		found = found.Furthest(positionOf(e.position.Generation, stream, state))
	}
	return found, nil
}

// checkLastApproval finds a tail that NATS has cut off while it kept the last sequence number.
// Approvals are replaced and expire, so they cannot be counted. But nothing has replaced the last.
func checkLastApproval(ctx context.Context, conn *bus.Conn, state jetstream.StreamState) error {
	mayHaveExpired := time.Since(state.LastTime) > bus.ApprovalAge-ageMargin
	if state.LastSeq == 0 || mayHaveExpired {
		return nil
	}
	_, err := conn.Get(ctx, bus.ApprovalStream, bus.Selector{Seq: state.LastSeq})
	if errors.Is(err, bus.ErrNotFound) {
		return Missing(bus.ApprovalStream, state.LastSeq)
	}
	return err
}

// receipt identifies the last message that a replica wrote to a stream.
type receipt struct {
	seq    uint64
	digest [sha256.Size]byte
}

// check finds a lost tail whose sequence numbers another replica has since used again.
func (r receipt) check(ctx context.Context, conn *bus.Conn, stream string) error {
	message, err := conn.Get(ctx, stream, bus.Selector{Seq: r.seq})
	if errors.Is(err, bus.ErrNotFound) {
		return nil // it may have been replaced, or have expired
	}
	if err != nil {
		return err
	}
	if sha256.Sum256(message.Data) != r.digest {
		return Lost("message %d of the stream %s is not the one that was written", r.seq, stream)
	}
	return nil
}
