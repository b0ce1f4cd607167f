package ledger

import (
	"iter"
	"maps"

	"github.com/dataprism-go/dataprism/internal/model/scope"
)

// Spending adds up what the audit log says that accounts have spent. The zero value is empty.
type Spending struct {
	accounts map[scope.ID]map[Key]*spent
}

// spent is what the log says of one budget. A budget is charged either amounts or members.
type spent struct {
	amount int64
	// members maps each member to whether it fitted. One that lost a race counts, and is not paid for.
	members map[Key]bool
	// floor is the limit that an overdraft used up.
	floor int64
	// estimate is the most that records without their charges may have spent.
	estimate   int64
	lapsesUnix int64
}

func (s *Spending) of(budget Budget) *spent {
	if s.accounts == nil {
		s.accounts = map[scope.ID]map[Key]*spent{}
	}
	if s.accounts[budget.Account] == nil {
		s.accounts[budget.Account] = map[Key]*spent{}
	}
	budgets := s.accounts[budget.Account]
	if budgets[budget.Key] == nil {
		budgets[budget.Key] = &spent{}
	}
	return budgets[budget.Key]
}

// Add takes in a charge that was made. One that overdraws has used up its budget. So has one
// that lapses, which fits only once however many records name it.
func (s *Spending) Add(c Charge) {
	budget := s.of(c.Budget)
	if !c.Lapses.IsZero() {
		budget.lapsesUnix = max(budget.lapsesUnix, c.Lapses.Unix())
	}
	if c.Overdraws || !c.Lapses.IsZero() {
		budget.floor = max(budget.floor, c.Limit)
		return
	}
	budget.amount += c.Amount
	for _, member := range c.Members {
		if budget.members == nil {
			budget.members = map[Key]bool{}
		}
		if !budget.members[member] {
			budget.members[member] = int64(len(budget.members)) < c.Limit
		}
	}
}

// Estimate adds an amount that a budget may have been charged.
func (s *Spending) Estimate(budget Budget, amount int64) {
	if amount != 0 {
		s.of(budget).estimate += amount
	}
}

// Forget drops an account that can no longer be charged.
func (s *Spending) Forget(account scope.ID) { delete(s.accounts, account) }

// Accounts yields those that have spent something.
func (s *Spending) Accounts() iter.Seq[scope.ID] { return maps.Keys(s.accounts) }

// raise makes b count all that an account has spent, and lowers nothing. Both may hold the same
// charges, so amounts are not added up: the larger total stands. Members are known by name, so
// each one that b lacks is added. Raising b again changes nothing.
func (s *Spending) raise(account scope.ID, b *balances, withEstimates bool) {
	for key, budget := range s.accounts[account] {
		for member, fitted := range budget.members {
			if fitted && b.totals[member] == 0 {
				b.totals[member] = 1
				b.totals[key]++
			}
		}
		logged := budget.amount + int64(len(budget.members))
		if withEstimates {
			logged += budget.estimate
		}
		if budget.lapsesUnix != 0 && b.totals[key] == 0 {
			b.lapsing = append(b.lapsing, lapse{budget: key, unix: budget.lapsesUnix})
		}
		b.totals[key] = max(b.totals[key], logged, budget.floor)
	}
}
