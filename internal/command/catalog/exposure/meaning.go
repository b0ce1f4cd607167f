package exposure

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// describes reports whether the role is told of the fields of an entity, which may be nil.
func (v View) describes(e *catalog.Entity) bool { return v.mayRead(e) && v.has(tool.PlanDescribe) }

// meaning notes the catalogue's own words that newly reach a model, and the values that
// one_of newly lets through. A refusal lists those values too, so they need no describe.
func (c *comparison) meaning(was, now *catalog.Entity) {
	w := walk{
		comparison: c,
		entity:     now,
		before:     c.was.view.describes(was) || c.was.view.Reaches(was),
		after:      c.now.view.describes(now) || c.now.view.Reaches(now),
	}
	if w.after {
		w.records(was, now, walk.listed)
	}

	told := c.was.view.withAbout(was, c.guessing)
	for _, rule := range c.now.view.withAbout(now, c.guessing) {
		isOnSameField := func(old *catalog.Rule) bool { return old.Path == rule.Path }
		isSameLine := func(old *catalog.Rule) bool { return isOnSameField(old) && old.About == rule.About }
		w.field = rule.Path
		switch place := w.place(KindField, "about"); {
		case slices.ContainsFunc(told, isSameLine):
		case slices.ContainsFunc(told, isOnSameField):
			c.note(place, rule.Key("about"), "one line", "another line", "a model reads it as it is written")
		default:
			c.note(place, rule.Key("about"), "none", "one line", "a model reads it as it is written")
		}
	}
}

// withAbout returns the rules whose about the role is told. With anyProfile, a class may be shown whatever this profile does.
func (v View) withAbout(e *catalog.Entity, anyProfile bool) []*catalog.Rule {
	if !v.describes(e) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Rules), func(rule *catalog.Rule) bool {
		isRemoved := !anyProfile && v.Role.Profile.Action(rule) == catalog.Remove
		return rule.About == "" || rule.Kind == catalog.KindDrop || isRemoved
	})
}

// listed compares a field's one_of. The values are left unsaid, since they are a source's data.
func (w walk) listed(was, now *catalog.Rule) {
	if w.now.view.Treat(now, true).Level == Hidden {
		return
	}
	var before []string
	if was != nil && w.before {
		before = was.OneOf
	}
	place := w.place(KindField, "one_of")
	switch {
	case len(before) > 0 && len(now.OneOf) == 0:
		w.note(place, now.Pos, "some values", "any value", "another value is no longer drift")
	case within(now.OneOf, before):
	case len(before) == 0:
		w.note(place, now.Key("one_of"), "any value", "some values", "a model is told them, even those that no record holds")
	default:
		w.note(place, now.Key("one_of"), "some values", "further values", "a model is told them, and they pass unchanged")
	}
}
