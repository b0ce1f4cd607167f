package engine

import (
	"slices"
	"strings"
)

const (
	// deferralCost is the most bytes that an answer needs to say that sources remain.
	deferralCost = len(`,"remainingSources":1000000`) + cursorCost
	// minRoomForRecords is the room that the statuses of deferred sources have to leave.
	minRoomForRecords = 4 << 10
)

// fillBySource returns the page of an answer that has too many sources to give each a cursor.
// It takes them one by one, in the order of their labels, and defers the rest to one cursor.
func (p *pager) fillBySource(found []finding) (*page, error) {
	replies := sortedByLabel(p.replies)
	page, err := p.newPage(nil)
	if err != nil {
		return nil, err
	}
	page.room -= omittedCost + deferralCost

	statusCosts := make([]int, len(replies))
	allStatuses := 0
	for i, r := range replies {
		r.clearPage()
		statusCosts[i], err = statusCost(r)
		if err != nil {
			return nil, err
		}
		allStatuses += statusCosts[i]
	}
	// A client that does not know this cursor still sees, by the statuses, that it has only a part.
	listsAll := p.call.Cursor.Source == "" && page.room-allStatuses >= minRoomForRecords
	if listsAll {
		page.room -= allStatuses
		clear(statusCosts)
	}
	page.takeFindings(found, page.room/4, findingsTags)

	taken := 0
	for taken < len(replies) && page.takeSource(replies[taken], statusCosts[taken], taken == 0) {
		taken++
	}
	page.replies = replies[:taken]
	page.deferred = replies[taken:]
	if listsAll {
		page.replies = replies
	}
	for _, r := range page.deferred {
		r.isDeferred = true
	}
	return page, nil
}

// takeSource adds a source with as many of its records as fit, and reports whether it did.
// A source of which no record fits waits for the next page, unless it is the first.
func (p *page) takeSource(r *reply, statusCost int, isFirst bool) bool {
	roomBefore := p.room
	p.room -= statusCost
	if r.hasMore() || canFetchMore(p.call, r) {
		p.reserveCursor(r)
	}
	p.takePart(r, p.room)
	for r.hasMore() {
		if !p.takeRecord(r) {
			break
		}
	}

	showsNothing := r.hasMore() && len(r.onPage) == 0
	if !isFirst && (showsNothing || p.room < 0) {
		p.room = roomBefore
		return false
	}
	return true
}

// statusCost returns the most bytes that a source adds to a page without records or a cursor.
func statusCost(r *reply) (int, error) {
	entry := entryOf(r)
	entry.Truncated = r.isAnswered()
	encoded, err := marshal(map[string]*sourceEntry{r.label: entry})
	return len(encoded), err
}

// sortedByLabel orders replies as an answer lists them.
func sortedByLabel(replies []*reply) []*reply {
	return slices.SortedFunc(slices.Values(replies), func(a, b *reply) int { return strings.Compare(a.label, b.label) })
}
