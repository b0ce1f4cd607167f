package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
)

// Kind names what a budget counts.
type Kind string

// The budgets.
const (
	Reads         Kind = "reads"
	Subjects      Kind = "subjects"
	DailySubjects Kind = "daily"
	RealIDs       Kind = "realids"
	Bytes         Kind = "bytes"
	Approvals     Kind = "approvals"
	Scanned       Kind = "scanned"
	TypedTags     Kind = "tags"
	DeskSubjects  Kind = "desk"
	releases      Kind = "releases"
	approvalUses  Kind = "uses"
)

// Budget is one total and its limit.
type Budget struct {
	Scope scope.ID
	Kind  Kind
	// Marker narrows the budget to one subject or role.
	Marker string
	Limit  int64
}

// InLedger returns the name under which the ledger counts the budget.
func (b Budget) InLedger() ledger.Budget {
	return ledger.Budget{Account: b.Scope, Key: ledger.KeyOf(string(b.Kind), b.Marker)}
}

// Charge is something to take from a budget.
type Charge = ledger.Charge

// Take returns the charge of an amount.
func (b Budget) Take(amount int64) Charge {
	return Charge{Budget: b.InLedger(), Limit: b.Limit, Amount: amount}
}

// Drain is Take for an amount that tells the caller something. One that does not
// fit ends the budget, or its size could be asked about again and again for nothing.
func (b Budget) Drain(amount int64) Charge {
	c := b.Take(amount)
	c.Overdraws = true
	return c
}

// Count returns the charge of one for each of some distinct markers that the
// budget has not seen. It is refused whole, so that one wide search does not use
// up what is left for narrow ones, and a refused marker stays unseen.
func (b Budget) Count(markers ...string) Charge {
	c := b.Take(0)
	for _, marker := range markers {
		c.Members = append(c.Members, ledger.KeyOf(string(b.Kind), b.Marker, marker))
	}
	return c
}

// clockSkew is how far apart the clocks of two replicas may be.
const clockSkew = 2 * time.Minute

// Once returns a charge that fits only once for a call, whose grant ends at expiry.
func Once(in scope.ID, callID string, expiry time.Time) Charge {
	c := Budget{Scope: in, Kind: releases, Marker: callID, Limit: 1}.Take(1)
	c.Lapses = expiry.Add(clockSkew)
	return c
}

// ErrRepeated means that a call has been charged before.
var ErrRepeated = errors.New("the call was already charged")

// Pay makes charges in order, and refuses at the first that does not fit. Those
// before it stay made.
func (s *Store) Pay(ctx context.Context, charges ...Charge) error {
	return s.PayWhile(ctx, nil, charges...)
}

// PayWhile is Pay, and may run meanwhile during the write if the charges seem to fit.
func (s *Store) PayWhile(ctx context.Context, meanwhile func(), charges ...Charge) error {
	costsSomething := slices.ContainsFunc(charges, func(c Charge) bool { return c.Amount > 0 || len(c.Members) > 0 })
	if !costsSomething {
		return nil
	}
	fitted, err := s.ledger.ChargeWhile(ctx, meanwhile, charges...)
	if err != nil {
		return unavailable(err)
	}
	if fitted == len(charges) {
		return nil
	}
	return RefusalOf(charges[fitted])
}

var errApprovalReused = errors.New("the bus held an approval that had been used, so its stream of approvals has lost messages")

// PayApproved is PayWhile for a call that has claimed an approval, and first charges the approval's
// one use. Damage in the middle of the stream of approvals cannot be noticed, and can bring
// back one that was used. A gap in the ledger is noticed.
func (s *Store) PayApproved(ctx context.Context, in scope.ID, approval string, meanwhile func(), others ...Charge) error {
	use := Budget{Scope: in, Kind: approvalUses, Marker: approval, Limit: 1}.Take(1)
	charges := append([]Charge{use}, others...)
	fitted, err := s.ledger.ChargeWhile(ctx, meanwhile, charges...)
	switch {
	case err != nil:
		return unavailable(err)
	case fitted == 0:
		return unavailable(errApprovalReused)
	case fitted < len(charges):
		return RefusalOf(charges[fitted])
	}
	return nil
}

// RefusalOf returns the error for a charge that did not fit.
func RefusalOf(c Charge) error {
	// Only a charge that Once made lapses.
	if !c.Lapses.IsZero() {
		return ErrRepeated
	}
	scanned := Budget{Scope: c.Account, Kind: Scanned}
	if c.Budget == scanned.InLedger() {
		return refusal.ScanBudget.In("")
	}
	desk := Budget{Scope: c.Account, Kind: DeskSubjects}
	if c.Budget == desk.InLedger() {
		return refusal.DeskBudget.In("")
	}
	return refusal.ScopeReadBudget
}
