package ledger

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	// version is that of the stored format.
	version = 1
	// maxMessage limits a batch and a snapshot, unless one call's charges are larger.
	maxMessage = 256 << 10
	// parallelReads bounds the reads that one task has on the bus at a time.
	parallelReads = 32
)

var errUnreadable = errors.New("a message of the ledger is damaged, or of a later version")

// logEnd returns the place of the log's last message, or 0 if it is empty.
func logEnd(ctx context.Context, conn *bus.Conn) (uint64, error) {
	last, err := conn.Get(ctx, bus.LedgerStream, bus.Selector{LastOn: bus.LedgerPrefix + "*"})
	if errors.Is(err, bus.ErrNotFound) {
		return 0, nil
	}
	return last.Seq, err
}

// readBatches returns count messages of the log, in order from first.
func readBatches(ctx context.Context, conn *bus.Conn, first, count uint64) ([]*ledgerv1.Batch, error) {
	batches := make([]*ledgerv1.Batch, count)
	var reads errgroup.Group
	for i := range count {
		batches[i] = &ledgerv1.Batch{}
		reads.Go(func() error {
			_, err := read(ctx, conn, bus.LedgerStream, bus.Selector{Seq: first + i}, batches[i])
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return batches, nil
}

// appendBatch returns the batch's place in the log once it is durable. After an
// error the batch may or may not be there.
func appendBatch(ctx context.Context, conn *bus.Conn, batch *ledgerv1.Batch) (uint64, error) {
	data, err := proto.Marshal(batch)
	if err != nil {
		return 0, err
	}
	return conn.Append(ctx, bus.LedgerSubject, data)
}

// marker is the message with which a compaction ends. It says that the snapshots
// hold every charge of the log up to through.
type marker struct {
	through uint64
	// seq is the marker's own place in the log.
	seq uint64
}

// lastMarker returns the zero marker if the log has never been compacted.
func lastMarker(ctx context.Context, conn *bus.Conn) (marker, error) {
	batch := &ledgerv1.Batch{}
	seq, err := read(ctx, conn, bus.LedgerStream, bus.Selector{LastOn: bus.FiledSubject}, batch)
	if errors.Is(err, bus.ErrNotFound) {
		return marker{}, nil
	}
	if err != nil {
		return marker{}, err
	}
	return marker{through: batch.GetFiledThrough(), seq: seq}, nil
}

// writeMarker returns bus.ErrConflict unless previous is still the last marker.
func writeMarker(ctx context.Context, conn *bus.Conn, through uint64, previous marker) error {
	batch := &ledgerv1.Batch{Version: version, FiledThrough: through}
	return compareAndSwap(ctx, conn, bus.FiledSubject, batch, previous.seq)
}

func snapshotSubject(account scope.ID) string { return bus.PagePrefix + account.String() }

// lastSnapshot returns an account's latest snapshot and its place in the stream.
// For an account that has none, it returns an empty snapshot and 0.
func lastSnapshot(ctx context.Context, conn *bus.Conn, account scope.ID) (*snapshot, uint64, error) {
	last := &snapshot{}
	seq, err := read(ctx, conn, bus.PageStream, bus.Selector{LastOn: snapshotSubject(account)}, last)
	if errors.Is(err, bus.ErrNotFound) {
		return last, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return last, seq, nil
}

// snapshotAt returns the snapshot at a place in the stream. It has to be there.
func snapshotAt(ctx context.Context, conn *bus.Conn, seq uint64) (*snapshot, error) {
	s := &snapshot{}
	if _, err := read(ctx, conn, bus.PageStream, bus.Selector{Seq: seq}, s); err != nil {
		return nil, err
	}
	return s, nil
}

// stored is a batch or a snapshot.
type stored interface {
	proto.Message
	GetVersion() uint32
	GetCharges() []*ledgerv1.Charge
}

// compareAndSwap stores a subject's next message if its latest is still the one at
// lastSeq, and otherwise returns bus.ErrConflict.
func compareAndSwap(ctx context.Context, conn *bus.Conn, subject string, message stored, lastSeq uint64) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	_, err = conn.Replace(ctx, subject, data, lastSeq)
	return err
}

// read decodes and checks one message, and returns its place in its stream.
func read(ctx context.Context, conn *bus.Conn, stream string, selector bus.Selector, into stored) (uint64, error) {
	message, err := conn.Get(ctx, stream, selector)
	if err != nil {
		return 0, err
	}
	if err := proto.Unmarshal(message.Data, into); err != nil {
		return 0, errUnreadable
	}
	if into.GetVersion() != version {
		return 0, errUnreadable
	}
	if slices.ContainsFunc(into.GetCharges(), isMalformed) {
		return 0, errUnreadable
	}
	return message.Seq, nil
}

// isMalformed finds a stored charge that cannot be applied: an id of the wrong
// length cannot be converted, and a negative amount would be a refund.
func isMalformed(c *ledgerv1.Charge) bool {
	isNotKey := func(b []byte) bool { return len(b) != len(Key{}) }
	return len(c.GetAccount()) != len(scope.ID{}) ||
		isNotKey(c.GetBudget()) ||
		slices.ContainsFunc(c.GetMembers(), isNotKey) ||
		c.GetAmount() < 0
}

// sizeOf returns the most bytes that a charge takes in a message.
func sizeOf(c *ledgerv1.Charge) int {
	const (
		withoutMembers = 96
		perMember      = len(Key{}) + 2 // a field's tag and length take a byte each
	)
	return withoutMembers + perMember*len(c.GetMembers())
}

func accountOf(c *ledgerv1.Charge) scope.ID { return scope.ID(c.GetAccount()) }
