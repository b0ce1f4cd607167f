package ledger

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// keeper is a replica's state. Only the queue's goroutine touches it.
type keeper struct {
	bus    *bus.Conn
	log    *slog.Logger
	bounds bounds

	// tail is nil until the log has been found, and again when it has to be found anew.
	tail       *tail
	books      map[scope.ID]*book
	readings   map[scope.ID]*reading
	reconnects uint64
	// current is when the tail was last known to reach the end of the log.
	current, swept time.Time
	// filing is closed when the latest filing has ended.
	filing     chan struct{}
	background sync.WaitGroup
}

// origin is the request that a charge came from, and its place there.
type origin struct {
	*request
	index int
}

// serve answers all the requests that were waiting, with one write at most.
func (k *keeper) serve(ctx context.Context, requests []*request) error {
	k.sweep(time.Now())
	var charges []*ledgerv1.Charge
	var origins []origin
	// Totals only grow, so an earlier state will do for charges that the log then confirms.
	// A refusal needs the latest: another replica may have paid for a member.
	for _, latest := range []bool{false, true} {
		if err := k.prepare(ctx, latest); err != nil {
			return err
		}
		requests = k.open(ctx, requests)
		charges, origins = k.try(requests)
		if !slices.ContainsFunc(requests, func(r *request) bool { return r.fitted < len(r.charges) || len(r.reads) > 0 }) {
			break
		}
	}
	if len(charges) > 0 {
		for _, r := range requests {
			if r.writing != nil && r.fitted == len(r.charges) {
				close(r.writing)
			}
		}
		fits, err := k.commit(ctx, charges)
		if err != nil {
			return err
		}
		for i, from := range origins {
			if !fits[i] {
				from.fitted = min(from.fitted, from.index)
			}
		}
	}
	for _, r := range requests {
		for _, b := range r.reads {
			r.totals = append(r.totals, k.books[b.Account].total(b.Key))
		}
	}
	return nil
}

// prepare makes sure that the tail is recent, and that the log can take more.
func (k *keeper) prepare(ctx context.Context, latest bool) error {
	if k.bus.Reconnects() != k.reconnects { // the bus may have come back without its store
		k.tail = nil
	}
	if latest || k.tail == nil || time.Since(k.current) > time.Second {
		if err := k.catchUp(ctx); err != nil {
			return err
		}
	}
	return k.makeRoom(ctx)
}

// try posts the requests to drafts, and returns the charges that have to be
// written: those that fit or overdraw, unless the log is known to have paid for them.
func (k *keeper) try(requests []*request) (charges []*ledgerv1.Charge, origins []origin) {
	drafts := map[scope.ID]*book{}
	for _, r := range requests {
		first := len(charges)
		for r.fitted = 0; r.fitted < len(r.charges); r.fitted++ {
			c := r.charges[r.fitted]
			account := accountOf(c)
			if k.books[account].cost(c) == 0 {
				continue
			}
			if drafts[account] == nil {
				drafts[account] = k.books[account].draft()
			}
			c.Chained = slices.ContainsFunc(charges[first:], func(earlier *ledgerv1.Charge) bool { return accountOf(earlier) == account })
			overdraws := drafts[account].canOverdraw(c)
			fits := drafts[account].post(c)
			if fits || overdraws {
				charges, origins = append(charges, c), append(origins, origin{r, r.fitted})
			}
			if !fits {
				break
			}
		}
	}
	return charges, origins
}

// commit appends charges to the log, and returns whether each fits where it landed.
// A write whose fate is unknown is not repeated: if it is there, it is read like another's.
func (k *keeper) commit(ctx context.Context, charges []*ledgerv1.Charge) ([]bool, error) {
	batch := &ledgerv1.Batch{Version: version, Charges: charges}
	data, err := proto.Marshal(batch)
	if err != nil {
		return nil, err
	}
	seq, err := k.bus.Append(ctx, bus.LedgerSubject, data)
	if err == nil && seq <= k.tail.last {
		k.tail, err = nil, errors.New("the ledger has started again")
	}
	if err == nil {
		err = k.follow(ctx, seq-1)
	}
	if err != nil {
		k.current = time.Time{}
		return nil, err
	}
	k.current = time.Now()
	return k.apply(batch), nil
}

// apply takes in the log's next message.
func (k *keeper) apply(batch *ledgerv1.Batch) (fits []bool) {
	k.tail.add(batch)
	fits = make([]bool, len(batch.GetCharges()))
	for i, c := range batch.GetCharges() {
		if b := k.books[accountOf(c)]; b != nil && b.through < k.tail.last {
			fits[i] = b.post(c)
		}
	}
	return fits
}

// sweep bounds the memory of the books. One in use stays, whatever its size:
// the policy's limits bound that.
func (k *keeper) sweep(now time.Time) {
	if now.Sub(k.swept) < k.bounds.idle/4 {
		return
	}
	k.swept = now
	const emptyBook = 8 // takes about the memory of this many totals
	size := 0
	for _, b := range k.books {
		b.forget(k.current) // a repeat may still be among the unread messages
		size += emptyBook + len(b.totals)
	}
	for account, r := range k.readings {
		if hasEnded(r.done) && now.Sub(r.book.used) >= max(k.bounds.idle, patience) { // nobody came back for it
			delete(k.readings, account)
		}
	}
	for account, b := range k.books {
		if size > k.bounds.totals && now.Sub(b.used) >= k.bounds.idle {
			size -= emptyBook + len(b.totals)
			delete(k.books, account)
		}
	}
}
