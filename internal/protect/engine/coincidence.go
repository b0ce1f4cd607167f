package engine

import (
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/leakcheck"
)

// maxShortList is the most elements that a list can have and be part of its record. In a
// longer list, chance has as much room as among records, so each element counts as one.
const maxShortList = 8

// excuseCoincidences lets through the hits in a reply's safe fields, if chance explains
// them all. If not, it excuses none, and returns a field that leaks. It reads all that
// was fetched, so every page of an answer gets the same verdict.
func excuseCoincidences(checker *leakcheck.Checker, r *reply) (leaking *field) {
	suspects := map[string]bool{}
	fields, columns := safeColumns(r)
	for _, f := range fields {
		texts, ok := checker.Coincidences(columns[f])
		if !ok {
			return f
		}
		for _, text := range texts {
			suspects[text] = true
		}
	}

	// A record has few values of its own, so to hold one of those is no coincidence.
	asked := &ownValues{checker: newAskedChecker(r)}
	for i := range r.records {
		root := &r.records[i].root
		if f := fieldWithOwnValue(root, &ownValues{root: root, outer: asked}, suspects); f != nil {
			return f
		}
	}

	for text := range suspects {
		checker.Excuse(text)
	}
	return nil
}

// safeColumns returns a reply's safe fields in the order that they came, and the values of each.
func safeColumns(r *reply) ([]*field, map[*field][]string) {
	var fields []*field
	columns := map[*field][]string{}
	for _, v := range r.scalars {
		if v.treatment != passedAsSafe || !isChecked(r, v.field) {
			continue
		}
		if columns[v.field] == nil {
			fields = append(fields, v.field)
		}
		columns[v.field] = append(columns[v.field], v.raw.Text)
	}
	return fields, columns
}

// isChecked reports whether checkRecords reads a field. A read checks all that it fetched, and a search what it shows.
func isChecked(r *reply, f *field) bool { return r.about != nil || f.isAsked }

// newAskedChecker seeks the ids of the subject that a source was asked about, which all its records share.
func newAskedChecker(r *reply) *leakcheck.Checker {
	checker := leakcheck.New(0)
	if r.about != nil {
		checker.SeekID(r.about.ID)
	}
	for _, key := range r.fetched.ResolvedKeys {
		checker.SeekID(key)
	}
	return checker
}

// fieldWithOwnValue returns a safe field, at or below v, in which a suspect holds a value of its own record.
func fieldWithOwnValue(v *value, own *ownValues, suspects map[string]bool) *field {
	isSuspect := v.treatment == passedAsSafe && suspects[v.raw.Text]
	if isSuspect && own.areIn(v.raw.Text) {
		return v.field
	}
	for i := range v.children {
		child := &v.children[i]
		ownOfChild := own
		if isLongList(v) {
			ownOfChild = &ownValues{root: child, outer: own}
		}
		if f := fieldWithOwnValue(child, ownOfChild, suspects); f != nil {
			return f
		}
	}
	return nil
}

func isLongList(v *value) bool {
	hasDataKeys := v.field != nil && v.field.Kind == catalog.KindValues
	isList := v.raw.Kind == jsontree.Array || hasDataKeys
	return isList && len(v.children) > maxShortList
}

// ownValues are the ids and sensitive values of a record, or of an element of a long list.
type ownValues struct {
	root *value
	// outer holds those of what encloses root.
	outer *ownValues
	// checker seeks the values. It is made when it is first needed.
	checker *leakcheck.Checker
}

func (own *ownValues) areIn(text string) bool {
	if own.checker == nil {
		own.checker = leakcheck.New(0)
		own.seek(own.root)
	}
	if own.checker.HoldsSought(text) {
		return true
	}
	return own.outer != nil && own.outer.areIn(text)
}

func (own *ownValues) seek(v *value) {
	if isLongList(v) {
		return
	}
	for i := range v.children {
		own.seek(&v.children[i])
	}
	if v.treatment == untreated || !v.raw.IsScalar() {
		return
	}
	if v.treatment == pseudonymised {
		own.checker.SeekID(v.tags[0].ID)
	}
	if v.field.isProtected() {
		tellOfValue(own.checker, v)
	}
}
