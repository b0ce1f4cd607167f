package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// identities says whose names and other identifying values a call has at hand.
type identities struct {
	catalog *catalog.Catalog
	// isIdentified reports whether every identity source of a subject's type has answered about it.
	isIdentified func(*subject) bool
}

// newIdentities takes every subject as identified in a preview, whose saved reply has no identity sources.
func newIdentities(cat *catalog.Catalog, replies []*reply, preview bool) identities {
	isIdentified := func(s *subject) bool {
		if preview {
			return true
		}
		for _, entity := range cat.Holders(s.Type) {
			if entity.Identity && !hasAnsweredAbout(replies, entity, s) {
				return false
			}
		}
		return true
	}
	return identities{catalog: cat, isIdentified: memoise(isIdentified)}
}

func hasAnsweredAbout(replies []*reply, entity *catalog.Entity, about *subject) bool {
	return slices.ContainsFunc(replies, func(r *reply) bool {
		return r.entity == entity && r.about == about && r.isAnswered()
	})
}

// cover reports whether all is at hand that identifies the subject which an anchor named.
// If it named nobody, that is so only where no identity source could have been asked.
func (ids identities) cover(anchor *catalog.Anchor, named *subject) bool {
	if named != nil {
		return ids.isIdentified(named)
	}
	if anchor == nil {
		return true
	}
	for _, rule := range anchor.Base.Lookup(anchor.Path) {
		if ids.hasSources(rule.Type()) {
			return false
		}
	}
	return true
}

// coverRequested reports whether all is at hand that identifies the subject which a call asks
// about. A search asks about nobody. There, a text that names no subject of its own is about
// whoever a read would fetch it for, so its record's owner has to be of that type.
func (ids identities) coverRequested(requested *subject, entity *catalog.Entity, t text) bool {
	if requested != nil {
		return ids.isIdentified(requested)
	}
	isOwnedByOne := t.owner != nil && t.owner.Type == entity.Type
	return t.value.subject != nil || isOwnedByOne || !ids.hasSources(entity.Type)
}

// hasSources reports whether any source says who the subjects of a type are.
func (ids identities) hasSources(of catalog.EntityType) bool {
	return slices.ContainsFunc(ids.catalog.Holders(of), func(entity *catalog.Entity) bool { return entity.Identity })
}
