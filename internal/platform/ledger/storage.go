package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

const (
	// version is that of the stored format.
	version = 1
	// maxMessage limits a batch and a snapshot, unless one call's charges are larger.
	maxMessage = 256 << 10
	// parallelReads bounds the reads that one task has on the bus at a time.
	parallelReads = 32
)

var (
	errUnreadable   = errors.New("a message of the ledger is damaged")
	errLaterVersion = errors.New("a message of the ledger is of a later version; upgrade this replica")
	errExpired      = errors.New("the scope ended so long ago that its snapshots have expired")
)

// logEnd returns the place of the last message that the log was given, even if that is now damaged.
func logEnd(ctx context.Context, view integrity.View) (uint64, error) {
	state, err := view.Census(ctx, bus.LedgerStream)
	return state.LastSeq, err
}

// gapError is the place of a message that the log does not have, or that cannot be read.
type gapError uint64

func (gapError) Error() string { return "the ledger has a gap" }

// readBatches returns count messages of the log, in order from first.
func readBatches(ctx context.Context, view integrity.View, first, count uint64) ([]*ledgerv1.Batch, error) {
	batches := make([]*ledgerv1.Batch, count)
	failures := make([]error, count)
	var reads sync.WaitGroup
	for i := range count {
		batches[i] = &ledgerv1.Batch{}
		reads.Go(func() { failures[i] = readAt(ctx, view, bus.LedgerStream, first+i, batches[i]) })
	}
	reads.Wait()
	for i := range count {
		if isMissingOrDamaged(failures[i]) {
			return nil, gapError(first + i)
		}
		if failures[i] != nil {
			return nil, failures[i]
		}
	}
	return batches, nil
}

func isMissingOrDamaged(err error) bool {
	return errors.Is(err, bus.ErrNotFound) || errors.Is(err, errUnreadable)
}

// appendBatch returns the batch's place in the log once it is durable. After an
// error the batch may or may not be there.
func appendBatch(ctx context.Context, view integrity.View, batch *ledgerv1.Batch) (uint64, error) {
	data, err := proto.Marshal(batch)
	if err != nil {
		return 0, err
	}
	return view.Append(ctx, bus.LedgerStream, bus.LedgerSubject, data)
}

// marker is the message with which a compaction ends. It says that the snapshots
// hold every charge of the log up to through.
type marker struct {
	through uint64
	// seq is the marker's own place in the log.
	seq uint64
}

// lastMarker returns the zero marker if the log has never been compacted.
func lastMarker(ctx context.Context, view integrity.View) (marker, error) {
	batch := &ledgerv1.Batch{}
	seq, err := readLast(ctx, view, bus.LedgerStream, bus.FiledSubject, batch)
	if errors.Is(err, bus.ErrNotFound) {
		return marker{}, nil
	}
	if err != nil {
		return marker{}, err
	}
	return marker{through: batch.GetFiledThrough(), seq: seq}, nil
}

// writeMarker returns bus.ErrConflict unless previous is still the last marker.
func writeMarker(ctx context.Context, view integrity.View, through uint64, previous marker) error {
	batch := &ledgerv1.Batch{Version: version, FiledThrough: through, LastPage: view.Reached(bus.PageStream)}
	return compareAndSwap(ctx, view, bus.LedgerStream, bus.FiledSubject, batch, previous.seq)
}

func snapshotSubject(account scope.ID) string { return bus.PagePrefix + account.String() }

// lastSnapshot returns an account's latest snapshot and its place in the stream.
// For an account that has none, it returns an empty snapshot and 0.
func lastSnapshot(ctx context.Context, view integrity.View, account scope.ID) (*snapshot, uint64, error) {
	last := &snapshot{}
	seq, err := readLast(ctx, view, bus.PageStream, snapshotSubject(account), last)
	if errors.Is(err, bus.ErrNotFound) {
		return last, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return last, seq, nil
}

// snapshotAt returns the snapshot at a place in the stream, on which a later one of the account builds.
func snapshotAt(ctx context.Context, view integrity.View, account scope.ID, seq uint64) (*snapshot, error) {
	s := &snapshot{}
	err := view.Confirm(ctx, func() error {
		err := readAt(ctx, view, bus.PageStream, seq, s)
		if !isMissingOrDamaged(err) {
			return err
		}
		// The census fails if the front of the stream has moved before its time.
		state, err := view.Census(ctx, bus.PageStream)
		if err != nil {
			return err
		}
		if seq < state.FirstSeq {
			return errExpired
		}
		return integrity.Unreadable(bus.PageStream, snapshotSubject(account))
	})
	if err != nil {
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
func compareAndSwap(ctx context.Context, view integrity.View, stream, subject string, message stored, lastSeq uint64) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return view.Replace(ctx, stream, subject, data, lastSeq)
}

// readLast decodes a subject's latest message, and returns its place in its stream.
func readLast(ctx context.Context, view integrity.View, stream, subject string, into stored) (uint64, error) {
	message, err := view.Last(ctx, stream, subject)
	if err != nil {
		return 0, err
	}
	err = decode(message.Data, into)
	if errors.Is(err, errUnreadable) {
		return 0, view.Report(ctx, integrity.Unreadable(stream, subject))
	}
	return message.Seq, err
}

// readAt decodes the message at a place in a stream.
func readAt(ctx context.Context, view integrity.View, stream string, seq uint64, into stored) error {
	message, err := view.Get(ctx, stream, bus.Selector{Seq: seq})
	if err != nil {
		return err
	}
	return decode(message.Data, into)
}

func decode(data []byte, into stored) error {
	if err := proto.Unmarshal(data, into); err != nil {
		return errUnreadable
	}
	if into.GetVersion() > version {
		return errLaterVersion
	}
	if into.GetVersion() != version || slices.ContainsFunc(into.GetCharges(), isMalformed) {
		return errUnreadable
	}
	return nil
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
