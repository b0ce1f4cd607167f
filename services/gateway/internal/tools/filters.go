package tools

import (
	"fmt"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

// The limits that the schema of a filter states.
const (
	maxFilters = 8
	maxValues  = 50
	maxField   = 256
)

func readFilters(value *jsontree.Node, into *privacyv1.Arguments) error {
	if !isList(value, maxFilters) {
		return refusal.WrongShape.In("filters", fmt.Sprintf("a list of 1 to %d filters", maxFilters))
	}
	for position, element := range value.Children {
		filter, err := readFilter(position, &element)
		if err != nil {
			return err
		}
		into.Filters = append(into.Filters, filter)
	}
	return nil
}

func readFilter(position int, object *jsontree.Node) (*privacyv1.Filter, error) {
	field := object.Member("field")
	op := object.Member("op")
	value := object.Member("value")
	hasExactlyThose := field != nil && op != nil && value != nil && len(object.Children) == 3
	if !hasExactlyThose {
		return nil, refusal.WrongShape.In(refusal.InFilter(position, ""), "an object with exactly the members field, op and value")
	}
	if !isString(field, maxField) {
		return nil, refusal.WrongShape.In(refusal.InFilter(position, "field"), stringOf(maxField))
	}
	if !isString(op, maxName) {
		return nil, refusal.WrongShape.In(refusal.InFilter(position, "op"), stringOf(maxName))
	}
	values, err := readOperands(refusal.InFilter(position, "value"), catalog.Op(op.Text), value)
	if err != nil {
		return nil, err
	}
	return &privacyv1.Filter{Field: field.Text, Op: op.Text, Values: values}, nil
}

// readOperands takes scalars only, so that no part of a source's query language
// can arrive as an object.
func readOperands(argument string, op catalog.Op, value *jsontree.Node) ([]string, error) {
	operands := []jsontree.Node{*value}
	if op == catalog.In && value.Kind == jsontree.Array {
		operands = value.Children
	}
	if len(operands) == 0 || len(operands) > maxValues {
		return nil, refusal.WrongShape.In(argument, fmt.Sprintf("a list of 1 to %d values", maxValues))
	}
	var values []string
	for _, operand := range operands {
		if !operand.IsScalar() || operand.IsAbsent() {
			return nil, refusal.WrongShape.In(argument, "a string that is not blank", "a number", "a boolean", "a list of those under the operator in")
		}
		text := operand.Scalar()
		if !isPlainText(text, maxHandle) {
			return nil, refusal.WrongShape.In(argument, stringOf(maxHandle))
		}
		values = append(values, text)
	}
	return values, nil
}
