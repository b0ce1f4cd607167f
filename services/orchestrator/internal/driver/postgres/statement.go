package postgres

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

var operators = map[catalog.Op]string{
	catalog.Eq: "=", catalog.In: "IN", catalog.Lt: "<", catalog.Lte: "<=", catalog.Gt: ">", catalog.Gte: ">=",
}

// selectionOf returns the catalogue's SELECT for a request.
func selectionOf(req driver.Request) string {
	if req.Search != nil {
		return req.Entity.Search.Query
	}
	return req.Entity.Get
}

// statement wraps a SELECT. Nothing of a caller's is in its text.
func statement(inner string, req driver.Request) (sql string, params [][]byte) {
	where := []string{"true"}
	if req.Search == nil {
		params = append(params, []byte(req.ID.Reveal()))
	} else {
		for _, c := range req.Search.Conditions {
			var holes []string
			for _, value := range c.Reveal() {
				params = append(params, []byte(value))
				holes = append(holes, fmt.Sprint("$", len(params)))
			}
			where = append(where, fmt.Sprintf("%s %s (%s)", column(c.Filter.Param), operators[c.Op], strings.Join(holes, ", ")))
		}
	}
	var order []string
	for _, name := range req.Entity.OrderBy {
		order = append(order, column(name))
	}
	// The record's own text breaks ties, so that pages never overlap. The line
	// break ends a comment at the end of the catalogue's statement.
	return fmt.Sprintf("SELECT pg_catalog.row_to_json(r.*)::text FROM (%s\n) AS r WHERE %s ORDER BY %s LIMIT %d",
		inner, strings.Join(where, " AND "), strings.Join(append(order, "1"), ", "), req.MaxRecords+1), params
}

func column(name string) string { return pgx.Identifier{"r", name}.Sanitize() }
