// Package ledger counts budgets exactly across replicas, with one synced write
// for all the calls that are waiting.
//
// Every replica appends its charges to one log, and applies the whole log in
// order by one rule, [decide]. All replicas therefore agree on which charges fit,
// without a lock or a leader.
//
// The log keeps only its latest messages. Compaction copies older charges into
// snapshots, a chain of them for each account, so a replica needs only the tail
// of the log and the snapshots of the accounts in use. In the stored format a
// snapshot is called a Page, and compacted is called filed.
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
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

// callTimeout is how long a call waits for the ledger.
const callTimeout = 3 * time.Second

// Key names a budget or a member within an account.
type Key [16]byte

// KeyOf returns the key that parts name. The hash has no secret, so anyone who
// reads the bus can test guesses: parts must hold no sensitive value.
func KeyOf(parts ...string) Key {
	digest := sha256.Sum256(lenprefix.Join(parts...))
	return Key(digest[:])
}

// Budget is one total of one scope.
type Budget struct {
	Account scope.ID
	Key     Key
}

// Charge asks a budget for its cost, which is Amount plus one for each of Members
// that the account has not yet paid for. It fits if it costs nothing, or if the
// budget's total stays within Limit.
type Charge struct {
	Budget
	Limit, Amount int64
	// Members must be distinct.
	Members []Key
	// Lapses, if set, is when the ledger may forget the budget. The caller must not
	// charge it after that, since it could start again from zero.
	Lapses time.Time
	// Overdraws makes a charge that does not fit use up what is left of the budget.
	Overdraws bool
}

// encode returns the charge as it is stored.
func (c Charge) encode() *ledgerv1.Charge {
	encoded := &ledgerv1.Charge{
		Account:   c.Account[:],
		Budget:    c.Key[:],
		Limit:     c.Limit,
		Amount:    c.Amount,
		Overdraws: c.Overdraws,
	}
	for i := range c.Members {
		encoded.Members = append(encoded.Members, c.Members[i][:])
	}
	if !c.Lapses.IsZero() {
		encoded.LapsesUnix = c.Lapses.Unix()
	}
	return encoded
}

// Ledger is one replica's view of the budgets. It is safe for concurrent use.
type Ledger struct {
	queue   *coalesce.Queue[*request]
	replica *replica
}

// New starts a ledger. It reads nothing until it is first used.
func New(conn *bus.Conn, monitor *integrity.Monitor, log *slog.Logger) *Ledger {
	return start(conn, monitor, log, defaultBounds())
}

func start(conn *bus.Conn, monitor *integrity.Monitor, log *slog.Logger, b bounds) *Ledger {
	r := &replica{bus: conn, monitor: monitor, log: log, bounds: b}
	return &Ledger{queue: coalesce.New(maxMessage, r.serve), replica: r}
}

// Close stops the ledger. Calls that are still waiting get an error, and no
// charge that was reported to fit is lost.
func (l *Ledger) Close() {
	l.queue.Close()
	l.replica.background.Wait()
}

// Charge makes charges in order, up to the first that does not fit, and returns
// how many fitted.
//
// Durability: with a nil error, the bus has stored the charges that fitted, and
// every replica counts them. They are never refunded, even if a later charge of
// the same call did not fit.
//
// Retries: after an error, any of the charges may have been stored, or may yet
// be. The ledger never repeats a write. A caller who repeats the call may pay an
// Amount twice, but never pays twice for a member.
//
// Races: no budget ever passes its limit. If another replica takes the last of a
// budget while these charges are being written, the later charges to that account
// are void, but those to other accounts are still made.
func (l *Ledger) Charge(ctx context.Context, charges ...Charge) (fitted int, err error) {
	return l.ChargeWhile(ctx, nil, charges...)
}

// ChargeWhile is Charge, and lets the caller overlap other work with the write.
//
// It runs meanwhile at most once, and only when all the charges fit as far as
// this replica knows. A race or a failure can still refuse them afterwards. It may
// also skip meanwhile, such as when nothing has to be written, so the caller has to
// note whether it ran. If it started, it has ended when ChargeWhile returns.
//
// The charges are added to the [Tally] of ctx: before meanwhile, if that runs.
func (l *Ledger) ChargeWhile(ctx context.Context, meanwhile func(), charges ...Charge) (fitted int, err error) {
	tally := TallyOf(ctx)
	isTallied := false
	var tallyFirst func()
	if meanwhile != nil {
		tallyFirst = func() {
			tally.add(charges, len(charges), true)
			isTallied = true
			meanwhile()
		}
	}
	req := &request{}
	fitted, err = l.charge(ctx, req, tallyFirst, charges)
	if isTallied {
		return fitted, err
	}
	written := req.written.Load()
	if err == nil {
		tally.add(charges, fitted, written)
	} else if written {
		tally.add(charges, len(charges), true) // any of them may have been stored
	}
	return fitted, err
}

func (l *Ledger) charge(ctx context.Context, req *request, meanwhile func(), charges []Charge) (fitted int, err error) {
	for _, c := range charges {
		req.charges = append(req.charges, c.encode())
	}
	if meanwhile != nil {
		req.writing = make(chan struct{})
		finish := runOnSignal(req.writing, meanwhile)
		defer finish()
	}
	if err := l.submit(ctx, req); err != nil {
		return 0, err
	}
	return req.fitted, nil
}

// runOnSignal runs work in the background once signal is closed. The function
// that it returns cancels work that has not started, and waits for work that has.
func runOnSignal(signal <-chan struct{}, work func()) (finish func()) {
	cancelled := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		select {
		case <-signal:
			work()
		case <-cancelled:
		}
	})
	return func() {
		close(cancelled)
		running.Wait()
	}
}

// Totals returns what has been spent of each budget. It counts every charge that
// any replica had stored before the call. It charges nothing, so it is safe to repeat.
func (l *Ledger) Totals(ctx context.Context, budgets ...Budget) ([]int64, error) {
	req := &request{reads: slices.Clone(budgets)}
	if err := l.submit(ctx, req); err != nil {
		return nil, err
	}
	return req.totals, nil
}

// Probe returns nil if the log can be read to its end, and has taken a write within the last
// seconds. If nothing has been charged for that long, it writes a message without charges.
func (l *Ledger) Probe(ctx context.Context) error { return l.submit(ctx, &request{isProbe: true}) }

// submit has the replica serve a request. After an error the replica may still be
// writing to the request, so the caller must not read it.
func (l *Ledger) submit(ctx context.Context, req *request) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	size := req.size()
	for {
		if err := l.queue.Submit(ctx, req, size); err != nil {
			return err
		}
		if req.retryAfter == nil {
			return req.err
		}
		// A request that is put off has had nothing written, so it is safe to submit again.
		select {
		case <-req.retryAfter:
			req.retryAfter = nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
