package tools

import (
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
		return refusal.InvalidArgument
	}
	for _, element := range value.Children {
		filter, err := readFilter(&element)
		if err != nil {
			return err
		}
		into.Filters = append(into.Filters, filter)
	}
	return nil
}

func readFilter(object *jsontree.Node) (*privacyv1.Filter, error) {
	field := object.Member("field")
	op := object.Member("op")
	value := object.Member("value")
	hasExactlyThose := field != nil && op != nil && value != nil && len(object.Children) == 3
	if !hasExactlyThose {
		return nil, refusal.InvalidArgument
	}
	if !isString(field, maxField) || !isString(op, maxName) {
		return nil, refusal.InvalidArgument
	}
	values, err := readOperands(catalog.Op(op.Text), value)
	if err != nil {
		return nil, err
	}
	return &privacyv1.Filter{Field: field.Text, Op: op.Text, Values: values}, nil
}

// readOperands takes scalars only, so that no part of a source's query language
// can arrive as an object.
func readOperands(op catalog.Op, value *jsontree.Node) ([]string, error) {
	operands := []jsontree.Node{*value}
	if op == catalog.In && value.Kind == jsontree.Array {
		operands = value.Children
	}
	if len(operands) == 0 || len(operands) > maxValues {
		return nil, refusal.InvalidArgument
	}
	var values []string
	for _, operand := range operands {
		if !operand.IsScalar() || operand.IsAbsent() {
			return nil, refusal.InvalidArgument
		}
		text := operand.Scalar()
		if !isPlainText(text, maxHandle) {
			return nil, refusal.InvalidArgument
		}
		values = append(values, text)
	}
	return values, nil
}
