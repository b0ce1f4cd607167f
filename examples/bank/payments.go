package bank

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	purchase = "purchase"
	payout   = "payout"

	ringSize = 7
	// Households share a device for no bad reason, so that a shared device alone proves nothing.
	couples  = 60
	families = 2
)

// habits are what a customer usually pays with.
type habits struct {
	customer                  Customer
	device, ip, iban, address string
}

func (g *generator) addPayments() {
	payers := make([]habits, customerCount)
	for i, at := range g.random.Perm(customerCount) {
		customer := g.bank.Customers[at]
		payers[i] = habits{customer: customer, device: g.device(), ip: g.homeIP(), iban: ibanOf(customer), address: customer.Address}
	}
	ring := payers[:ringSize]
	others := payers[ringSize:]
	shareDevices(others[:2*couples], 2)
	shareDevices(others[2*couples:][:3*families], 3)

	payments := g.ringPayments(ring)
	for len(payments) < paymentCount {
		payments = append(payments, g.ordinaryPayment(pick(g, others)))
	}
	slices.SortStableFunc(payments, func(a, b Payment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for i := range payments {
		payments[i].ID = fmt.Sprint("PAY-", 100001+i)
	}
	g.bank.Payments = payments
}

// shareDevices divides payers into households, each with one device and one IP address.
func shareDevices(payers []habits, size int) {
	for household := range slices.Chunk(payers, size) {
		for i := range household {
			household[i].device = household[0].device
			household[i].ip = household[0].ip
		}
	}
}

func (g *generator) ordinaryPayment(payer habits) Payment {
	payment := Payment{
		CustomerID: payer.customer.ID,
		Amount:     g.around(4000, 1.2),
		CreatedAt:  g.within(history),
		Status:     "settled",
		Country:    payer.customer.Country,
		DeviceID:   payer.device,
		IP:         payer.ip,
	}
	if g.oneIn(5) {
		payment.Kind = payout
		payment.PayoutIBAN = payer.iban
	} else {
		payment.Kind = purchase
		payment.DeliveryAddress = payer.address
	}
	if g.oneIn(25) {
		payment.Status = pick(g, []string{"declined", "refunded"})
	}
	if g.oneIn(40) { // on holiday, and on a network that strangers use too
		payment.Country = pick(g, countries)
		payment.IP = fmt.Sprint("203.0.113.", 1+g.random.IntN(254))
	}
	return payment
}

// ringPayments plants the ring. No one value joins all its members: the first three share a device,
// the third and the next two a payout account, and the fifth and the last two a delivery address.
// Each member spells the account and the address in their own way.
func (g *generator) ringPayments(ring []habits) []Payment {
	account := ring[2].iban
	drop := ring[4].address
	shareDevices(ring[:3], 3)
	ring[3].iban = inGroups(account)
	ring[4].iban = strings.ToLower(account)
	ring[5].address = strings.ToUpper(drop)
	ring[6].address = strings.ReplaceAll(drop, ",", "")

	var payments []Payment
	for _, member := range ring {
		g.bank.Ring = append(g.bank.Ring, member.customer.ID)
		for range 2 + g.random.IntN(3) {
			payments = append(payments, g.burst(member)...)
		}
	}
	return payments
}

// burst returns large purchases from abroad within a few minutes, and the payout that follows them.
func (g *generator) burst(member habits) []Payment {
	payment := Payment{
		CustomerID:      member.customer.ID,
		Kind:            purchase,
		CreatedAt:       g.within(20 * day).Add(-time.Hour),
		Country:         pick(g, countries),
		DeviceID:        member.device,
		IP:              member.ip,
		DeliveryAddress: member.address,
	}
	var payments []Payment
	for range 3 + g.random.IntN(2) {
		payment.Amount = g.around(70000, 0.4)
		payment.Status = pickEarly(g, []string{"settled", "held"})
		payments = append(payments, payment)
		payment.CreatedAt = payment.CreatedAt.Add(time.Duration(30+g.random.IntN(90)) * time.Second)
	}
	payment.Kind = payout
	payment.Amount = g.around(150000, 0.3)
	payment.DeliveryAddress = ""
	payment.PayoutIBAN = member.iban
	return append(payments, payment)
}

func (g *generator) device() string { return fmt.Sprintf("dev-%012x", g.random.Int64N(1<<48)) }

// homeIP returns an address from the range that is reserved for documentation.
func (g *generator) homeIP() string {
	return fmt.Sprintf("2001:db8:%x:%x::1", 1+g.random.IntN(0xffff), 1+g.random.IntN(0xffff))
}

// ibanOf returns a customer's own account. A prime step keeps the numbers apart, and makes them look unrelated.
func ibanOf(customer Customer) string { return iban(10_000_000 + customer.ID*40_009) }
