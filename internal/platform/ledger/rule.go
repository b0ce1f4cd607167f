package ledger

import ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"

// standing is all that the rule needs to know of the account that a charge is for.
type standing struct {
	// spent is the total of the charge's budget so far.
	spent int64
	// cost is the charge's amount, plus one for each member not yet paid for.
	cost int64
	// previousRefused says that the account's previous charge did not fit.
	previousRefused bool
}

// verdict is what becomes of a charge.
type verdict struct {
	fits bool
	// spend is what is added to the budget. For a charge that does not fit it is
	// zero, unless the charge overdraws.
	spend int64
}

// decide is the rule for whether a charge fits.
//
// The log stores charges and not verdicts, so every replica of every release works
// the verdicts out again. The rule is therefore part of the stored format: a change
// to it changes what past charges have spent.
func decide(c *ledgerv1.Charge, s standing) verdict {
	if c.GetChained() && s.previousRefused {
		return verdict{}
	}
	// A policy can lower a limit below what has been spent, so left may be negative.
	// A charge that costs nothing fits even then.
	left := c.GetLimit() - s.spent
	if s.cost <= 0 || s.cost <= left {
		return verdict{fits: true, spend: s.cost}
	}
	if c.GetOverdraws() && s.spent < c.GetLimit() {
		return verdict{spend: left}
	}
	return verdict{}
}
