package engine

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/placeholder"
	"github.com/dataprism-go/dataprism/internal/protect/text/scrub"
)

// droppedValues collects the distinctive values that one reply leaves out: those of fields
// that are dropped or removed, or that have no rule. They are scrubbed from text. The leak
// check is not told of them, since a safe field may honestly hold the same value.
type droppedValues struct {
	known []scrub.Known
	seen  map[string]bool
}

func droppedValuesOf(r *reply) []scrub.Known {
	if !leavesValuesOut(r) {
		return nil
	}
	d := droppedValues{seen: map[string]bool{}}
	for i := range r.records {
		d.findIn(&r.records[i].root)
	}
	shown := map[string]bool{}
	for _, v := range r.scalars {
		if d.seen[v.raw.Text] && isShownAnyway(r, v) {
			shown[v.raw.Text] = true
		}
	}
	return slices.DeleteFunc(d.known, func(known scrub.Known) bool { return shown[known.Value] })
}

func leavesValuesOut(r *reply) bool {
	for _, f := range r.fields {
		if f.isHidden {
			return true
		}
	}
	hasUnclassified := len(r.drifts) > 0
	return hasUnclassified
}

// isShownAnyway reports whether a dropped copy of a value would hide nothing. That is so
// for a safe value, and for a text such as a title, unless the text is one name or number.
func isShownAnyway(r *reply, v *value) bool {
	switch v.field.Kind {
	case catalog.KindSafe:
		return r.isAnswered()
	case catalog.KindText:
		return scrub.IsPhrase(v.raw.Text)
	default:
		return false
	}
}

// findIn descends to the values that are left out.
func (d *droppedValues) findIn(v *value) {
	if v.form == leftOut {
		namesNobody := v.field != nil && v.field.Namespace.IsPerson() && v.raw.Kind == jsontree.String && placeholder.Is(v.raw.Text)
		if !namesNobody {
			d.addAll(v.raw)
		}
		return
	}
	for i := range v.children {
		child := &v.children[i]
		if child.field == nil {
			d.addKey(child.raw.Key)
		}
		d.findIn(child)
	}
}

func (d *droppedValues) addAll(node *jsontree.Node) {
	if node.Kind == jsontree.String || node.Kind == jsontree.Number {
		d.add(node.Scalar())
	}
	for i := range node.Children {
		d.addKey(node.Children[i].Key)
		d.addAll(&node.Children[i])
	}
}

// addKey adds a key that looks like data, as where an object is keyed by a number or an email address.
func (d *droppedValues) addKey(key string) {
	if strings.ContainsAny(key, "@0123456789") {
		d.add(key)
	}
}

func (d *droppedValues) add(text string) {
	if d.seen[text] {
		return
	}
	d.seen[text] = true
	if known, isDistinctive := scrub.Dropped(text); isDistinctive {
		d.known = append(d.known, known)
	}
}
