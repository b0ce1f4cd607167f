package engine

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/source"
	"github.com/dataprism-go/dataprism/internal/tool"
	"github.com/dataprism-go/dataprism/services/privacy/internal/findings"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
)

const (
	// cursorCost is what truncated and nextCursor add to a source.
	cursorCost = len(`,"truncated":true,"nextCursor":""`) + 27
	// omittedCost is what omittedFindings adds to an answer.
	omittedCost = len(`,"omittedFindings":1000000`)
	// aloneCost is the most that an answer needs besides one record and its links.
	aloneCost = 512
	// maxLinkGrowth is the most that links can multiply a record's size by.
	maxLinkGrowth = 64
	// maxTags keeps the audit record of one page within a message of the bus.
	maxTags = 20_000
)

// page chooses what fits into one answer.
type page struct {
	*run
	replies []*reply
	// waiting holds each reply's records from this page on.
	waiting  map[*reply][]*record
	findings []findings.Finding
	omitted  int
	room     int

	released map[*subject]bool
	linked   map[*subject]bool
	links    map[*subject]string
	err      error
}

func (r *run) paginate() (*page, error) {
	g := &page{run: r, replies: r.shown, links: map[*subject]string{}}
	if r.Cursor.Source != "" {
		g.replies = slices.DeleteFunc(slices.Clone(r.shown), func(p *reply) bool { return p.Source != r.Cursor.Source })
	}
	all := g.gather()
	for g.dropOversized() {
		all = g.gather() // a refused source has no part in the findings
	}
	// First as if everything fitted, since then no room is kept for cursors.
	if g.fill(all, false); g.omitted > 0 || slices.ContainsFunc(g.replies, g.hasMore) {
		g.fill(all, true)
	}
	return g, g.err
}

func (g *page) hasMore(p *reply) bool { return len(p.page) < len(g.waiting[p]) }

// continues reports whether a search can get more from a source by asking for more.
func (g *page) continues(p *reply) bool {
	return g.isSearch() && p.Outcome.Status == source.Answered && p.Truncated &&
		int64(p.fetched) >= g.SearchRecords() && g.SearchRecords() < g.Limits.MaxRecords
}

// owners returns whom a search's hits are about, and in a read the others of the
// requested type, since an id such as "all" can name a whole collection.
func (g *page) owners() (owners []*subject) {
	seen := map[*subject]bool{nil: true, g.requested: true}
	for _, p := range g.replies {
		for _, rec := range p.page {
			if !seen[rec.owner] && (g.isSearch() || rec.owner.Type == g.Requested.Type) {
				seen[rec.owner], owners = true, append(owners, rec.owner)
			}
		}
	}
	return owners
}

// gather returns the findings, and lines up each source's records.
func (g *page) gather() []findings.Finding {
	all := g.run.findings()
	wanted := namedFields(all)
	g.waiting = map[*reply][]*record{}
	for _, p := range g.replies {
		var records []*record
		switch {
		case p.Outcome.Status != source.Answered:
		case g.Tool == tool.CompareEntitySources:
			records = g.project(p, wanted)
		default:
			for i := range p.records {
				records = append(records, &p.records[i])
			}
		}
		g.waiting[p] = slices.DeleteFunc(records, func(rec *record) bool { return rec.index < g.Cursor.Offset })
	}
	return all
}

// dropOversized leaves out the records that fit no page, so that those after
// them can be reached. It reports whether that left a source with none.
func (g *page) dropOversized() (refused bool) {
	g.linked = nil
	for p, records := range g.waiting {
		g.waiting[p] = slices.DeleteFunc(records, g.isOversized)
		if p.oversized = len(records) - len(g.waiting[p]); p.oversized > 0 && len(g.waiting[p]) == 0 && !g.continues(p) {
			p.refuse(source.ResponseTooLarge, "")
			refused = true
		}
	}
	return refused
}

func (g *page) isOversized(rec *record) bool {
	room := int(g.Limits.PageBytes) - aloneCost - len(appendString(nil, g.Guidance))
	if len(rec.bytes) < min(room/maxLinkGrowth, maxTags) { // spares sealing the links of records that are not shown
		return false
	}
	size, tags := g.cost(rec)
	return size > room || tags >= maxTags
}

// fill takes one record from each source in turn. When not all fits, findings
// get half the room at most, after one record so that a cursor always advances.
func (g *page) fill(all []findings.Finding, cut bool) {
	g.findings, g.omitted = nil, 0
	g.released, g.linked = map[*subject]bool{g.requested: true}, map[*subject]bool{}
	for _, p := range g.replies {
		p.page = nil
	}
	g.room = int(g.Limits.PageBytes) - g.size(g.skeleton())
	// freed is the room for a cursor that a source gives back with its last record.
	freed, share := map[*reply]int{}, math.MaxInt
	for _, p := range g.replies {
		if g.continues(p) {
			g.room -= cursorCost
		} else if cut && len(g.waiting[p]) > 0 {
			g.room, freed[p] = g.room-cursorCost, cursorCost
		}
	}
	if cut {
		g.room -= omittedCost
		share = g.room / 2
	}
	take := func(p *reply) bool { return g.take(p, freed[p]) }
	for _, p := range g.replies {
		if take(p) {
			break
		}
	}
	g.takeFindings(all, share)
	for open, round := slices.Clone(g.replies), 1; len(open) > 0; round++ {
		open = slices.DeleteFunc(open, func(p *reply) bool { return len(p.page) < round && !take(p) })
	}
	g.takeFindings(all, math.MaxInt)
}

func (g *page) takeFindings(all []findings.Finding, share int) {
	for _, f := range all[len(g.findings):] {
		encoded, err := marshal(f)
		size := len(encoded) + 1
		if err != nil || size > min(share, g.room) || len(g.released) >= maxTags {
			break
		}
		share, g.room, g.findings, g.released[g.byTag[f.Tag]] = share-size, g.room-size, append(g.findings, f), true
	}
	g.omitted = len(all) - len(g.findings)
}

// take adds a source's next record if it fits. The last one frees the room
// that was reserved for a cursor.
func (g *page) take(p *reply, reserved int) bool {
	if !g.hasMore(p) {
		return false
	}
	rec := g.waiting[p][len(p.page)]
	size, tags := g.cost(rec)
	if len(p.page) == len(g.waiting[p])-1 {
		size -= reserved
	}
	if size > g.room || len(g.released)+tags > maxTags {
		return false
	}
	g.room, p.page = g.room-size, append(p.page, rec)
	rec.root.visit(func(v *value) {
		for _, s := range v.shows {
			if g.released[s] = true; v.rule.Identifies() && g.link(s) != "" {
				g.linked[s] = true
			}
		}
	})
	return true
}

// cost returns the bytes that a record and its new links add, and its tags.
func (g *page) cost(rec *record) (size, tags int) {
	size = len(rec.bytes) + 1
	counted := map[*subject]bool{}
	rec.root.visit(func(v *value) {
		for _, s := range v.shows {
			if tags++; v.rule.Identifies() && !g.linked[s] && !counted[s] && g.link(s) != "" {
				counted[s] = true
				size += len(`"SUBJ-0123456789":{"entityType":"","subjectId":""},`) + len(s.Type) + len(g.link(s))
			}
		}
	})
	return size, tags
}

// link returns a subject's link, or "" if no source that the role may read can fetch it.
func (g *page) link(s *subject) string {
	text, known := g.links[s]
	if !known && slices.ContainsFunc(g.Catalog.Holders(s.Type), func(e *catalog.Entity) bool {
		return g.Role.MayRead(e.Source.Name) && g.Catalog.Reaches(s.Keyspace, e)
	}) {
		var err error
		if text, err = g.handles.Link(s.Subject); err != nil {
			g.err = err
		}
	}
	g.links[s] = text
	return text
}

func (g *page) size(a *answer) int {
	encoded, err := marshal(a)
	if err != nil {
		g.err = err
	}
	return len(encoded)
}

// skeleton returns the answer with its statuses alone.
func (g *page) skeleton() *answer {
	a := &answer{CallID: g.ID, EntityType: g.Requested.Type, Sources: map[string]*sourceAnswer{}, Links: map[string]link{}, Guidance: g.Guidance}
	if g.requested != nil {
		a.Subject = g.requested.persona.Tag.Subject()
	}
	for _, p := range g.replies {
		entry := &sourceAnswer{Outcome: p.Outcome}
		if p.Outcome.Status == source.Answered {
			entry.Records, entry.Truncated = []jsontext.Value{}, p.Truncated || p.oversized > 0
			entry.OmittedFields, entry.OmittedRecords = p.omitted, p.oversized
		}
		a.Sources[p.label] = entry
	}
	return a
}

// answer returns the answer with all but its records.
func (g *page) answer() (*answer, error) {
	a := g.skeleton()
	a.Findings, a.OmittedFindings = g.findings, g.omitted
	for s := range g.linked {
		a.Links[s.persona.Tag.Subject()] = link{s.Type, g.links[s]}
	}
	for _, p := range g.replies {
		next := p.fetched
		if g.hasMore(p) {
			next = g.waiting[p][len(p.page)].index
		} else if !g.continues(p) {
			continue
		}
		cursor, err := g.handles.SealCursor(g.Question, pseudonym.Cursor{Source: p.Source, Offset: next})
		if err != nil {
			return nil, err
		}
		a.Sources[p.label].Truncated, a.Sources[p.label].NextCursor = true, cursor
	}
	return a, nil
}
