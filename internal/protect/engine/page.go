package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/findings"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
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
	replies  []*reply
	findings []findings.Finding
	omitted  int
	room     int

	// released lists the subjects whose tags are on the page.
	released []*subject
	err      error
}

// placing is what a subject has to do with the page.
type placing struct {
	released, linked bool
	// link is worked out when it is first needed.
	link *string
	// counted is set while one record's cost has the subject's link in it.
	counted bool
}

func (g *page) release(s *subject) {
	if s != nil && !s.released {
		s.released, g.released = true, append(g.released, s)
	}
}

func (r *run) paginate() (*page, error) {
	g := &page{run: r, replies: r.shown}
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

func (g *page) hasMore(p *reply) bool { return len(p.page) < len(p.waiting) }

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
	var wanted map[named]bool
	if g.Tool == tool.CompareEntitySources {
		wanted = namedFields(all)
	}
	for _, p := range g.replies {
		var records []*record
		switch {
		case p.Outcome.Status != source.Answered:
		case g.Tool == tool.CompareEntitySources:
			records = g.project(p, wanted)
		default:
			records = make([]*record, len(p.records))
			for i := range p.records {
				records[i] = &p.records[i]
			}
		}
		p.waiting = slices.DeleteFunc(records, func(rec *record) bool { return rec.index < g.Cursor.Offset })
	}
	return all
}

// dropOversized leaves out the records that fit no page, so that those after
// them can be reached. It reports whether that left a source with none.
func (g *page) dropOversized() (refused bool) {
	room := int(g.Limits.PageBytes) - aloneCost - len(appendString(nil, g.Guidance))
	for _, p := range g.replies {
		before := len(p.waiting)
		p.waiting = slices.DeleteFunc(p.waiting, func(rec *record) bool { return g.isOversized(rec, room) })
		if p.oversized = before - len(p.waiting); p.oversized > 0 && len(p.waiting) == 0 && !g.continues(p) {
			p.refuse(source.ResponseTooLarge, "")
			refused = true
		}
	}
	return refused
}

func (g *page) isOversized(rec *record, room int) bool {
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
	for _, s := range g.released {
		s.released, s.linked = false, false
	}
	g.released = nil
	g.release(g.requested)
	for _, p := range g.replies {
		p.page = nil
	}
	g.room = int(g.Limits.PageBytes) - g.size(g.skeleton())
	// freed is the room for a cursor that a source gives back with its last record.
	freed, share := map[*reply]int{}, math.MaxInt
	for _, p := range g.replies {
		if g.continues(p) {
			g.room -= cursorCost
		} else if cut && len(p.waiting) > 0 {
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
		share, g.room, g.findings = share-size, g.room-size, append(g.findings, f)
		g.release(g.byTag[f.Tag])
	}
	g.omitted = len(all) - len(g.findings)
}

// take adds a source's next record if it fits. The last one frees the room
// that was reserved for a cursor.
func (g *page) take(p *reply, reserved int) bool {
	if !g.hasMore(p) {
		return false
	}
	rec := p.waiting[len(p.page)]
	size, tags := g.cost(rec)
	if len(p.page) == len(p.waiting)-1 {
		size -= reserved
	}
	if size > g.room || len(g.released)+tags > maxTags {
		return false
	}
	g.room, p.page = g.room-size, p.waiting[:len(p.page)+1]
	for _, v := range rec.tagged {
		for _, s := range v.shows {
			g.release(s)
			s.linked = s.linked || v.rule.Identifies() && g.link(s) != ""
		}
	}
	return true
}

// cost returns the bytes that a record and its new links add, and its tags.
func (g *page) cost(rec *record) (size, tags int) {
	size = len(rec.bytes) + 1
	for _, v := range rec.tagged {
		for _, s := range v.shows {
			if tags++; v.rule.Identifies() && !s.linked && !s.counted && g.link(s) != "" {
				s.counted = true
				size += len(`"SUBJ-0123456789":{"entityType":"","subjectId":""},`) + len(s.Type) + len(*s.link)
			}
		}
	}
	for _, v := range rec.tagged {
		for _, s := range v.shows {
			s.counted = false
		}
	}
	return size, tags
}

var noLink string

// link returns a subject's link, or "" if no source that the role may read can fetch it.
func (g *page) link(s *subject) string {
	if s.link != nil {
		return *s.link
	}
	if s.link = &noLink; slices.ContainsFunc(g.Catalog.Holders(s.Type), func(e *catalog.Entity) bool {
		return g.Role.MayRead(e.Source.Name) && g.Catalog.Reaches(s.Keyspace, e)
	}) {
		text, err := g.handles.Link(s.Subject)
		s.link, g.err = &text, cmp.Or(g.err, err)
	}
	return *s.link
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
		a.Subject = g.requested.pseudonym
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
	for _, s := range g.released {
		if s.linked {
			a.Links[s.pseudonym] = link{s.Type, *s.link}
		}
	}
	for _, p := range g.replies {
		next := p.fetched
		if g.hasMore(p) {
			next = p.waiting[len(p.page)].index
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
