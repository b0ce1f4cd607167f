package driver

import (
	"context"
	"errors"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

const (
	// BatchBytes is the size at which a batch is handed on.
	BatchBytes = 256 << 10
	// maxScanPiece limits one reply or row of a scan, which has to be held whole.
	maxScanPiece = 32 << 20
)

// Scan asks for every record that a search's conditions leave. There may be no conditions.
type Scan struct {
	Entity *catalog.Entity
	Search *Search
	// Keys are those at the top of a record that are needed. If it is empty, all are.
	// A driver may return more than these.
	Keys []string
	// MaxRecords and MaxBytes are where the scan is refused.
	MaxRecords int
	MaxBytes   int64
	// Progress may be nil. It is called whenever the source has sent a record or a page,
	// since a slow source can take long to fill a batch.
	Progress func()
}

// Batch takes the next records of a scan, in the source's order. They are valid only until it returns.
type Batch func(records []*jsontree.Node) error

// Stream is a Driver's Scan that reads with read.
func (s Scan) Stream(ctx context.Context, read Reader, each Batch) error {
	req := Request{
		Entity:     s.Entity,
		Search:     s.Search,
		MaxRecords: s.MaxRecords,
		MaxBytes:   s.MaxBytes,
		IsScan:     true,
		Keys:       s.neededKeys(),
		progress:   s.Progress,
	}
	b := batcher{each: each, recordsLeft: s.MaxRecords}
	more, err := read(ctx, req, func(record *jsontree.Node) error {
		req.NoteProgress()
		return b.keep(record)
	})
	// The last records are handed on even after an error, because a refused scan is charged for them.
	if err := b.flush(); err != nil {
		return err
	}
	switch {
	case b.err != nil: // a reader may have turned it into a reason of the source's
		return b.err
	case errors.Is(err, source.ResponseTooLarge):
		return source.ScanTooLarge
	case err != nil:
		return err
	case more:
		return source.ScanTooLarge
	}
	return nil
}

// NoteProgress tells a scan that its source is still answering. A Reader has to call it
// only if it can read on for long without a record to keep.
func (r Request) NoteProgress() {
	if r.progress != nil {
		r.progress()
	}
}

// neededKeys adds to Keys those by which a record is tested again once it is fetched.
func (s Scan) neededKeys() []string {
	if len(s.Keys) == 0 {
		return nil
	}
	keys := slices.Clone(s.Keys)
	for _, condition := range s.Search.Conditions {
		keys = append(keys, condition.Filter.Field[0])
	}
	for _, condition := range s.Entity.Where {
		keys = append(keys, condition.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Needed returns those of a source's keys that the request needs. If it needs none
// of them, it returns them all, because a record without keys would not be counted.
func (r Request) Needed(keys []string) []string {
	isUnneeded := func(key string) bool { return !slices.Contains(r.Keys, key) }
	needed := slices.DeleteFunc(slices.Clone(keys), isUnneeded)
	if len(needed) == 0 {
		return keys
	}
	return needed
}

// PieceBytes returns the limit for one reply or row, once so many bytes have been read.
func (r Request) PieceBytes(read int64) int64 {
	left := r.MaxBytes - read
	if r.IsScan {
		return min(left, maxScanPiece)
	}
	return left
}

// batcher counts a scan's records, and hands them on in batches.
type batcher struct {
	each        Batch
	recordsLeft int
	records     []*jsontree.Node
	bytes       int
	// err is why the scan was stopped.
	err error
}

func (b *batcher) keep(record *jsontree.Node) error {
	if b.recordsLeft <= 0 {
		b.err = source.ScanTooLarge
		return b.err
	}
	b.recordsLeft--
	b.records = append(b.records, record)
	b.bytes += len(record.Text)
	if b.bytes >= BatchBytes {
		b.err = b.flush()
	}
	return b.err
}

func (b *batcher) flush() error {
	if len(b.records) == 0 {
		return nil
	}
	batch := b.records
	b.records = nil
	b.bytes = 0
	return b.each(batch)
}
