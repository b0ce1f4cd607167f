package tools

import (
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

func readOrderBy(value *jsontree.Node, into *privacyv1.Arguments) (err error) {
	into.OrderBy, err = readObjects("orderBy", value, maxOrders, readOrder)
	return err
}

// readOrder refuses an unknown member, since a misspelled direction would otherwise reverse the order unnoticed.
func readOrder(argument string, object *jsontree.Node) (*privacyv1.Order, error) {
	isUnknown := func(member jsontree.Node) bool { return member.Key != "field" && member.Key != "direction" }
	field := object.Member("field")
	if field == nil || slices.ContainsFunc(object.Children, isUnknown) {
		return nil, refusal.WrongShape.In(argument, "an object with the member field, and no other but direction")
	}
	if !isString(field, maxField) {
		return nil, refusal.WrongShape.In(argument+".field", stringOf(maxField))
	}

	direction := object.Member("direction")
	switch {
	case direction == nil, direction.IsAbsent(), strings.EqualFold(direction.Text, "asc"):
		return &privacyv1.Order{Field: field.Text}, nil
	case strings.EqualFold(direction.Text, "desc"):
		return &privacyv1.Order{Field: field.Text, Descending: true}, nil
	default:
		return nil, refusal.WrongShape.In(argument+".direction", "asc", "desc")
	}
}
