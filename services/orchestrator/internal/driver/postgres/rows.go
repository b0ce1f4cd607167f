package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// rowReader turns rows of JSON into records, within a request's limit on bytes.
type rowReader struct {
	req   driver.Request
	keep  driver.Keep
	meter driver.Meter
	// lacksMemory is set once the meter has refused a row. Later rows are only charged.
	lacksMemory bool
	// abandon cancels the running statement.
	abandon context.CancelFunc
	// pending holds the rows that are not parsed yet, each starting on a line of its own.
	pending   []byte
	bytesRead int64
}

// read takes all the rows of a result, and returns their number.
func (r *rowReader) read(result *pgconn.ResultReader) (count int, err error) {
	for result.NextRow() {
		count++
		if err := r.add(result.Values()[0]); err != nil {
			r.abandon()
			_, _ = result.Close() // it reports the cancellation
			return 0, err
		}
	}
	_, err = result.Close()
	return count, err
}

func (r *rowReader) add(row []byte) error {
	r.bytesRead += int64(len(row)) + 1
	if r.bytesRead > r.req.MaxBytes {
		return source.ResponseTooLarge
	}
	if !r.meter.Charge(jsontree.Footprint(row)) {
		r.lacksMemory = true
		return nil
	}
	r.pending = append(r.pending, row...)
	r.pending = append(r.pending, '\n')
	// A fetch keeps all its rows, so they are parsed together, under one limit on their values.
	if r.req.IsScan && len(r.pending) >= driver.BatchBytes {
		return r.flush()
	}
	return nil
}

// flush hands on the pending rows.
func (r *rowReader) flush() error {
	if r.lacksMemory {
		return driver.ErrNoMemory
	}
	r.meter.NextPiece()
	documents, err := records.Parse(r.pending)
	if err != nil {
		return err
	}
	r.pending = r.pending[:0] // parsing has copied it
	for i := range documents {
		if err := r.keep(&documents[i]); err != nil {
			return err
		}
	}
	return nil
}
