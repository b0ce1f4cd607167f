package bank

import (
	"slices"
	"time"
)

// tariff is the bank's published list of fees.
var tariff = []Line{
	{Item: "account fee", Price: 650},
	{Item: "foreign transfer", Price: 1225},
	{Item: "card replacement", Price: 800},
	{Item: "paper statement", Price: 175},
	{Item: "safe deposit box", Price: 4500},
}

func (g *generator) addInvoices() {
	times := make([]time.Time, invoiceCount)
	for i := range times {
		times[i] = g.growing()
	}
	slices.SortFunc(times, time.Time.Compare)
	for i, issuedAt := range times {
		invoice := Invoice{ID: i + 1, CustomerID: pick(g, g.bank.Customers).ID, IssuedAt: issuedAt, Status: "paid"}
		if g.oneIn(10) {
			invoice.Status = "unpaid"
		}
		for _, at := range g.random.Perm(len(tariff))[:1+g.random.IntN(3)] {
			line := tariff[at]
			line.Quantity = 1 + g.random.IntN(3)
			invoice.Lines = append(invoice.Lines, line)
			invoice.Total += Pence(line.Quantity) * line.Price
		}
		if g.oneIn(50) { // a fee was charged twice
			invoice.Total += invoice.Lines[0].Price
		}
		g.bank.Invoices = append(g.bank.Invoices, invoice)
	}
}

// growing returns a time that is more likely recent than old, as in a business that grows.
func (g *generator) growing() time.Time {
	first := g.within(history)
	second := g.within(history)
	if second.After(first) && g.oneIn(2) {
		return second
	}
	return first
}
