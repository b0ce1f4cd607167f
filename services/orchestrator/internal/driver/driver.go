// Package driver is what the fan-out asks of any kind of source.
package driver

import (
	"context"
	"errors"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// Driver fetches from one source. It is safe for concurrent use.
type Driver interface {
	// Fetch returns no records, and no error, where the source has none. An error
	// is a source.Reason, or context.DeadlineExceeded if the source gave up first.
	Fetch(ctx context.Context, req Request) (Result, error)
	// Scan gives each every record, a batch at a time, and returns nil only if the source
	// has no more. It returns source.ScanTooLarge past the scan's limits or if the source
	// cuts the list short, an error of each as it is, and otherwise errors as Fetch does.
	// After an error, the batches so far are only a part. No batch is empty.
	Scan(ctx context.Context, scan Scan, each Batch) error
	Close()
}

// Request asks for one subject's records, or for the first hits of a search.
type Request struct {
	Entity *catalog.Entity
	// ID is the key by which this source knows the subject.
	ID secret.Text
	// Search is set in place of ID.
	Search *Search
	// MaxRecords is where a search is cut, and where a subject's records are refused.
	MaxRecords int
	MaxBytes   int64
}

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
}

// Batch takes the next records of a scan, in the source's order. They are valid only until it returns.
type Batch func(records []*jsontree.Node) error

// Result is what a source holds.
type Result struct {
	Records []*jsontree.Node
	// Truncated is set if the source holds more.
	Truncated bool
}

// Result applies MaxRecords. A driver fetches one record more than that,
// which is how a full list is told from a cut one.
func (r Request) Result(records []*jsontree.Node, more bool) (Result, error) {
	switch {
	case len(records) <= r.MaxRecords:
		return Result{records, more}, nil
	case r.Search == nil:
		return Result{}, source.TooManyRecords
	}
	return Result{records[:r.MaxRecords], true}, nil
}

// Invalid returns the reason for a value of this request that the source cannot take.
func (r Request) Invalid() source.Reason {
	if r.Search != nil {
		return source.InvalidFilter
	}
	return source.InvalidID
}

// ReasonOr strips an error to its reason. A library's error can hold a URL or a value.
func ReasonOr(err error, otherwise source.Reason) source.Reason {
	if reason, ok := errors.AsType[source.Reason](err); ok {
		return reason
	}
	return otherwise
}
