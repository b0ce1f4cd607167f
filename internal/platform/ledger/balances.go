package ledger

import (
	"time"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
)

// balances is what one account has spent. It depends only on the account's
// charges and their order in the log, so every replica arrives at the same.
type balances struct {
	// totals has each budget's total, and 1 for each member that has been paid for.
	totals map[Key]int64
	// previousRefused says that the latest charge did not fit.
	previousRefused bool
	// lapsing lists the budgets that may be forgotten, in the order they were charged.
	lapsing []lapse
	// snapshotThrough is the last message of the log that the loaded snapshots cover.
	snapshotThrough uint64
	// lastUsed is when a request last named the account. It decides only eviction.
	lastUsed time.Time
	// base is set in a draft, whose totals add to those of base.
	base *balances
}

type lapse struct {
	budget Key
	unix   int64
}

func newBalances() *balances { return &balances{totals: map[Key]int64{}} }

// draft returns balances on which to try charges without changing b.
func (b *balances) draft() *balances { return &balances{totals: map[Key]int64{}, base: b} }

func (b *balances) total(key Key) int64 {
	if b.base != nil {
		return b.base.totals[key] + b.totals[key]
	}
	return b.totals[key]
}

// cost returns what a charge would add to its budget.
func (b *balances) cost(c *ledgerv1.Charge) int64 {
	cost := c.GetAmount()
	for _, member := range c.GetMembers() {
		if b.total(Key(member)) == 0 {
			cost++
		}
	}
	return cost
}

// apply decides the account's next charge, and carries the verdict out.
func (b *balances) apply(c *ledgerv1.Charge) verdict {
	budget := Key(c.GetBudget())
	v := decide(c, standing{spent: b.total(budget), cost: b.cost(c), previousRefused: b.previousRefused})
	b.previousRefused = !v.fits
	if v.spend != 0 {
		b.totals[budget] += v.spend
	}
	if !v.fits {
		return v
	}
	for _, member := range c.GetMembers() {
		b.totals[Key(member)] = 1
	}
	if c.GetLapsesUnix() != 0 {
		b.lapsing = append(b.lapsing, lapse{budget: budget, unix: c.GetLapsesUnix()})
	}
	return v
}

// forgetLapsed drops budgets that lapsed before now. It stops at the first that
// has not, so a budget may be kept too long but is never dropped early.
func (b *balances) forgetLapsed(now time.Time) {
	for len(b.lapsing) > 0 && b.lapsing[0].unix < now.Unix() {
		delete(b.totals, b.lapsing[0].budget)
		b.lapsing = b.lapsing[1:]
	}
}

// weight estimates the memory that b takes, counted in totals.
func (b *balances) weight() int {
	const whenEmpty = 8
	return whenEmpty + len(b.totals)
}
