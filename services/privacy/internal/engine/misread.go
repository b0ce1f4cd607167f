package engine

import (
	"slices"
	"strings"
)

// misread reports whether the sources took the requested id for something else:
// a list, a wildcard, or another spelling of an id. Answering would give one
// person a second pseudonym and date offset, or many people for one real id.
func (r *run) misread() bool {
	if r.requested == nil {
		return false
	}
	asked, suspect := r.requested.ID, false
	parts := strings.FieldsFunc(asked, func(c rune) bool { return strings.ContainsRune(",;| ", c) })
	for _, p := range r.replies {
		for i := range p.records {
			switch owner := p.records[i].owner; {
			case owner == r.requested:
				return false
			case owner != nil && owner.Type == r.requested.Type && owner.Keyspace == r.requested.Keyspace && p.about == r.requested:
				suspect = suspect || strings.ContainsAny(asked, "*%") || respells(asked, owner.ID) ||
					slices.ContainsFunc(parts, func(part string) bool { return respells(part, owner.ID) })
			}
		}
	}
	return suspect
}

func respells(a, b string) bool {
	bare := func(id string) string {
		if whole, fraction, ok := strings.Cut(id, "."); ok && strings.Trim(fraction, "0") == "" {
			id = whole
		}
		return strings.ReplaceAll(strings.TrimLeft(id, "+0"), "-", "")
	}
	return strings.EqualFold(bare(a), bare(b))
}
