package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// moneyCasts is keyed by the fixed OIDs of money and money[]. The server describes
// a domain by the OID of its base type.
var moneyCasts = map[uint32]string{790: "::pg_catalog.numeric", 791: "::pg_catalog.numeric[]"}

// withMoneyAsNumbers returns a SELECT with the columns of the given one, in which
// money is numeric. The server writes and reads money as lc_monetary says, such as
// "1.234,50 €". Setting that to C would not do, because it also decides how many of
// the stored digits are decimals.
func withMoneyAsNumbers(ctx context.Context, conn *pgconn.PgConn, selection string, entity *catalog.Entity) (string, error) {
	from := fmt.Sprintf(" FROM (%s\n) AS r", selection)
	described, err := conn.Prepare(ctx, "", "SELECT *"+from, nil)
	if err != nil {
		return "", err
	}
	hasMoney := false
	columns := make([]string, len(described.Fields))
	for i, field := range described.Fields {
		cast := moneyCasts[field.DataTypeOID]
		if cast != "" && isKeyedOnText(entity, field.Name) {
			cast = ""
		}
		hasMoney = hasMoney || cast != ""
		columns[i] = column(field.Name) + cast + " AS " + pgx.Identifier{field.Name}.Sanitize()
	}
	if !hasMoney {
		return selection, nil
	}
	return "SELECT " + strings.Join(columns, ", ") + from, nil
}

// isKeyedOnText reports whether the catalogue makes a pseudonym, a token or a hash of a
// column. Those are computed from the server's text, and must never change.
func isKeyedOnText(entity *catalog.Entity, name string) bool {
	for _, rule := range entity.Root.Lookup([]string{name}) {
		action := rule.Action
		for _, class := range rule.Classes {
			action = max(action, catalog.DefaultAction(class, rule))
		}
		if rule.Identifies() || action == catalog.Tokenize || action == catalog.Hash {
			return true
		}
	}
	return false
}
