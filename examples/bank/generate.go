package bank

import (
	"math"
	"math/rand/v2"
	"time"
)

// DemoSeed is the seed of the bank that the demo serves.
const DemoSeed = 1

const (
	repCount      = 12
	customerCount = 2000
	invoiceCount  = 3000
	paymentCount  = 20000
	ticketCount   = 1500

	day = 24 * time.Hour
	// history is how far back the payments, invoices and tickets go.
	history = 180 * day
)

// Generate makes up a bank. The seed decides all but the times, which keep their distance from now.
func Generate(seed uint64, now time.Time) *Bank {
	g := &generator{
		random: rand.New(rand.NewPCG(seed, 0)), //nolint:gosec // the data has to be the same for a seed
		now:    now.UTC().Truncate(time.Second),
		bank:   &Bank{},
	}
	g.addReps()
	g.addCustomers()
	g.addInvoices()
	g.addPayments()
	g.addTickets()
	return g.bank
}

type generator struct {
	random *rand.Rand
	now    time.Time
	bank   *Bank
}

func pick[T any](g *generator, choices []T) T { return choices[g.random.IntN(len(choices))] }

// pickEarly favours the earlier choices, so that counts are uneven.
func pickEarly[T any](g *generator, choices []T) T {
	first := g.random.IntN(len(choices))
	second := g.random.IntN(len(choices))
	return choices[min(first, second)]
}

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// within returns a time in the span that ends now.
func (g *generator) within(span time.Duration) time.Time {
	seconds := 1 + g.random.Int64N(int64(span/time.Second))
	return g.now.Add(-time.Duration(seconds) * time.Second)
}

// around returns an amount from a log-normal distribution, so that a few are far above the median.
func (g *generator) around(median Pence, spread float64) Pence {
	return 100 + Pence(float64(median)*math.Exp(spread*g.random.NormFloat64()))
}
