package engine

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// One text can be reached in several ways: through another entity type, or with other
// sources. Each way fetches other records, and so knows other ids. If one call showed an
// id's pseudonym where another left the id as it is, the two answers together would map
// the one to the other. So a text shows the pseudonym only of an id that every way to it
// knows, and other known ids are redacted. A search that offers text is such a way too, and knows only
// the text's own record and its own subjects' identity records.

// knownID is an id as a source writes it, with whom it names.
type knownID struct {
	id    string
	named *subject
}

// ways decides which ids every way to a text knows.
type ways struct {
	requested *subject
	replies   []*reply
	idsOf     func(*reply) replyIDs
}

func newWays(requested *subject, replies []*reply) ways {
	return ways{requested: requested, replies: replies, idsOf: memoise(idsOf)}
}

// allKnow reports whether every call that returns the text knows the id.
func (w ways) allKnow(t releasableText, id knownID) bool {
	others := otherEntities(t.reply.entity, t.value.field.Rule)
	own := w.idsOf(t.reply)

	if rule := own.inRecord[recordID{t.value.record, id}]; rule != nil {
		// An object's own id goes wherever the object does.
		if rule.Kind == catalog.KindID || all(others, func(e *catalog.Entity) bool { return hasSameRef(e, rule) }) {
			return true
		}
	}
	canBeSearched := t.reply.entity.Search.OffersText()
	if len(others) == 0 && !canBeSearched && own.anywhere[id] {
		return true
	}
	// Identity sources are fetched whichever sources the caller chose.
	for _, r := range w.replies {
		if !r.walked || r.about == nil {
			continue
		}
		isAlwaysRequested := r.about == w.requested && !canBeSearched
		isAboutTheText := isAlwaysRequested || r.about == t.owner || r.about == t.value.subject
		if !r.entity.Identity || !isAboutTheText || !w.idsOf(r).anywhere[id] {
			continue
		}
		if all(others, func(e *catalog.Entity) bool { return isAbout(e, r.about.Type) }) {
			return true
		}
	}
	return false
}

// otherEntities returns the source's other entities that may return the same text, which
// are those with a text field of the same name.
func otherEntities(entity *catalog.Entity, text *catalog.Rule) []*catalog.Entity {
	isSameField := func(rule *catalog.Rule) bool { return lastKey(rule) == lastKey(text) }
	var others []*catalog.Entity
	for i := range entity.Source.Entities {
		other := &entity.Source.Entities[i].Value
		if other != entity && other.HasText && slices.ContainsFunc(other.Rules, isSameField) {
			others = append(others, other)
		}
	}
	return others
}

func hasSameRef(entity *catalog.Entity, ref *catalog.Rule) bool {
	return slices.ContainsFunc(entity.Rules, func(rule *catalog.Rule) bool {
		return rule.Identifies() && rule.Type() == ref.Type() && lastKey(rule) == lastKey(ref)
	})
}

// isAbout reports whether an entity is only ever asked about a type, or has owners of that type.
func isAbout(entity *catalog.Entity, about catalog.EntityType) bool {
	if entity.Type == about && !entity.Search.OffersText() {
		return true
	}
	if entity.Owner == nil {
		return false
	}
	owners := entity.Owner.Base.Lookup(entity.Owner.Path)
	return slices.ContainsFunc(owners, func(rule *catalog.Rule) bool { return rule.Type() == about })
}

// lastKey returns a field's own name, which is the same however deep an entity nests it.
func lastKey(rule *catalog.Rule) string {
	path := strings.TrimRight(rule.Path, ".*")
	return path[strings.LastIndexByte(path, '.')+1:]
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(element T) bool { return !holds(element) })
}

// replyIDs says where the ids of one reply stand.
type replyIDs struct {
	// anywhere includes the ids by which the source was asked.
	anywhere map[knownID]bool
	// inRecord holds the rule of the first field of a record that has the id.
	inRecord map[recordID]*catalog.Rule
}

type recordID struct {
	record int32
	knownID
}

func idsOf(r *reply) replyIDs {
	ids := replyIDs{anywhere: map[knownID]bool{}, inRecord: map[recordID]*catalog.Rule{}}
	for _, key := range r.fetched.ResolvedKeys {
		ids.anywhere[knownID{key, r.about}] = true
	}
	if r.about != nil {
		ids.anywhere[knownID{r.about.ID, r.about}] = true
	}
	for _, v := range r.scalars {
		if v.treatment != pseudonymised {
			continue
		}
		id := knownID{v.normalised, v.tags[0]}
		ids.anywhere[id] = true
		if place := (recordID{v.record, id}); ids.inRecord[place] == nil {
			ids.inRecord[place] = v.field.Rule
		}
	}
	return ids
}
