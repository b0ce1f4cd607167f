package engine

import (
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// field is a rule with what one reply's walk has worked out about it. Records
// mostly repeat their keys and many of their values, and each is looked at once.
type field struct {
	*catalog.Rule
	action   catalog.Action
	compared bool
	buckets  *bucketing
	// members are the keys of the latest nested object, in its order.
	members []member
	// latest is the latest value that was protected, and stem its stand-in without a variant's number.
	latest *value
	stem   string
	// reported is the set of treatments that the audit record has for it.
	reported uint16
}

// member is a key of an object. Its field is nil if the catalogue lacks it.
type member struct {
	key string
	*field
}

func (w *walker) field(rule *catalog.Rule) *field {
	f := w.fields[rule]
	if f == nil {
		f = &w.fieldSlab.Take(1)[0]
		if f.Rule, w.fields[rule] = rule, f; rule.Kind == catalog.KindClass {
			f.action, f.compared = w.profile.Action(rule), rule.Compared()
		}
	}
	return f
}

// member returns the field of an object's ith key, or nil.
func (w *walker) member(rules *catalog.Object, latest []member, i int, key string) *field {
	if i < len(latest) && latest[i].field != nil && latest[i].key == key {
		return latest[i].field
	}
	rule := rules.Rule(key)
	if rule == nil {
		return nil
	}
	w.checker.Pass(key)
	f := w.field(rule)
	if i < len(latest) {
		latest[i] = member{key, f}
	}
	return f
}

// repeats reports whether a value is the field's latest over again, about the same subject.
func (f *field) repeats(v *value) bool {
	old := f.latest
	return old != nil && old.raw.Text == v.raw.Text && old.raw.Kind == v.raw.Kind && old.whose == v.whose && old.guessed == v.guessed
}
