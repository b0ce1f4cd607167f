package bank

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Handler serves the bank's four systems, each under a path of its own.
func (b *Bank) Handler() http.Handler {
	mux := http.NewServeMux()
	b.customers().mount(mux, "/crm/customers")
	b.reps().mount(mux, "/crm/reps")
	b.accounts().mount(mux, "/billing/accounts")
	b.invoices().mount(mux, "/billing/invoices")
	b.payments().mount(mux, "/payments/payments")
	b.tickets().mount(mux, "/helpdesk/tickets")
	return mux
}

func (b *Bank) customers() collection[Customer] {
	id := func(c Customer) string { return strconv.Itoa(c.ID) }
	return collection[Customer]{records: b.Customers, id: id, filters: map[string]filter[Customer]{
		"id":            anyOf(id),
		"name_normal":   anyOf(func(c Customer) string { return normalWords(c.Name) }),
		"email_normal":  anyOf(func(c Customer) string { return strings.ToLower(c.Email) }),
		"phone_normal":  anyOf(func(c Customer) string { return normalCode(c.Phone) }),
		"country":       anyOf(func(c Customer) string { return c.Country }),
		"rep":           anyOf(func(c Customer) string { return c.RepID }),
		"updated_since": since(func(c Customer) time.Time { return c.UpdatedAt }),
	}}
}

func (b *Bank) reps() collection[Rep] {
	return collection[Rep]{records: b.Reps, id: func(r Rep) string { return r.ID }}
}

func (b *Bank) accounts() collection[Account] {
	return collection[Account]{records: b.Accounts, id: func(a Account) string { return strconv.Itoa(a.CustomerID) }}
}

func (b *Bank) invoices() collection[Invoice] {
	id := func(i Invoice) string { return strconv.Itoa(i.ID) }
	issuedAt := func(i Invoice) time.Time { return i.IssuedAt }
	return collection[Invoice]{records: b.Invoices, id: id, filters: map[string]filter[Invoice]{
		"customer": anyOf(func(i Invoice) string { return strconv.Itoa(i.CustomerID) }),
		"status":   anyOf(func(i Invoice) string { return i.Status }),
		"since":    since(issuedAt),
		"before":   before(issuedAt),
	}}
}

func (b *Bank) payments() collection[Payment] {
	id := func(p Payment) string { return p.ID }
	createdAt := func(p Payment) time.Time { return p.CreatedAt }
	return collection[Payment]{records: b.Payments, id: id, filters: map[string]filter[Payment]{
		"customer":       anyOf(func(p Payment) string { return strconv.Itoa(p.CustomerID) }),
		"status":         anyOf(func(p Payment) string { return p.Status }),
		"device":         anyOf(func(p Payment) string { return p.DeviceID }),
		"ip":             anyOf(func(p Payment) string { return p.IP }),
		"iban_normal":    anyOf(func(p Payment) string { return normalCode(p.PayoutIBAN) }),
		"address_normal": anyOf(func(p Payment) string { return normalWords(p.DeliveryAddress) }),
		"since":          since(createdAt),
		"before":         before(createdAt),
	}}
}

func (b *Bank) tickets() collection[Ticket] {
	id := func(t Ticket) string { return t.ID }
	return collection[Ticket]{records: b.Tickets, id: id, filters: map[string]filter[Ticket]{
		"customer":      anyOf(func(t Ticket) string { return strconv.Itoa(t.CustomerID) }),
		"rep":           anyOf(func(t Ticket) string { return t.RepID }),
		"status":        anyOf(func(t Ticket) string { return t.Status }),
		"q":             mentioning(func(t Ticket) string { return t.Body }),
		"updated_since": since(func(t Ticket) time.Time { return t.UpdatedAt }),
	}}
}

// normalWords is the normal form of a name or an address. The bank's have no accent, and no punctuation but commas.
func normalWords(text string) string { return strings.ToLower(strings.ReplaceAll(text, ",", "")) }

// normalCode is the normal form of an IBAN, or of a phone number that has its calling code.
func normalCode(text string) string { return strings.ToLower(strings.ReplaceAll(text, " ", "")) }
