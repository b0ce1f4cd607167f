package tools

import (
	"strconv"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// The limits that the schema of a search states.
const (
	maxFilters = 8
	maxValues  = 50
	maxField   = 256
	maxHits    = 200
)

var searchParameters = parameters{
	{"entityType", true, readType},
	{"cursor", false, readCursor},
	{"limit", false, func(n *jsontree.Node, a *privacyv1.Arguments) bool {
		a.Limit, _ = strconv.ParseInt(n.Scalar(), 10, 64) // not a whole number: 0
		return n.Kind == jsontree.Number && a.GetLimit() >= 1 && a.GetLimit() <= maxHits
	}},
	{"filters", true, func(n *jsontree.Node, a *privacyv1.Arguments) bool {
		valid := n.Kind == jsontree.Array && len(n.Children) <= maxFilters
		for i := 0; valid && i < len(n.Children); i++ {
			a.Filters = append(a.Filters, &privacyv1.Filter{})
			valid = readFilter(&n.Children[i], a.GetFilters()[i])
		}
		return valid
	}},
}

// readFilter takes scalars only, so that no part of a source's query language
// can arrive as an object.
func readFilter(n *jsontree.Node, f *privacyv1.Filter) bool {
	field, op, value := n.Member("field"), n.Member("op"), n.Member("value")
	if len(n.Children) != 3 || field == nil || op == nil || value == nil || !text(field, maxField, &f.Field) || !text(op, maxName, &f.Op) {
		return false
	}
	values := []jsontree.Node{*value}
	if value.Kind == jsontree.Array && f.GetOp() == "in" {
		values = value.Children
	}
	f.Values = make([]string, len(values))
	for i, v := range values {
		if !v.IsScalar() || v.IsAbsent() || !text(&jsontree.Node{Kind: jsontree.String, Text: v.Scalar()}, maxHandle, &f.Values[i]) {
			return false
		}
	}
	return len(values) > 0 && len(values) <= maxValues
}
