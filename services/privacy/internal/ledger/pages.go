package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// bounds are what a replica holds in memory.
type bounds struct {
	// A tail of this many messages or bytes is filed. At backlog times either, calls wait for that.
	messages uint64
	bytes    int
	// Above this many totals, books that have been idle this long are dropped.
	totals int
	idle   time.Duration
}

const backlog = 4

// usualBounds differ by replica, so that one of them files and the others need not.
// A backlog is at most half of what the log keeps, so nothing unfiled is ever dropped.
func usualBounds() bounds {
	const most = bus.LedgerMessages / 2 / backlog
	percent := 70 + rand.N(30)                                                                                                     //nolint:gosec // jitter needs no secrecy
	return bounds{messages: uint64(most * percent / 100), bytes: 4 << 20 * percent / 100, totals: 100_000, idle: 20 * time.Second} //nolint:gosec // positive
}

func pageSubject(account scope.ID) string { return bus.PagePrefix + account.String() }

// lastPage returns an empty page for an account that has none.
func lastPage(ctx context.Context, conn *bus.Conn, account scope.ID) (*ledgerv1.Page, uint64, error) {
	page := &ledgerv1.Page{}
	seq, err := read(ctx, conn, bus.PageStream, bus.Selector{LastOn: pageSubject(account)}, page)
	if errors.Is(err, bus.ErrNotFound) {
		err = nil
	}
	return page, seq, err
}

// lastFiling returns how far the log is filed, and the place of the message that says so.
func lastFiling(ctx context.Context, conn *bus.Conn) (through, seq uint64, err error) {
	var batch ledgerv1.Batch
	if seq, err = read(ctx, conn, bus.LedgerStream, bus.Selector{LastOn: bus.FiledSubject}, &batch); errors.Is(err, bus.ErrNotFound) {
		err = nil
	}
	return batch.GetFiledThrough(), seq, err
}

func (k *keeper) tailExceeds(times int) bool {
	return k.tail.last-k.tail.filed >= uint64(times)*k.bounds.messages || k.tail.bytes >= times*k.bounds.bytes //nolint:gosec // positive
}

// makeRoom starts a filing when one is due, and waits for it if it is overdue.
func (k *keeper) makeRoom(ctx context.Context) error {
	for tries := 0; k.tailExceeds(1); tries++ {
		if k.startFiling(ctx); !k.tailExceeds(backlog) {
			break
		} else if tries == 3 {
			return errors.New("the ledger cannot be filed")
		}
		<-k.filing
		if err := k.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (k *keeper) startFiling(ctx context.Context) {
	if k.filing != nil && !hasEnded(k.filing) {
		return
	}
	// The keeper only appends to the lists, so this copy does not change.
	done, copied, current := make(chan struct{}), *k.tail, k.current
	k.filing, copied.byAccount = done, maps.Clone(k.tail.byAccount)
	k.background.Go(func() {
		defer close(done)
		if err := copied.file(ctx, k.bus, current); err != nil && ctx.Err() == nil {
			k.log.Warn("cannot file the ledger", "error", err)
			time.Sleep(200 * time.Millisecond) // or the next call would try at once
		}
	})
}

// file copies the tail to pages, and then says so in the log. Every write is
// conditional on the one before, so replicas can do this at once, or stop halfway.
// The tail reached the end of the log at current.
func (t *tail) file(ctx context.Context, conn *bus.Conn, current time.Time) error {
	through, seq, err := lastFiling(ctx, conn)
	if err != nil || through != t.filed {
		return err
	}
	writes, writeCtx := errgroup.WithContext(ctx)
	writes.SetLimit(parallel / 8) // the stream syncs one at a time, and reads wait behind them
	for account, charges := range t.byAccount {
		writes.Go(func() error { return fileAccount(writeCtx, conn, account, charges, current) })
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	if err = replace(ctx, conn, bus.FiledSubject, &ledgerv1.Batch{Version: version, FiledThrough: t.last}, seq); errors.Is(err, bus.ErrConflict) {
		return nil
	}
	return err
}

func fileAccount(ctx context.Context, conn *bus.Conn, account scope.ID, charges []logged, current time.Time) error {
	for conflicts := 0; conflicts < 20; {
		last, seq, err := lastPage(ctx, conn, account)
		if charges = after(last.GetThrough(), charges); err != nil || len(charges) == 0 {
			return err
		}
		page, err := link(ctx, conn, account, last, seq, nextPage(charges), current)
		if err == nil {
			err = replace(ctx, conn, pageSubject(account), page, seq)
		}
		switch {
		case errors.Is(err, bus.ErrConflict):
			conflicts++
		case err != nil || len(after(page.GetThrough(), charges)) == 0:
			return err
		}
	}
	return fmt.Errorf("a page: %w", bus.ErrConflict)
}

// nextPage takes the charges of as many whole messages as fit, and at least one.
func nextPage(charges []logged) *ledgerv1.Page {
	page := &ledgerv1.Page{Version: version}
	for size := 0; len(charges) > 0; {
		rest := after(charges[0].seq, charges)
		message := charges[:len(charges)-len(rest)]
		for _, c := range message {
			size += sizeOf(c.Charge)
		}
		if size > maxMessage && page.GetThrough() != 0 {
			break
		}
		for _, c := range message {
			page.Charges, page.Through = append(page.Charges, c.Charge), c.seq
		}
		charges = rest
	}
	return page
}

func replace(ctx context.Context, conn *bus.Conn, subject string, message stored, seq uint64) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return conn.Replace(ctx, subject, data, seq)
}
