package ledger

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

// Tally collects what one step of a call is charged, until an audit record holds it.
// [Spending] adds those records up again if the ledger is lost. A nil Tally is empty,
// and stays so.
type Tally struct {
	mu      sync.Mutex
	charges []Charge
	// spent is set if any of them was written, and so may have cost something.
	spent bool
}

type tallyKey struct{}

// WithTally returns a context under which every charge is added to a new tally.
func WithTally(ctx context.Context) context.Context {
	return context.WithValue(ctx, tallyKey{}, &Tally{})
}

// TallyOf returns a context's tally, or nil.
func TallyOf(ctx context.Context) *Tally {
	t, _ := ctx.Value(tallyKey{}).(*Tally)
	return t
}

// add takes in charges of which the first fitted were made. The next one is kept only if it overdraws.
func (t *Tally) add(charges []Charge, fitted int, written bool) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spent = t.spent || written
	for _, c := range charges[:fitted] {
		isFree := c.Amount == 0 && len(c.Members) == 0
		// A charge that lapses is named by its call, so the record needs no copy of it.
		if isFree || !c.Lapses.IsZero() {
			continue
		}
		c.Overdraws = false
		t.charges = append(t.charges, c)
	}
	if fitted < len(charges) && charges[fitted].Overdraws {
		t.charges = append(t.charges, charges[fitted])
	}
}

// HasSpent reports whether the tally holds a charge that may have cost something. A member that
// was paid for before costs nothing, so budgets bound how often this is true.
func (t *Tally) HasSpent() bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.spent && len(t.charges) > 0
}

// Encode returns the charges for a record of a scope, or nil if there are none. It is a Batch in
// which that scope's account is left out, and only a charge that did not fit overdraws.
func (t *Tally) Encode(in scope.ID) ([]byte, error) {
	if t == nil {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.charges) == 0 {
		return nil, nil
	}
	batch := &ledgerv1.Batch{Version: version}
	for _, c := range t.charges {
		encoded := c.encode()
		if c.Account == in {
			encoded.Account = nil
		}
		batch.Charges = append(batch.Charges, encoded)
	}
	return proto.Marshal(batch)
}

// Clear empties the tally, once a record holds its charges.
func (t *Tally) Clear() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charges = nil
	t.spent = false
}

// DecodeTally returns the charges that [Tally.Encode] was given.
func DecodeTally(in scope.ID, data []byte) ([]Charge, error) {
	batch := &ledgerv1.Batch{}
	err := proto.Unmarshal(data, batch)
	if err != nil || batch.GetVersion() != version {
		return nil, errUnreadable
	}
	var charges []Charge
	for _, c := range batch.GetCharges() {
		if len(c.GetAccount()) == 0 {
			c.Account = in[:]
		}
		if isMalformed(c) {
			return nil, errUnreadable
		}
		charge := Charge{
			Budget:    Budget{Account: accountOf(c), Key: Key(c.GetBudget())},
			Limit:     c.GetLimit(),
			Amount:    c.GetAmount(),
			Overdraws: c.GetOverdraws(),
		}
		for _, member := range c.GetMembers() {
			charge.Members = append(charge.Members, Key(member))
		}
		charges = append(charges, charge)
	}
	return charges, nil
}
