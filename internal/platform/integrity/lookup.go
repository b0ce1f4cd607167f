package integrity

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// streams hold the shared state.
var streams = []string{bus.ScopeStream, bus.LedgerStream, bus.PageStream, bus.ApprovalStream}

// lookup is what the bus says of one subject.
type lookup struct {
	// message is the subject's latest. Its Seq is 0 if there is none that can be read.
	message bus.Message
	// unreadable is set if the stream counts a message on the subject, and does not hand it out.
	unreadable bool
	stream     jetstream.StreamState
}

// lookUp asks for a subject's latest message and for a census at once, so that it takes one round trip.
func lookUp(ctx context.Context, conn *bus.Conn, stream, subject string) (lookup, error) {
	var found lookup
	get := func() (err error) {
		found.message, err = conn.Get(ctx, stream, bus.Selector{LastOn: subject})
		if errors.Is(err, bus.ErrNotFound) {
			return nil
		}
		return err
	}
	var both errgroup.Group
	both.Go(get)
	both.Go(func() (err error) {
		found.stream, err = conn.Census(ctx, stream, subject)
		return err
	})
	if err := both.Wait(); err != nil {
		return lookup{}, err
	}
	if found.message.Seq != 0 || found.stream.Subjects[subject] == 0 {
		return found, nil
	}
	// Another replica may have written the subject's first message between the two answers.
	if err := get(); err != nil {
		return lookup{}, err
	}
	found.unreadable = found.message.Seq == 0
	return found, nil
}

// positionOf returns what one stream's census says of the position.
func positionOf(generation uint64, stream string, state jetstream.StreamState) auditlog.Position {
	p := positionAt(generation, stream, state.LastSeq)
	if stream == bus.ScopeStream {
		// Each document has a subject of its own. NATS corrects only the first count when it drops a damaged block.
		p.Documents = min(state.Msgs, state.NumSubjects)
	}
	return p
}

// positionAt returns the least position at which a stream has the message seq.
func positionAt(generation uint64, stream string, seq uint64) auditlog.Position {
	p := auditlog.Position{Generation: generation}
	*sequenceOf(&p, stream) = seq
	return p
}

// sequenceOf returns the field of a position that holds a stream's last sequence number.
func sequenceOf(p *auditlog.Position, stream string) *uint64 {
	switch stream {
	case bus.ScopeStream:
		return &p.Scopes
	case bus.LedgerStream:
		return &p.Ledger
	case bus.PageStream:
		return &p.Snapshots
	case bus.ApprovalStream:
		return &p.Approvals
	}
	panic("not a stream of the shared state: " + stream)
}
