package describe

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sort"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// section is a view in the order of paging. Its entries are its filters and then its
// fields, and a page can end after any entry. A view that has neither is one entry.
type section struct {
	Type catalog.EntityType
	View view
}

func (s section) entries() int { return max(len(s.View.Search)+len(s.View.Fields), 1) }

// between returns the view with only some of its entries.
func (s section) between(from, to int) *view {
	v := s.View
	filters := len(v.Search)
	v.Search = clip(v.Search, from, to)
	v.Fields = clip(v.Fields, from-filters, to-filters)
	v.Partial = from > 0 || to < s.entries()
	return &v
}

// clip is list[from:to] for bounds that may lie outside the list.
func clip[T any](list []T, from, to int) []T {
	inside := func(i int) int { return min(max(i, 0), len(list)) }
	return list[inside(from):inside(to)]
}

// pager cuts a description that is larger than a page.
type pager struct {
	call     *engine.Call
	handles  *pseudonym.Handles
	sections []section
	entries  int
	// digest stands for the sections, so that a cursor notices a change of catalogue or policy.
	digest uint64
	// types are those that the first page names, whether or not it describes them.
	types []catalog.EntityType
}

func newPager(call *engine.Call, views map[catalog.EntityType][]*view) (*pager, error) {
	handles, err := call.Scope.Handles()
	if err != nil {
		return nil, err
	}
	p := &pager{call: call, handles: handles}

	// A list of names that is on several pages, or crowds the first, may take a quarter of each.
	share := int(call.Limits.PageBytes) / 4
	types := slices.Sorted(maps.Keys(views))
	if len(types)*(longest(types)+len(`"":[],`)) <= share {
		p.types = types
	}
	for _, entityType := range types {
		for _, v := range views[entityType] {
			p.addView(entityType, *v, share)
		}
	}
	// The short ones go first, so that one wide source does not push all others off the first page.
	slices.SortStableFunc(p.sections, func(a, b section) int { return cmp.Compare(a.entries(), b.entries()) })

	encoded, err := json.Marshal(p.sections)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(encoded)
	p.digest = binary.BigEndian.Uint64(digest[:])
	return p, nil
}

// addView adds a view, as several if the names of its sources take more than a share of bytes.
func (p *pager) addView(entityType catalog.EntityType, v view, share int) {
	sourcesEach := max(share/(longest(v.Sources)+len(`"",`)), 1)
	for sources := range slices.Chunk(v.Sources, sourcesEach) {
		added := section{Type: entityType, View: v}
		added.View.Sources = sources
		p.sections = append(p.sections, added)
		p.entries += added.entries()
	}
}

func longest[S ~string](names []S) int {
	length := 0
	for _, name := range names {
		length = max(length, len(name))
	}
	return length
}

// page returns as many entries as fit, from the call's cursor on. If the description is
// not the one that the cursor was made for, it starts again, and says so.
func (p *pager) page() ([]byte, error) {
	cursor := p.call.Cursor
	from := cursor.Offset
	changed := from > 0 && cursor.Mark.Seen != p.digest
	if changed {
		from = 0
	}

	// The search tries a longer page after each that fits, so the last that fits is the longest.
	limit := int(p.call.Limits.PageBytes)
	var best []byte
	var failure error
	sort.Search(min(p.entries-from, limit), func(i int) bool {
		encoded, err := p.encode(from, from+i+1, changed)
		failure = cmp.Or(failure, err)
		if len(encoded) > limit {
			return true
		}
		best = encoded
		return false
	})
	if failure != nil {
		return nil, failure
	}
	if best == nil {
		return nil, refusal.ResponseTooLarge
	}
	return best, nil
}

// encode returns the answer that holds the entries from one place up to another.
func (p *pager) encode(from, to int, changed bool) ([]byte, error) {
	answer := newModel(p.call)
	answer.Changed = changed
	if from == 0 {
		for _, entityType := range p.types {
			answer.EntityTypes[entityType] = nil
		}
	}
	start := 0
	for _, s := range p.sections {
		end := start + s.entries()
		if start < to && from < end {
			answer.EntityTypes[s.Type] = append(answer.EntityTypes[s.Type], s.between(from-start, to-start))
		}
		start = end
	}

	if to < p.entries {
		next, err := p.handles.SealCursor(p.call.Question, pseudonym.Cursor{Offset: to, Mark: pseudonym.Mark{Seen: p.digest}})
		if err != nil {
			return nil, err
		}
		answer.Truncated = true
		answer.NextCursor = next
	}
	return json.Marshal(answer, json.Deterministic(true))
}
