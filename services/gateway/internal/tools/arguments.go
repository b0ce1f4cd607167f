package tools

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

// The limits that the input schemas state.
const (
	maxName    = 64
	maxHandle  = 1024
	maxSources = 1000
	maxHits    = 200
)

// reader checks the shape of one argument, and stores it. Its error is a refusal.
type reader func(value *jsontree.Node, into *privacyv1.Arguments) error

// readers has every argument of every tool. An argument means the same in each tool that takes it.
var readers = map[string]reader{
	"entityType": readEntityType,
	"subjectId":  readSubjectID,
	"sources":    readSources,
	"cursor":     readCursor,
	"filters":    readFilters,
	"limit":      readLimit,
}

func readEntityType(value *jsontree.Node, into *privacyv1.Arguments) error {
	if !isString(value, maxName) {
		return refusal.WrongShape.In("entityType", stringOf(maxName))
	}
	into.EntityType = value.Text
	return nil
}

func readSubjectID(value *jsontree.Node, into *privacyv1.Arguments) error {
	if !isString(value, maxHandle) {
		return refusal.WrongShape.In("subjectId", stringOf(maxHandle))
	}
	into.SubjectId = value.Text
	return nil
}

func readCursor(value *jsontree.Node, into *privacyv1.Arguments) error {
	if !isString(value, maxHandle) {
		return refusal.WrongShape.In("cursor", stringOf(maxHandle))
	}
	into.Cursor = value.Text
	return nil
}

func readSources(value *jsontree.Node, into *privacyv1.Arguments) error {
	if !isList(value, maxSources) {
		return refusal.WrongShape.In("sources", fmt.Sprintf("a list of at most %d names", maxSources))
	}
	for _, name := range value.Children {
		if !isString(&name, maxName) {
			return refusal.WrongShape.In("sources", "a list in which each name is "+stringOf(maxName))
		}
		into.Sources = append(into.Sources, name.Text)
	}
	return nil
}

func readLimit(value *jsontree.Node, into *privacyv1.Arguments) error {
	wholeNumber := fmt.Sprintf("a whole number from 1 to %d", maxHits)
	if value.Kind != jsontree.Number {
		return refusal.WrongShape.In("limit", wholeNumber)
	}
	limit, err := strconv.ParseInt(value.Scalar(), 10, 64)
	if err != nil || limit < 1 || limit > maxHits {
		return refusal.WrongShape.In("limit", wholeNumber)
	}
	into.Limit = limit
	return nil
}

func isList(value *jsontree.Node, maxItems int) bool {
	return value.Kind == jsontree.Array && len(value.Children) <= maxItems
}

func isString(value *jsontree.Node, maxBytes int) bool {
	return value.Kind == jsontree.String && isPlainText(value.Text, maxBytes)
}

// stringOf tells a caller what isString accepts.
func stringOf(maxBytes int) string {
	return fmt.Sprintf("a string of at most %d bytes with no control character", maxBytes)
}

func isPlainText(text string, maxBytes int) bool {
	return len(text) <= maxBytes && !strings.ContainsFunc(text, unicode.IsControl)
}
