package exposure

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
)

// TheDesk stands in place of a role for the people who reveal and look up through reident.
const TheDesk = "the desk"

// WhatTheDeskShows is what a reviewer has to know of desk.
const WhatTheDeskShows = "whoever controls reident can read the listed namespaces of any subject, " +
	"and test values in them, up to the daily cap and on the record"

// DeskView returns a catalogue as the desk has it. Without a desk, it reaches nothing.
func DeskView(setup Setup) View {
	nobody := &policy.Role{Profile: &policy.Profile{}}
	return View{Catalog: setup.Catalog, Role: cmp.Or(setup.Policy.Desk.Role(), nobody)}
}

// compareDesks returns what the desk gains from one setup to another.
func compareDesks(was, now Setup) []Shift {
	if now.Policy.Desk == nil {
		return nil
	}
	c := comparison{was: side{was, DeskView(was)}, now: side{now, DeskView(now)}}
	c.deskSettings(was.Policy.Desk, now.Policy.Desk)
	for _, entity := range now.Policy.Desk.Entities(now.Catalog) {
		c.deskEntity(was.Catalog.Entity(entity.Source.Name, entity.Type), entity)
	}
	return c.found
}

func (c *comparison) deskSettings(was, now *policy.Desk) {
	place := func(setting string) Place { return Place{Kind: KindDesk, Setting: setting} }
	if was == nil {
		c.note(place("desk"), c.now.Policy.Key("desk"), "absent", "present", WhatTheDeskShows)
		was = &policy.Desk{}
	}
	if now.MayRead("*") && !was.MayRead("*") {
		c.note(place("sources"), now.Key("sources"), "those listed", "every source", "")
	}
	for _, namespace := range now.Namespaces {
		if !slices.Contains(was.Namespaces, namespace) {
			c.note(place("namespace "+string(namespace)), now.Key("namespaces"), "not listed", "listed", "")
		}
	}
	if now.SubjectsPerDay > was.SubjectsPerDay {
		before := strconv.FormatInt(was.SubjectsPerDay, 10)
		after := strconv.FormatInt(now.SubjectsPerDay, 10)
		c.note(Place{Kind: KindLimit, Setting: "subjects_per_day"}, now.Key("subjects_per_day"), before, after, "")
	}
}

// deskEntity takes a nil was for an entity that is new.
func (c *comparison) deskEntity(was, now *catalog.Entity) {
	w := walk{comparison: c, entity: now, before: c.was.view.Reaches(was), after: true}
	if w.before {
		c.fetching(was, now, KindRecords, otherRecords)
	} else {
		c.note(w.place(KindSource, ""), now.Pos, "out of reach", "within reach", "an id can be looked up")
	}
	c.search(was, now)
	w.records(was, now, walk.revealed)
}

// revealed notes a field whose real value the desk newly gives, or gives for another subject.
func (w walk) revealed(was, now *catalog.Rule) {
	if now == nil || !w.now.Policy.Desk.Lists(now) {
		return
	}
	const realValue = "real value"
	wasRevealed := w.before && was != nil && w.was.Policy.Desk.Lists(was)
	switch {
	case !wasRevealed:
		w.note(w.place(KindField, ""), now.Pos, Hidden.String(), realValue, "")
	case whose(was.Anchor) != whose(now.Anchor):
		w.note(w.place(KindField, ""), now.Pos, realValue, realValue, "it now belongs to "+whose(now.Anchor))
	}
}
