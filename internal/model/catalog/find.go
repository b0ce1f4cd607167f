package catalog

import (
	"iter"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// Values yields what a path of keys leads to within object, each value with the
// rule that applies to it there.
func (o *Object) Values(object *jsontree.Node, path []string) iter.Seq2[*Rule, *jsontree.Node] {
	return func(yield func(*Rule, *jsontree.Node) bool) { o.follow(object, path, yield) }
}

func (o *Object) follow(object *jsontree.Node, path []string, yield func(*Rule, *jsontree.Node) bool) bool {
	if len(path) == 0 || o.Rule(path[0]) == nil {
		return true
	}
	rule := o.Rule(path[0]).For(object)
	for value := range object.At(path[:1]) {
		if len(path) == 1 && !yield(rule, value) || rule.Kind == KindFields && !rule.Object.follow(value, path[1:], yield) {
			return false
		}
	}
	return true
}

// Sole returns the one rule that a path stands for. Where by gives it several,
// that is the only one that is not drop; if there is no such rule, it is nil.
func (o *Object) Sole(path []string) *Rule {
	rules := o.Lookup(path)
	if len(rules) > 1 {
		rules = slices.DeleteFunc(rules, func(r *Rule) bool { return r.Kind == KindDrop })
	}
	if len(rules) != 1 {
		return nil
	}
	return rules[0]
}

// TextSubjects returns, with repeats, whom a record's free text can be about.
func (e *Entity) TextSubjects(record *jsontree.Node) (found []Reference) {
	var walk func(rule *Rule, value *jsontree.Node)
	object := func(rules *Object, value *jsontree.Node) {
		for _, anchor := range rules.Anchors {
			if anchor.ownsText || anchor == e.Owner {
				if reference, ok := anchor.Find(value); ok {
					found = append(found, reference)
				}
			}
		}
		for i := range value.Children {
			if rule := rules.Rule(value.Children[i].Key); rule != nil {
				walk(rule.For(value), &value.Children[i])
			}
		}
	}
	walk = func(rule *Rule, value *jsontree.Node) {
		for element := range value.At(nil) {
			switch {
			case element.Kind != jsontree.Object:
			case rule.Kind == KindFields:
				object(rule.Object, element)
			case rule.Kind == KindValues:
				for i := range element.Children {
					walk(rule.Values, &element.Children[i])
				}
			}
		}
	}
	object(e.Root, record)
	return found
}
