package ledger

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// shortBook is the most pages that are read while other accounts' calls wait.
const shortBook = 4

var errLong = errors.New("the book has more pages")

// reading is a long book on its way in. The rest is set once done is closed.
type reading struct {
	done chan struct{}
	book *book
	err  error
}

func hasEnded(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// opening is the attempt to open one account's book.
type opening struct {
	*book
	obstacle
}

// open returns the requests whose books are all in memory, and gives each of the others its obstacle.
func (k *keeper) open(ctx context.Context, requests []*request) []*request {
	now, openings := time.Now(), map[scope.ID]*opening{}
	var loads errgroup.Group
	loads.SetLimit(parallel)
	for _, r := range requests {
		for _, account := range r.accounts() {
			if b := k.books[account]; b != nil {
				b.used = now
			} else if openings[account] == nil {
				openings[account] = k.startOpening(ctx, account, &loads)
			}
		}
	}
	if _ = loads.Wait(); len(openings) == 0 { // each opening has its own error
		return requests
	}
	for account, o := range openings {
		if errors.Is(o.err, errLong) {
			o.obstacle = obstacle{until: k.startReading(ctx, account)}
		} else if o.obstacle == (obstacle{}) {
			// The pages hold at least what the tail has let go of, and may be ahead of it.
			for _, c := range after(o.through, k.tail.byAccount[account]) {
				o.post(c.Charge)
			}
			o.used, k.books[account] = now, o.book
		}
	}
	return slices.DeleteFunc(slices.Clone(requests), func(r *request) bool {
		for _, account := range r.accounts() {
			if k.books[account] == nil {
				r.obstacle = openings[account].obstacle
			}
		}
		return r.obstacle != obstacle{}
	})
}

func (k *keeper) startOpening(ctx context.Context, account scope.ID, loads *errgroup.Group) *opening {
	o, most := &opening{book: newBook()}, shortBook
	if r := k.readings[account]; r != nil && !hasEnded(r.done) {
		o.until = r.done
	} else if r != nil && r.err != nil && time.Since(r.book.used) > 200*time.Millisecond { // those who waited for it have gone
		delete(k.readings, account)
	} else if r != nil { // only the pages that were filed meanwhile are left
		o.book, o.err, most = r.book, r.err, math.MaxInt
		delete(k.readings, account)
	}
	if o.obstacle == (obstacle{}) {
		loads.Go(func() error {
			o.err = o.readPages(ctx, k.bus, account, most)
			return nil
		})
	}
	return o
}

// startReading goes on even if the call that needed the book gives up.
func (k *keeper) startReading(ctx context.Context, account scope.ID) <-chan struct{} {
	r := &reading{done: make(chan struct{}), book: newBook()}
	k.readings[account] = r
	k.background.Go(func() {
		defer close(r.done)
		r.err = r.book.readPages(ctx, k.bus, account, math.MaxInt)
		r.book.used = time.Now()
	})
	return r.done
}

// readPages posts the account's pages that the book lacks, unless there are more than most.
func (b *book) readPages(ctx context.Context, conn *bus.Conn, account scope.ID, most int) error {
	var pages []*ledgerv1.Page
	page, _, err := lastPage(ctx, conn, account)
	for err == nil && page.GetThrough() > b.through {
		previous := page.GetPrevious()
		if pages, page = append(pages, page), new(ledgerv1.Page); previous != 0 && len(pages) == most {
			return errLong
		} else if previous != 0 {
			_, err = read(ctx, conn, bus.PageStream, bus.Selector{Seq: previous}, page)
		}
	}
	if err != nil {
		return err
	}
	for _, page := range slices.Backward(pages) {
		b.postPage(page)
	}
	return nil
}

func (b *book) postPage(page *ledgerv1.Page) {
	if page.GetPrevious() == 0 {
		*b = *newBook()
	}
	for _, c := range page.GetCharges() {
		b.post(c)
	}
	b.through = page.GetThrough()
}
