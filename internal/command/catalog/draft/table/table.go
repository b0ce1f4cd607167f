// Package table learns the shape of a PostgreSQL table's rows from the system
// catalogues. It reads no row, and its errors never repeat the connection string.
package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
)

const patience = 20 * time.Second

// Table is a table or view.
type Table struct {
	Schema, Name string
	Records      *shape.Records
}

// findTable takes the name as SQL would, or else exactly as it is spelt.
const findTable = `
SELECT c.oid, n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND (
  n.nspname || '.' || c.relname IN ($1, lower($1)) OR c.relname IN ($1, lower($1)) AND pg_catalog.pg_table_is_visible(c.oid))
ORDER BY $1 IN (c.relname::text, n.nspname || '.' || c.relname) DESC LIMIT 1`

// listColumns looks through domains and arrays to the type of the values.
const listColumns = `
WITH RECURSIVE unwrapped(attnum, oid, repeated, depth) AS (
  SELECT attnum, atttypid, false, 0 FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT u.attnum, CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END, u.repeated OR t.typcategory = 'A', u.depth + 1
  FROM unwrapped u JOIN pg_catalog.pg_type t ON t.oid = u.oid WHERE t.typtype = 'd' OR t.typcategory = 'A')
SELECT DISTINCT ON (a.attnum) a.attname, t.typname, t.typcategory::text, u.repeated,
  pg_catalog.has_column_privilege(a.attrelid, a.attnum, 'SELECT'),
  coalesce(pg_catalog.col_description(a.attrelid, a.attnum), ''),
  ARRAY(SELECT enumlabel::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid),
  EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = a.attrelid AND contype = 'p' AND conkey = ARRAY[a.attnum]),
  coalesce((SELECT r.relname::text FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class r ON r.oid = k.confrelid
    WHERE k.conrelid = a.attrelid AND k.contype = 'f' AND k.conkey = ARRAY[a.attnum] ORDER BY k.conparentid, k.conname LIMIT 1), ''),
  EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = a.attrelid AND indkey[0] = a.attnum AND indisvalid AND indpred IS NULL),
  ARRAY(SELECT pg_catalog.pg_get_expr(conbin, conrelid) FROM pg_catalog.pg_constraint WHERE contype = 'c' AND convalidated AND (
    conrelid = a.attrelid AND conkey = ARRAY[a.attnum] OR contypid IN (SELECT oid FROM unwrapped WHERE attnum = a.attnum)) ORDER BY conname),
  a.atttypmod - 4
FROM unwrapped u JOIN pg_catalog.pg_attribute a ON a.attrelid = $1 AND a.attnum = u.attnum JOIN pg_catalog.pg_type t ON t.oid = u.oid
ORDER BY a.attnum, u.depth DESC`

type column struct {
	Name, Type, Category string
	Repeated, Readable   bool
	Comment              string
	Labels               []string
	Primary              bool
	References           string
	Indexed              bool
	// Checks are the conditions on this column alone, and on its domains.
	Checks []string
	// Width is the length to which a char(n) is padded.
	Width int
}

// listed returns the values of the column's enum type, or those that a CHECK allows.
func (c column) listed() []string {
	isPadded := func(value string) bool { return c.Type == "bpchar" && utf8.RuneCountInString(value) != c.Width }
	for _, check := range c.Checks {
		values := allowedBy(check, c.Name)
		if values != nil && !slices.ContainsFunc(values, isPadded) {
			return values
		}
	}
	return c.Labels
}

// Read describes the table of that name, which may start with its schema.
func Read(ctx context.Context, dsn secret.Text, name string) (*Table, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The connector's pool options are no business of the server's.
	config, err := pgx.ParseConfig(dsn.Reveal())
	if err != nil {
		return nil, errors.New("the connection string must be a URL such as postgres://user@host/database, whose options are valid and whose files exist")
	}
	for option := range config.RuntimeParams {
		if strings.HasPrefix(option, "pool_") {
			delete(config.RuntimeParams, option)
		}
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, explain(err)
	}
	defer conn.Close(ctx)

	t, oid := &Table{}, uint32(0)
	err = conn.QueryRow(ctx, findTable, strings.ReplaceAll(name, `"`, "")).Scan(&oid, &t.Schema, &t.Name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, errors.New("the database has no such table or view; write it as SCHEMA.TABLE if it is not on the search path")
	} else if err != nil {
		return nil, explain(err)
	}
	rows, _ := conn.Query(ctx, listColumns, oid) // collecting reports the error
	columns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[column])
	if err != nil {
		return nil, explain(err)
	}
	t.Records = &shape.Records{Root: &shape.Field{Form: shape.Object, Title: t.Name}}
	root := t.Records.Root
	for _, c := range columns {
		if c.Readable {
			root.Fields = append(root.Fields, c.field())
		}
	}
	if len(root.Fields) == 0 {
		return nil, errors.New("this user may select no column of that table; grant SELECT on it")
	} else if len(root.Fields) < len(columns) {
		t.Records.Remarks = []string{"Columns that this user may not select are left out."}
	}
	return t, nil
}

// field describes a column as row_to_json writes it.
func (c column) field() *shape.Field {
	listed := c.listed()
	f := &shape.Field{
		Name: c.Name, Form: shape.String, Repeated: c.Repeated, Description: c.Comment, Comment: c.Comment,
		Enumerated: len(listed) > 0, Listed: listed, Primary: c.Primary, References: c.References, Indexed: c.Indexed,
		Declared: map[string]shape.Mark{
			"uuid": shape.UUID, "bytea": shape.Binary, "xml": shape.Markup, "money": shape.Amount, "macaddr": shape.IP, "inet": shape.IP, "cidr": shape.IP,
			"date": shape.Date, "timestamp": shape.Date, "timestamptz": shape.Date,
		}[c.Type],
	}
	switch {
	case c.Category == "N":
		f.Form = shape.Number
	case c.Category == "B":
		f.Form = shape.Bool
	case c.Category == "C", c.Type == "json", c.Type == "jsonb", c.Type == "hstore", c.Type == "geometry":
		f.Opaque = "its type can hold any keys; list them under fields if agents need them"
	case c.Type == "tsvector":
		f.Opaque = "it is a search index, which repeats the words of other columns"
	}
	var tally shape.Tally
	for _, label := range slices.Concat(c.Labels, listed) {
		tally.Add(label)
	}
	f.Values = tally.Values
	return f
}

// Select returns the statement that fetches the rows whose key is $1.
func (t *Table) Select(key string) string {
	return fmt.Sprintf("%s WHERE %s = $1", t.SelectAll(), pgx.Identifier{key}.Sanitize())
}

// SelectAll returns the statement that fetches every row. It names its
// columns, so that one added later is not fetched unclassified.
func (t *Table) SelectAll() string {
	var columns []string
	for _, f := range t.Records.Root.Fields {
		columns = append(columns, pgx.Identifier{f.Name}.Sanitize())
	}
	return fmt.Sprintf("SELECT %s FROM %s", strings.Join(columns, ", "), pgx.Identifier{t.Schema, t.Name}.Sanitize())
}

// explain reads only an error's SQLSTATE: its text names the user, the host and the database.
func explain(err error) error {
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the database did not answer within %s", patience)
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted")
	case !fromServer:
		return errors.New("the database could not be reached; check the host, the port and sslmode in the connection string")
	case strings.HasPrefix(failure.Code, "28"):
		return errors.New("the database refused the user or the password")
	case failure.Code == "3D000":
		return errors.New("the server has no database of that name")
	}
	return fmt.Errorf("the database failed with SQLSTATE %s", failure.Code)
}
