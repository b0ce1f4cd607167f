package ledger

import (
	"sync/atomic"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

// request is one call's charges to make, or its budgets to read.
type request struct {
	// written is set before any of the charges is sent to the bus. It may be read at any time.
	written atomic.Bool

	charges []*ledgerv1.Charge
	reads   []Budget
	// readsNotes asks for the whole log to be read, and writesNote for a batch even if it has no charge.
	readsNotes, writesNote bool
	// isProbe asks for a write even if nothing is charged.
	isProbe bool
	// writing, if set, is closed when all the charges seem to fit and are about to be written.
	writing chan struct{}

	// fitted answers charges, and totals answers reads.
	fitted int
	totals []int64

	// If one of its accounts is not in memory, a request gets one of these in place
	// of an answer: the error of the account's load, or a channel that is closed
	// when that load ends.
	err        error
	retryAfter <-chan struct{}
}

func (req *request) allFitted() bool { return req.fitted == len(req.charges) }

// needsWholeLog reports whether an answer worked out from an old tail could be
// wrong. Charges that seem to fit are judged again where they land in the log, so
// an old tail will do for those. Nothing checks a read or a refusal again, and a
// refusal is wrong if another replica has since paid for the same member.
func (req *request) needsWholeLog() bool {
	return len(req.reads) > 0 || req.readsNotes || !req.allFitted()
}

func (req *request) accounts() []scope.ID {
	var all []scope.ID
	for _, c := range req.charges {
		all = append(all, accountOf(c))
	}
	for _, budget := range req.reads {
		all = append(all, budget.Account)
	}
	return all
}

// size returns the most bytes that the request adds to a message.
func (req *request) size() int {
	size := 0
	for _, c := range req.charges {
		size += sizeOf(c)
	}
	return size
}

// proposal is a charge to write to the log, and where it came from.
type proposal struct {
	request *request
	index   int
}

func (p proposal) charge() *ledgerv1.Charge { return p.request.charges[p.index] }

// propose tries the requests in order, and returns the charges that have to be
// written. It sets each request's fitted to what the log will decide unless another
// replica writes first. It does not change accounts, which must hold every account
// that the requests name.
func propose(accounts map[scope.ID]*balances, requests []*request) []proposal {
	t := trial{accounts: accounts, drafts: map[scope.ID]*balances{}}
	for _, req := range requests {
		req.fitted = t.try(req)
	}
	return t.proposals
}

// trial applies charges to drafts, so that each request sees those before it.
type trial struct {
	accounts, drafts map[scope.ID]*balances
	proposals        []proposal
}

// try proposes a request's charges up to the first that does not fit, and returns how many fit.
func (t *trial) try(req *request) (fitted int) {
	charged := map[scope.ID]bool{}
	for i, c := range req.charges {
		account := accountOf(c)
		// A charge that the log has already paid for needs no write. A draft does not
		// count here, since its charges may yet lose a race.
		if t.accounts[account].cost(c) == 0 {
			continue
		}
		// If an earlier charge of this request loses a race, this one must be void too.
		// Accounts are loaded and compacted apart, so a chain cannot span two of them.
		c.Chained = charged[account]
		charged[account] = true

		v := t.draft(account).apply(c)
		overdrawn := !v.fits && v.spend > 0
		if v.fits || overdrawn {
			t.proposals = append(t.proposals, proposal{request: req, index: i})
		}
		if !v.fits {
			return i
		}
	}
	return len(req.charges)
}

func (t *trial) draft(account scope.ID) *balances {
	if t.drafts[account] == nil {
		t.drafts[account] = t.accounts[account].draft()
	}
	return t.drafts[account]
}
