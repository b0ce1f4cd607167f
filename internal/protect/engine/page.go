package engine

import (
	"math"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/findings"
)

const (
	// cursorLength is the length of a sealed cursor.
	cursorLength = 27
	// cursorCost is the bytes that a cursor adds to a source.
	cursorCost = len(`,"truncated":true,"nextCursor":""`) + cursorLength
	// omittedCost is the most bytes that the count of omitted findings adds to an answer.
	omittedCost = len(`,"omittedFindings":1000000`)
	// linkCost is the bytes that a link adds, besides its type and itself.
	linkCost = len(`"SUBJ-0123456789":{"entityType":"","subjectId":""},`)
	// maxTags limits the subjects of one page, so that its audit record fits a message of the bus.
	maxTags = 20_000
)

// page is what one answer shows. The records on it are in each reply's onPage.
type page struct {
	call      *Call
	requested *subject
	replies   []*reply
	links     *links

	// room is the bytes that are still free.
	room int
	// reserved is the room that is kept for a source's cursor, until its last record is taken.
	reserved map[*reply]int

	findings        []findings.Finding
	omittedFindings int
	// released lists the subjects whose tags are on the page, in the order that they came.
	released   []*subject
	isReleased map[*subject]bool
	// linked holds the links that the page gives.
	linked map[*subject]string
}

// newPage returns a page that has only the sources' statuses on it.
func newPage(call *Call, requested *subject, replies []*reply, links *links) (*page, error) {
	p := &page{
		call:       call,
		requested:  requested,
		replies:    replies,
		links:      links,
		reserved:   map[*reply]int{},
		isReleased: map[*subject]bool{},
		linked:     map[*subject]string{},
	}
	p.release(requested)

	empty, err := marshal(emptyFrame(call, requested, replies))
	if err != nil {
		return nil, err
	}
	p.room = int(call.Limits.PageBytes) - len(empty)
	for _, r := range replies {
		r.onPage = nil
		if canFetchMore(call, r) { // it gets a cursor even if all its records fit
			p.room -= cursorCost
		}
	}
	return p, nil
}

// reserveForCut keeps room for what an answer has to say if not everything fits.
func (p *page) reserveForCut() {
	p.room -= omittedCost
	for _, r := range p.replies {
		if len(r.waiting) > 0 && !canFetchMore(p.call, r) {
			p.reserved[r] = cursorCost
			p.room -= cursorCost
		}
	}
}

// isCut reports whether a record or a finding did not fit.
func (p *page) isCut() bool {
	return p.omittedFindings > 0 || slices.ContainsFunc(p.replies, (*reply).hasMore)
}

// fill takes one record first, so that a cursor always advances. Then come findings up to
// their share of bytes, then records from each source in turn, and last the findings that still fit.
func (p *page) fill(found []finding, findingsShare int) {
	for _, r := range p.replies {
		taken := p.takeRecord(r)
		if taken {
			break
		}
	}
	p.takeFindings(found, findingsShare)
	p.takeRecordsInTurn()
	p.takeFindings(found, math.MaxInt)
}

// takeRecordsInTurn brings every source up to one record, then to two, and so on. A
// source drops out when it has no next record that fits.
func (p *page) takeRecordsInTurn() {
	open := slices.Clone(p.replies)
	for round := 1; len(open) > 0; round++ {
		for _, r := range open {
			if len(r.onPage) < round {
				p.takeRecord(r)
			}
		}
		open = slices.DeleteFunc(open, func(r *reply) bool { return len(r.onPage) < round })
	}
}

// takeRecord adds a source's next record, and reports whether there was one that fitted.
func (p *page) takeRecord(r *reply) bool {
	if !r.hasMore() {
		return false
	}
	next := len(r.onPage)
	rec := r.waiting[next]
	cost := recordCost(rec, p.links, p.linked)
	isLast := next == len(r.waiting)-1
	if isLast { // then the source needs no cursor
		cost -= p.reserved[r]
	}
	if cost > p.room || len(p.released)+len(rec.mentions) > maxTags {
		return false
	}

	p.room -= cost
	r.onPage = r.waiting[:next+1]
	for _, m := range rec.mentions {
		p.release(m.subject)
		if link := linkFor(m, p.links); link != "" {
			p.linked[m.subject] = link
		}
	}
	return true
}

// takeFindings adds the next findings in their order, for as long as they fit both the page and a share of bytes.
func (p *page) takeFindings(found []finding, share int) {
	for _, f := range found[len(p.findings):] {
		encoded, err := marshal(f.Finding)
		if err != nil { // it is counted as omitted
			break
		}
		cost := len(encoded) + len(",")
		if cost > min(share, p.room) || len(p.released) >= maxTags {
			break
		}
		share -= cost
		p.room -= cost
		p.findings = append(p.findings, f.Finding)
		p.release(f.subject)
	}
	p.omittedFindings = len(found) - len(p.findings)
}

// recordCost returns the bytes that a record adds to a page, with those of its links that are not there yet.
func recordCost(rec *record, links *links, linked map[*subject]string) int {
	cost := len(rec.rendered) + len(",")
	counted := map[*subject]bool{}
	for _, m := range rec.mentions {
		isPaidFor := linked[m.subject] != "" || counted[m.subject]
		if isPaidFor {
			continue
		}
		if link := linkFor(m, links); link != "" {
			counted[m.subject] = true
			cost += linkCost + len(m.subject.Type) + len(link)
		}
	}
	return cost
}

// linkFor returns the link that a mention brings with it, or "".
func linkFor(m mention, links *links) string {
	if !m.inID {
		return ""
	}
	return links.of(m.subject)
}

func (p *page) release(s *subject) {
	if s == nil || p.isReleased[s] {
		return
	}
	p.isReleased[s] = true
	p.released = append(p.released, s)
}

// disclosed returns the subjects that the page tells of, and those of them that own its
// records without having been asked for. In a search that is the owner of every hit. In a
// read it is the others of the requested type, since an id such as "all" can name a collection.
func (p *page) disclosed() (released, owners []*subject) {
	isSearch := p.call.isSearch()
	seen := map[*subject]bool{}
	for _, r := range p.replies {
		for _, rec := range r.onPage {
			if rec.owner == nil || rec.owner == p.requested || seen[rec.owner] {
				continue
			}
			if isSearch || rec.owner.Type == p.call.Requested.Type {
				seen[rec.owner] = true
				owners = append(owners, rec.owner)
				p.release(rec.owner)
			}
		}
	}
	return p.released, owners
}
