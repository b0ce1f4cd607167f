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
	asked, confirmed, respelled := r.requested.ID, false, false
	parts := strings.FieldsFunc(asked, func(c rune) bool { return strings.ContainsRune(",;| ", c) })
	for _, p := range r.replies {
		for i := range p.records {
			owner := p.records[i].owner
			confirmed = confirmed || owner == r.requested
			if owner == nil || owner == r.requested || owner.Type != r.requested.Type || owner.Keyspace != r.requested.Keyspace || p.about != r.requested {
				continue
			}
			if strings.ContainsAny(asked, "*%") || len(parts) > 1 && slices.ContainsFunc(parts, func(part string) bool { return respells(part, owner.ID) }) {
				return true
			}
			respelled = respelled || respells(asked, owner.ID)
		}
	}
	// One source may hold as 7 what another rightly holds as 007.
	return respelled && !confirmed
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
