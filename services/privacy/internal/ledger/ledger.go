// Package ledger counts budgets exactly across replicas, with one synced write
// for all the calls that are waiting.
//
// Replicas append their charges to one log, and the order of the log decides
// which fit: a replica learns the place of its message from the acknowledgement,
// reads what others wrote before it, and posts it all to the accounts' books.
// Now and then the log's charges are filed in pages by account, so that a replica
// needs only the end of the log and the pages of the accounts in use.
package ledger

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"slices"
	"sync"
	"time"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/base/coalesce"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	version = 1
	// maxMessage limits a batch and a page, unless one call's charges are larger.
	maxMessage = 256 << 10
	// patience is how long a call waits for its charges.
	patience = 3 * time.Second
)

// Key names a budget or a member within an account.
type Key [16]byte

// KeyOf returns the key that parts name. It hides nothing: they must hold no value.
func KeyOf(parts ...string) Key {
	digest := sha256.Sum256(lenprefix.Join(parts...))
	return Key(digest[:])
}

// Budget is one total of one scope.
type Budget struct {
	Account scope.ID
	Key     Key
}

// Charge adds Amount to a budget, and one for each of some distinct Members that
// the budget has not seen. It fits if that costs nothing or stays within Limit.
type Charge struct {
	Budget
	Limit, Amount int64
	Members       []Key
	// Lapses, if set, is when nobody will charge the budget again.
	Lapses time.Time
	// Overdraws has an Amount that does not fit use up what is left.
	Overdraws bool
}

// Ledger is one replica's view of the budgets. It is safe for concurrent use.
type Ledger struct {
	queue  *coalesce.Queue[*request]
	keeper *keeper
}

// request is charges to make, or budgets to read.
type request struct {
	charges []*ledgerv1.Charge
	fitted  int
	// writing, if set, is closed when all the charges seem to fit and are about to be written.
	writing chan struct{}
	reads   []Budget
	totals  []int64
	// obstacle is set instead of a result.
	obstacle
}

// obstacle is why a book is not open: an error, or a reading that ends when until is closed.
type obstacle struct {
	err   error
	until <-chan struct{}
}

func (r *request) accounts() (all []scope.ID) {
	for _, c := range r.charges {
		all = append(all, accountOf(c))
	}
	for _, b := range r.reads {
		all = append(all, b.Account)
	}
	return all
}

// New starts a ledger. It reads nothing until it is first used.
func New(conn *bus.Conn, log *slog.Logger) *Ledger { return start(conn, log, usualBounds()) }

func start(conn *bus.Conn, log *slog.Logger, b bounds) *Ledger {
	k := &keeper{bus: conn, log: log, bounds: b}
	return &Ledger{coalesce.New(maxMessage, k.serve), k}
}

// Close abandons what is unwritten.
func (l *Ledger) Close() {
	l.queue.Close()
	l.keeper.background.Wait()
}

// Charge makes charges in order, as far as the first that does not fit, and
// returns how many did. Those are durable by then, and never refunded. After an
// error any of them may have been made.
//
// No budget ever passes its limit. Where replicas race for the last of a budget,
// the loser's later charges to other accounts are made all the same.
func (l *Ledger) Charge(ctx context.Context, charges ...Charge) (fitted int, err error) {
	return l.ChargeWhile(ctx, nil, charges...)
}

// ChargeWhile is Charge, and waits for meanwhile too. That may run during the
// write, if nothing but a race or a failure can still refuse the charges.
func (l *Ledger) ChargeWhile(ctx context.Context, meanwhile func(), charges ...Charge) (fitted int, err error) {
	r, size := &request{}, 0
	if meanwhile != nil {
		var running sync.WaitGroup
		defer running.Wait()
		ended := make(chan struct{})
		defer close(ended)
		r.writing = make(chan struct{})
		running.Go(func() {
			select {
			case <-r.writing:
				meanwhile()
			case <-ended:
			}
		})
	}
	for _, c := range charges {
		encoded := &ledgerv1.Charge{Account: c.Account[:], Budget: c.Key[:], Limit: c.Limit, Amount: c.Amount, Overdraws: c.Overdraws}
		for i := range c.Members {
			encoded.Members = append(encoded.Members, c.Members[i][:])
		}
		if !c.Lapses.IsZero() {
			encoded.LapsesUnix = c.Lapses.Unix()
		}
		r.charges, size = append(r.charges, encoded), size+sizeOf(encoded)
	}
	if err := l.submit(ctx, r, size); err != nil {
		return 0, err
	}
	return r.fitted, nil
}

// Totals returns what has been spent of each budget, by all replicas.
func (l *Ledger) Totals(ctx context.Context, budgets ...Budget) ([]int64, error) {
	r := &request{reads: slices.Clone(budgets)}
	if err := l.submit(ctx, r, 0); err != nil {
		return nil, err
	}
	return r.totals, nil
}

func (l *Ledger) submit(ctx context.Context, r *request, size int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if err := l.queue.Submit(ctx, r, size); err != nil {
			return err
		} else if r.until == nil {
			return r.err
		}
		select {
		case <-r.until:
			r.obstacle = obstacle{}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// sizeOf returns the most bytes that a charge takes in a message.
func sizeOf(c *ledgerv1.Charge) int { return 96 + (len(Key{})+2)*len(c.GetMembers()) }

func accountOf(c *ledgerv1.Charge) scope.ID { return scope.ID(c.GetAccount()) }
