package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// selection is the catalogue's SELECT, with what the server says about it.
type selection struct {
	sql     string
	columns []string
	// types has each column's OID. The server describes a domain by that of its base type.
	types map[string]uint32
	// isUTF8 is set if the database stores its text so.
	isUTF8 bool
}

// describe asks the server for the columns of a request's SELECT, and runs nothing.
func describe(ctx context.Context, conn *pgconn.PgConn, req driver.Request) (selection, error) {
	s := selection{sql: req.Entity.Get, types: map[string]uint32{}, isUTF8: conn.ParameterStatus("server_encoding") == "UTF8"}
	if req.Search != nil {
		s.sql = req.Entity.Search.Query
	}
	described, err := conn.Prepare(ctx, "", "SELECT * FROM "+s.table(), nil)
	if err != nil {
		return selection{}, err
	}
	for _, field := range described.Fields {
		s.columns = append(s.columns, field.Name)
		s.types[field.Name] = field.DataTypeOID
	}
	s.sql = withMoneyAsNumbers(s, req.Entity)
	return s, nil
}

// table returns the selection as the table r. The line break ends a comment at the end of it.
func (s selection) table() string { return fmt.Sprintf("(%s\n) AS r", s.sql) }
