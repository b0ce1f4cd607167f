// Package readable tests whether a field that a caller can read meets a filter of a search.
package readable

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// Condition is a condition on a field that the caller can read, and so with any values.
//
// A source may match those values against more than that field, such as a record's raw
// text. A record therefore counts as a hit only if the field itself meets the condition.
// Sources differ in how they compare, so any honest comparison will do: each of them
// depends only on what the caller is shown.
type Condition struct {
	Entity *catalog.Entity
	Filter *catalog.Filter
	Op     catalog.Op
	Values []string
}

// IsMetBy reports whether any value of the record's field meets the condition.
func (c Condition) IsMetBy(record *jsontree.Node) bool {
	for rule, held := range c.Entity.Root.Values(record, c.Filter.Field) {
		isShown := rule == c.Filter.Rule && held.IsScalar() && !held.IsAbsent()
		if isShown && c.isMetByValue(held.Text) {
			return true
		}
	}
	return false
}

func (c Condition) isMetByValue(held string) bool {
	dateOrder := dates.OrderOf(c.Entity.Source.DateOrder)
	isEquality := c.Op == catalog.Eq || c.Op == catalog.In
	for _, wanted := range c.Values {
		if slices.ContainsFunc(comparisons(held, wanted, dateOrder), c.Op.Allows) {
			return true
		}
		if isEquality && isSameCode(held, wanted) {
			return true
		}
	}
	return false
}
