package table

import (
	"regexp"
	"strings"
)

var (
	// token matches a string, a quoted name, a cast, a word or number, or any other character.
	token = regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|::(?:character varying|text|bpchar|integer|smallint|bigint)(?:\[\])?|[\pL\pN_$.]+|\S`)
	// listOfValues matches the outline of a condition, in which c is the column and v a value.
	listOfValues = regexp.MustCompile(`^(cISNULLOR)?(c=ANYARRAY\[v(,v)*\]|c=v(ORc=v)*)(ORcISNULL)?$`)
	digits       = regexp.MustCompile(`^\d+$`)
)

// allowedBy returns the values that a CHECK allows in a column, or nil if it does anything but list
// them. It takes the condition as pg_get_expr writes it, in which IN has become = ANY (ARRAY[…]).
func allowedBy(condition, column string) []string {
	quotedColumn := `"` + strings.ReplaceAll(column, `"`, `""`) + `"`
	var outline strings.Builder
	var values []string
	for _, t := range token.FindAllString(condition, -1) {
		switch {
		case t == "(", t == ")", strings.HasPrefix(t, "::"):
		case len(t) > 1 && t[0] == '\'':
			values = append(values, strings.ReplaceAll(t[1:len(t)-1], "''", "'"))
			outline.WriteString("v")
		case digits.MatchString(t):
			values = append(values, t)
			outline.WriteString("v")
		case t == column, t == quotedColumn, t == "VALUE": // a domain's CHECK says VALUE
			outline.WriteString("c")
		case t == strings.ToUpper(t):
			outline.WriteString(t)
		default:
			return nil
		}
	}
	if !listOfValues.MatchString(outline.String()) {
		return nil
	}
	return values
}
