package ledger

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// Remains is what can still be read of a ledger that may be damaged. Unlike a replica, it passes
// over a message that is missing, so its totals are lower bounds. A bus that fails is an error.
type Remains struct {
	bus *bus.Conn
	// end is the last message of the log that was read.
	end uint64
	// compacted is how far the last marker says that snapshots reach.
	compacted uint64
	// wholeFrom is the first of the messages that follow each other without a gap, up to lastRead.
	wholeFrom, lastRead uint64
	// byAccount holds all that the log retains. A compacted charge stands in for a lost snapshot.
	byAccount map[scope.ID][]entry
	notes     progressNotes
}

// ReadRemains reads the ledger's log. It writes nothing.
func ReadRemains(ctx context.Context, conn *bus.Conn) (*Remains, error) {
	stream, err := conn.Census(ctx, bus.LedgerStream, "")
	if err != nil {
		return nil, err
	}
	r := &Remains{bus: conn, end: stream.LastSeq, byAccount: map[scope.ID][]entry{}}
	err = eachMessage(ctx, conn, bus.LedgerStream, stream.FirstSeq, r.end, func(message bus.Message) error {
		batch := &ledgerv1.Batch{}
		err := decode(message.Data, batch)
		if errors.Is(err, errUnreadable) {
			return nil
		}
		if err != nil {
			return err
		}
		if r.lastRead == 0 || message.Seq != r.lastRead+1 {
			r.wholeFrom = message.Seq
		}
		r.lastRead = message.Seq
		r.notes.add(batch)
		r.compacted = max(r.compacted, batch.GetFiledThrough())
		for _, c := range batch.GetCharges() {
			account := accountOf(c)
			r.byAccount[account] = append(r.byAccount[account], entry{seq: message.Seq, charge: c})
		}
		return nil
	})
	return r, err
}

// Progress returns how far each replica last noted that it had written to the queues.
func (r *Remains) Progress() []auditlog.Progress { return r.notes.all() }

// HasGap reports whether a message that is not yet compacted cannot be read.
func (r *Remains) HasGap() bool { return r.lastRead < r.end || r.wholeFrom > r.compacted+1 }

// Total returns the least that a budget has spent, and whether a snapshot of its account cannot be read.
func (r *Remains) Total(ctx context.Context, budget Budget) (total int64, isDamaged bool, err error) {
	subject := snapshotSubject(budget.Account)
	// The census comes first, so that a snapshot which is written meanwhile is not taken for a damaged one.
	stream, err := r.bus.Census(ctx, bus.PageStream, subject)
	if err != nil {
		return 0, false, err
	}
	account, err := r.load(ctx, budget.Account)
	if err != nil {
		return 0, false, err
	}
	return account.total(budget.Key), stream.Subjects[subject] > 0 && !account.hasWholeChain, nil
}

// salvaged is what remains of one account.
type salvaged struct {
	*balances
	// hasWholeChain is false if the account has no snapshot, or one that cannot be read.
	hasWholeChain bool
	// isCurrent says that a whole chain holds all of its charges, and covers no message that the log has lost.
	isCurrent bool
}

func (r *Remains) load(ctx context.Context, account scope.ID) (salvaged, error) {
	chain, isWhole, err := r.readChain(ctx, account)
	if err != nil {
		return salvaged{}, err
	}
	b := newBalances()
	for _, s := range slices.Backward(chain) {
		b.applySnapshot(s)
	}
	uncompacted := entriesAfter(b.snapshotThrough, r.byAccount[account])
	for _, e := range uncompacted {
		b.apply(e.charge)
	}
	isCurrent := isWhole && len(uncompacted) == 0 && b.snapshotThrough <= r.end
	return salvaged{balances: b, hasWholeChain: isWhole, isCurrent: isCurrent}, nil
}

// readChain returns an account's snapshots, the newest first, back to a full or a missing one.
func (r *Remains) readChain(ctx context.Context, account scope.ID) (chain []*snapshot, isWhole bool, err error) {
	selector := bus.Selector{LastOn: snapshotSubject(account)}
	isOthers := func(c *ledgerv1.Charge) bool { return accountOf(c) != account }
	for {
		message, err := r.bus.Get(ctx, bus.PageStream, selector)
		if errors.Is(err, bus.ErrNotFound) {
			return chain, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		s := &snapshot{}
		err = decode(message.Data, s)
		if errors.Is(err, errUnreadable) {
			return chain, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		// NATS uses the numbers of a lost tail again, so a link can lead anywhere.
		if s.GetPrevious() >= message.Seq || slices.ContainsFunc(s.GetCharges(), isOthers) {
			return chain, false, nil
		}
		chain = append(chain, s)
		if isFull(s) {
			return chain, true, nil
		}
		selector = bus.Selector{Seq: s.GetPrevious()}
	}
}

// eachMessage visits, in order, those of a stream's messages from first to last that can be read.
func eachMessage(ctx context.Context, conn *bus.Conn, stream string, first, last uint64, visit func(bus.Message) error) error {
	for from := max(first, 1); from <= last; from += parallelReads {
		messages := make([]bus.Message, min(last-from+1, parallelReads))
		var reads errgroup.Group
		for i := range uint64(len(messages)) {
			reads.Go(func() (err error) {
				messages[i], err = conn.Get(ctx, stream, bus.Selector{Seq: from + i})
				if errors.Is(err, bus.ErrNotFound) {
					return nil
				}
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for _, message := range messages {
			if message.Seq == 0 {
				continue
			}
			if err := visit(message); err != nil {
				return err
			}
		}
	}
	return nil
}
