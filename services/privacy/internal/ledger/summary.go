package ledger

import (
	"context"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// The bus loads a whole block of its store for each page that is read, so a book
// starts again from a summary: after summaryDepth pages, once these have a
// summaryShare of the last summary's bytes. That bounds what summaries add to the store.
const summaryDepth, summaryShare = 2, 4

// link makes page the one after last, or returns a summary of them all in its place.
func link(ctx context.Context, conn *bus.Conn, account scope.ID, last *ledgerv1.Page, seq uint64, page *ledgerv1.Page, now time.Time) (*ledgerv1.Page, error) {
	page.Previous, page.Depth, page.SummaryIn = seq, last.GetDepth()+1, last.GetSummaryIn()-int64(proto.Size(page))
	if page.GetDepth() <= summaryDepth || page.GetSummaryIn() > 0 {
		return page, nil
	}
	b := newBook()
	if err := b.readPages(ctx, conn, account, math.MaxInt); err != nil {
		return nil, err
	} else if b.through != last.GetThrough() {
		return nil, bus.ErrConflict
	}
	b.postPage(page)
	b.forget(now)
	summary := &ledgerv1.Page{Version: version, Charges: b.summary(account), Through: page.GetThrough(), Depth: 1}
	if size := proto.Size(summary); size <= maxMessage {
		summary.SummaryIn = int64(size / summaryShare)
		return summary, nil
	}
	page.SummaryIn = math.MaxInt64 // a book never shrinks by much
	return page, nil
}

// summary returns charges that give an empty book the same totals.
func (b *book) summary(account scope.ID) []*ledgerv1.Charge {
	// Most totals are 1, and take least room as the members of a budget that nothing else uses.
	var unused Key
	ones := &ledgerv1.Charge{Account: account[:], Budget: unused[:], Limit: math.MaxInt64}
	charges, done := []*ledgerv1.Charge{ones}, map[Key]bool{unused: true}
	add := func(key Key, lapses int64) {
		switch total := b.totals[key]; {
		case done[key] || total == 0:
		case total == 1 && lapses == 0:
			ones.Members = append(ones.Members, key[:])
		default:
			charges, done[key] = append(charges, &ledgerv1.Charge{Account: account[:], Budget: key[:], Limit: total, Amount: total, LapsesUnix: lapses}), true
		}
	}
	for _, l := range b.lapsing {
		add(l.budget, l.unix)
	}
	for key := range b.totals {
		add(key, 0)
	}
	return charges
}
