package exposure

import "github.com/dataprism-go/dataprism/internal/model/catalog"

// ids notes a change to the spellings that are one subject, which another source may have
// made, and to the spelling that this source is sent.
func (c *comparison) ids(was, now *catalog.Entity, kind Kind, why string) {
	at := now.Source.Key("ids")
	for _, t := range now.IDTypes() {
		place := Place{Kind: kind, Source: now.Source.Name, Setting: "ids of " + string(t)}
		before := was.Source.IDForm(t)
		after := now.Source.IDForm(t)
		statedBefore, _ := was.Source.IDs.Get(string(t))
		statedAfter, _ := now.Source.IDs.Get(string(t))
		switch {
		case !before.Equal(after):
			c.note(place, at, before.String(), after.String(), "other spellings count as one subject, so some pseudonyms change")
		case statedBefore.Send != statedAfter.Send:
			c.note(place, at, "", "", why)
		}
	}
}
