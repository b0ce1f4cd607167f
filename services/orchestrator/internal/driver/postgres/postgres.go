// Package postgres fetches rows as JSON records. Statements come from the
// catalogue, values travel only as parameters, and every transaction is read-only.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// messageSlack is room in the protocol's messages for what is not a record.
const messageSlack = 64 << 10

// Driver is one database.
type Driver struct{ pool *pgxpool.Pool }

// Close implements driver.Driver.
func (c *Driver) Close() {
	if c.pool != nil {
		c.pool.Close()
	}
}

// Fetch implements driver.Driver.
func (c *Driver) Fetch(ctx context.Context, req driver.Request) (driver.Result, error) {
	rows, err := c.query(ctx, req)
	if err != nil {
		return driver.Result{}, reasonFor(err, req)
	}
	documents, err := records.Parse(rows)
	if err != nil {
		return driver.Result{}, err
	}
	records := make([]*jsontree.Node, len(documents))
	for i := range documents {
		records[i] = &documents[i]
	}
	return req.Result(records, false)
}

// query returns the rows as JSON, each starting on a line of its own.
func (c *Driver) query(ctx context.Context, req driver.Request) ([]byte, error) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return nil, source.Internal
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	// The server's own timeout holds even if this process can no longer cancel.
	begin := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL statement_timeout = %d", max(time.Until(deadline).Milliseconds(), 0)+1)
	tx, err := c.pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback(ctx) }() // the pool discards a connection on which this fails
	conn := tx.Conn().PgConn()
	conn.Frontend().SetMaxBodyLen(int(req.MaxBytes) + messageSlack)

	selection, err := withMoneyAsNumbers(ctx, conn, selectionOf(req), req.Entity)
	if err != nil {
		return nil, err
	}
	// Parameters go as text of no type, and the server reads each as its column's.
	sql, params := statement(selection, req)
	result := conn.ExecParams(ctx, sql, params, nil, nil, nil)
	var rows []byte
	for result.NextRow() {
		if rows = append(append(rows, result.Values()[0]...), '\n'); int64(len(rows)) > req.MaxBytes {
			abandon()
			_, _ = result.Close() // it reports the cancellation
			return nil, source.ResponseTooLarge
		}
	}
	_, err = result.Close()
	return rows, err
}

// reasonFor reads only an error's SQLSTATE: its text quotes values.
func reasonFor(err error, req driver.Request) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return source.ResponseTooLarge
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return driver.ReasonOr(err, source.Unreachable)
	}
	switch code := failure.Code; {
	case code == "57014": // query_canceled
		return context.DeadlineExceeded
	case strings.HasPrefix(code, "22"): // a value that its column's type cannot hold
		return req.Invalid()
	case strings.HasPrefix(code, "28"), code == "42501":
		return source.Unauthorized
	case strings.HasPrefix(code, "42"), code == "3D000", code == "3F000": // no such table, column, operator, database or schema
		return source.SchemaMismatch
	case code == "25006", code == "0A000": // the statement tried to write
		return source.Rejected
	}
	return source.UpstreamError
}

// Scan implements driver.Driver.
func (c *Driver) Scan(ctx context.Context, scan driver.Scan, each driver.Batch) error {
	return scan.InOneFetch(ctx, c, each)
}
