package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

var operators = map[catalog.Op]string{
	catalog.Eq: "=", catalog.In: "IN", catalog.Lt: "<", catalog.Lte: "<=", catalog.Gt: ">", catalog.Gte: ">=",
}

// boundCasts has the type as which a time in UTC is compared with each type of column. A timestamp
// ignores the time's Z, so it is taken to hold UTC. A date would also drop the time of day.
var boundCasts = map[uint32]string{
	pgtype.DateOID:        "::pg_catalog.timestamp",
	pgtype.TimestampOID:   "::pg_catalog.timestamp",
	pgtype.TimestamptzOID: "::pg_catalog.timestamptz",
}

// statement gives each row of a request as JSON. Nothing of a caller's is in its text.
type statement struct {
	sql    string
	params [][]byte
}

func newStatement(from selection, req driver.Request) *statement {
	s := &statement{}
	where := []string{"true"}
	if req.Search == nil {
		s.bind(req.ID.Reveal()) // the catalogue's own $1
	} else {
		for _, c := range req.Search.Conditions {
			where = append(where, s.tests(from, req, c)...)
		}
	}
	matching := from.table() + " WHERE " + strings.Join(where, " AND ")

	if req.IsScan {
		needed := strings.Join(columns(req.Needed(from.columns)), ", ")
		s.sql = fmt.Sprintf("SELECT pg_catalog.row_to_json(k.*)::text FROM (SELECT %s FROM %s) AS k", needed, matching)
	} else {
		// The record's own text breaks ties, so that pages never overlap.
		order := strings.Join(append(columns(req.Entity.OrderBy), "1"), ", ")
		s.sql = fmt.Sprintf("SELECT pg_catalog.row_to_json(r.*)::text FROM %s ORDER BY %s", matching, order)
	}
	s.sql += fmt.Sprintf(" LIMIT %d", req.MaxRecords+1)
	return s
}

// run sends the statement after a prefix. Parameters go as text of no type, and
// the server reads each as its column's.
func (s *statement) run(ctx context.Context, conn *pgconn.PgConn, prefix string) *pgconn.ResultReader {
	return conn.ExecParams(ctx, prefix+s.sql, s.params, nil, nil, nil)
}

// bind adds a parameter, and returns its placeholder.
func (s *statement) bind(value string) string {
	s.params = append(s.params, []byte(value))
	return fmt.Sprint("$", len(s.params))
}

// tests returns the expressions that all hold where a condition does.
func (s *statement) tests(from selection, req driver.Request, c driver.Condition) []string {
	name := column(c.Filter.Param)
	if c.Op == catalog.Contains {
		return s.wordTests(from, name, c.Values[0].Reveal())
	}
	bound, isBound := req.BoundOf(c)
	cast, holdsTimes := boundCasts[from.types[c.Filter.Param]]
	if isBound && holdsTimes {
		return []string{fmt.Sprintf("%s %s %s%s", name, operators[bound.Op], s.bind(bound.At), cast)}
	}
	var holes []string
	for _, value := range c.Reveal() {
		holes = append(holes, s.bind(value))
	}
	return []string{fmt.Sprintf("%s %s (%s)", name, operators[c.Op], strings.Join(holes, ", "))}
}

// wordTests seeks each word of a term by itself, because privacy takes them in any order.
func (s *statement) wordTests(from selection, name, term string) []string {
	var tests []string
	for word := range strings.FieldsFuncSeq(term, func(r rune) bool { return !fold.IsWordRune(r) }) {
		tests = append(tests, fmt.Sprintf("pg_catalog.strpos(%s, %s) > 0", folded(from, name), folded(from, s.bind(word))))
	}
	return tests
}

// folded returns an expression as text in lower case and without accents, as privacy
// compares words. The server can part accents from their letters only in UTF-8.
func folded(from selection, expression string) string {
	text := expression + "::pg_catalog.text"
	if from.isUTF8 {
		text = fmt.Sprintf(`pg_catalog.regexp_replace(normalize(%s, NFKD), E'[\u0300-\u036f]', '', 'g')`, text)
	}
	return "pg_catalog.lower(" + text + ")"
}

func column(name string) string { return pgx.Identifier{"r", name}.Sanitize() }

func columns(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = column(name)
	}
	return quoted
}
