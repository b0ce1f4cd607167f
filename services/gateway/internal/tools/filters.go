package tools

import (
	"fmt"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

func readFilters(value *jsontree.Node, into *privacyv1.Arguments) (err error) {
	into.Filters, err = readObjects("filters", value, maxFilters, readFilter)
	return err
}

func readHaving(value *jsontree.Node, into *privacyv1.Arguments) (err error) {
	into.Having, err = readObjects("having", value, maxFilters, readFilter)
	return err
}

// readFilter leaves it to privacy to refuse an operator, since only privacy knows which ones the field takes.
func readFilter(argument string, object *jsontree.Node) (*privacyv1.Filter, error) {
	field := object.Member("field")
	op := object.Member("op")
	value := object.Member("value")
	hasExactlyThose := field != nil && op != nil && value != nil && len(object.Children) == 3
	if !hasExactlyThose {
		return nil, refusal.WrongShape.In(argument, "an object with exactly the members field, op and value")
	}
	if !isString(field, maxField) {
		return nil, refusal.WrongShape.In(argument+".field", stringOf(maxField))
	}
	if !isString(op, maxName) {
		return nil, refusal.WrongShape.In(argument+".op", stringOf(maxName))
	}
	values, err := readValue(argument+".value", catalog.Op(op.Text), value)
	if err != nil {
		return nil, err
	}
	return &privacyv1.Filter{Field: field.Text, Op: op.Text, Values: values}, nil
}

// readValue returns a filter's operands. Models write one meaning in several ways, and
// each way gives the same operands, so that an approval or a cursor holds for all of them.
func readValue(argument string, op catalog.Op, value *jsontree.Node) ([]string, error) {
	switch op {
	case catalog.In, catalog.NotIn, catalog.SameAs:
		return readOperands(argument, asList(value))
	case catalog.Contains:
		return readWords(argument, value)
	case catalog.Exists:
		return readTruth(argument, value)
	default:
		return readOperands(argument, []jsontree.Node{*value})
	}
}

// asList takes a single value as a list of one.
func asList(value *jsontree.Node) []jsontree.Node {
	if value.Kind == jsontree.Array {
		return value.Children
	}
	return []jsontree.Node{*value}
}

// readWords joins a list of words into one text.
func readWords(argument string, value *jsontree.Node) ([]string, error) {
	words, err := readOperands(argument, asList(value))
	if err != nil {
		return nil, err
	}
	text := strings.Join(words, " ")
	if len(text) > maxHandle {
		return nil, refusal.WrongShape.In(argument, stringOf(maxHandle))
	}
	return []string{text}, nil
}

// readTruth takes a boolean, or a string that spells one.
func readTruth(argument string, value *jsontree.Node) ([]string, error) {
	truth := strings.ToLower(value.Text)
	if truth != "true" && truth != "false" {
		return nil, refusal.NotABoolean.In(argument)
	}
	return []string{truth}, nil
}

// readOperands takes scalars only, so that no part of a source's query language
// can arrive as an object.
func readOperands(argument string, operands []jsontree.Node) ([]string, error) {
	if len(operands) == 0 || len(operands) > maxValues {
		return nil, refusal.WrongShape.In(argument, fmt.Sprintf("a list of 1 to %d values", maxValues))
	}
	var values []string
	for _, operand := range operands {
		if !operand.IsScalar() || operand.IsAbsent() {
			return nil, refusal.WrongShape.In(argument, "a string that is not blank", "a number", "a boolean", "a list of those under the operator in, not_in or same_as")
		}
		text := operand.Scalar()
		if !isPlainText(text, maxHandle) {
			return nil, refusal.WrongShape.In(argument, stringOf(maxHandle))
		}
		values = append(values, text)
	}
	return values, nil
}
