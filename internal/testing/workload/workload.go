// Package workload is the made-up business that the benchmarks measure. No
// binary of the product links it.
package workload

import (
	"fmt"
	"strconv"
	"strings"
)

// Source is one system's rules and records.
type Source struct {
	Name string
	// Entity is the YAML of its entity's keys, all but get.
	Entity string
	// Records appends the JSON list that the source holds about a person.
	Records func(out []byte, p Person) []byte
}

// Business is three sources that hold about 2 KB on each person, a third of it free text.
var Business = []Source{Profile, Payments, Tickets}

// File returns the source's catalogue file under a name, with an entity for each type.
func (s Source) File(name, baseURL string, types ...string) []byte {
	file := fmt.Appendf(nil, "version: 1\nsource: %s\nregion: GB\nconnector: {rest: {base_url: %q}}\nentities:\n", name, baseURL)
	for _, t := range types {
		file = s.AppendEntity(file, t)
	}
	return file
}

// AppendEntity adds the source's entity, under a type, to a catalogue file.
func (s Source) AppendEntity(file []byte, entityType string) []byte {
	keys := strings.NewReplacer("SELF", entityType, "\n", " ").Replace(s.Entity)
	return fmt.Appendf(file, "  %s: {get: '/{id}', %s}\n", entityType, keys)
}

// Profile knows who a person is.
var Profile = Source{"profile", `identity: true, fields: {id: {id: SELF},
firstName: {class: PII, namespace: PERSON_FIRST_NAME}, lastName: {class: PII, namespace: PERSON_LAST_NAME},
email: {class: CONTACT, namespace: EMAIL}, phone: {class: CONTACT, namespace: PHONE}, birthDate: {class: PII, namespace: BIRTH_DATE},
address: {fields: {street: {class: ADDRESS, namespace: ADDRESS}, city: {class: ADDRESS, namespace: CITY},
postcode: {class: ADDRESS, namespace: POSTCODE}, country: {safe: closed set}}},
segment: {safe: closed set}, status: {safe: closed set}, marketingOptIn: {safe: flag}, plan: {safe: product code},
riskModel: {drop: not needed}, note: {text: true}}`,
	func(out []byte, p Person) []byte {
		return fmt.Appendf(out, `[{"id":%d,"firstName":"%s","lastName":"%s","email":"%s","phone":"%s","birthDate":"%s",`+
			`"address":{"street":"%s","city":"%s","postcode":"%s","country":"GB"},"segment":"retail","status":"active","marketingOptIn":false,`+
			`"plan":"%s","riskModel":{"score":0.%d,"version":"v7"},"note":"%s prefers to be called on %s in the afternoon, and has asked twice for paper statements."}]`,
			p.ID, p.First, p.Last, p.Email(), p.Phone(), p.date(1950, 50, 0), p.street(), p.pick(cities, 5), p.postcode(), p.Plan(), p.draw(6, 99), p.First, p.Phone())
	}}

// Payments has records with no free text.
var Payments = Source{"payments", `fields: {paymentId: {id: PAYMENT}, payerId: {ref: SELF, owner: true},
payerName: {class: PII, namespace: PERSON_NAME}, account: {class: BANKING, namespace: BANK_ACCOUNT},
amount: {class: FINANCIAL, namespace: FINANCIAL_VALUE}, currency: {safe: closed set}, paidAt: {class: PII, namespace: DATE},
method: {safe: closed set}, status: {safe: closed set}, attempts: {safe: count}}`,
	func(out []byte, p Person) []byte { return AppendPayments(out, p, 4) }}

// AppendPayments appends a list of a person's payments.
func AppendPayments(out []byte, p Person, count int) []byte {
	return AppendPaymentsFrom(out, p, 0, count)
}

// AppendPaymentsFrom is AppendPayments for a list that leaves out the first few.
func AppendPaymentsFrom(out []byte, p Person, first, count int) []byte {
	return appendList(out, count, func(out []byte, i int) []byte {
		i += first
		return fmt.Appendf(out, `{"paymentId":"pay_%d_%d","payerId":%d,"payerName":"%s %s","account":"GB29NWBK6016%010d","amount":%d.%02d,`+
			`"currency":"GBP","paidAt":"%sT%02d:%02d:07Z","method":"direct_debit","status":"settled","attempts":1}`,
			p.ID, i, p.ID, p.First, p.Last, p.draw(7, 1e9), 5+p.draw(100+i, 900), p.draw(200+i, 100), p.date(2021, 4, 300+i), p.draw(400+i, 24), p.draw(500+i, 60))
	})
}

// Tickets is mostly free text.
var Tickets = Source{"tickets", `fields: {ticketId: {id: TICKET}, requesterId: {ref: SELF, owner: true},
requesterEmail: {class: CONTACT, namespace: EMAIL}, channel: {safe: closed set}, priority: {safe: closed set}, body: {text: true}}`,
	func(out []byte, p Person) []byte { return AppendTickets(out, p, 2) }}

// AppendTickets appends a list of a person's tickets.
func AppendTickets(out []byte, p Person, count int) []byte {
	return appendList(out, count, func(out []byte, i int) []byte {
		return fmt.Appendf(out, `{"ticketId":"T-%d-%d","requesterId":%d,"requesterEmail":"%s","channel":"email","priority":"normal","body":"%s"}`,
			p.ID, i, p.ID, p.Email(), p.Message(i))
	})
}

// Directory is one of many systems that each hold a little about a person.
var Directory = Source{"directory", `fields: {id: {id: SELF}, name: {class: PII, namespace: PERSON_NAME},
email: {class: CONTACT, namespace: EMAIL}, plan: {safe: product code}, status: {safe: closed set}}`,
	func(out []byte, p Person) []byte {
		return fmt.Appendf(out, `[{"id":%d,"name":"%s %s","email":"%s","plan":"%s","status":"active"}]`, p.ID, p.First, p.Last, p.Email(), p.Plan())
	}}

func appendList(out []byte, count int, element func([]byte, int) []byte) []byte {
	out = append(out, '[')
	for i := range count {
		if i > 0 {
			out = append(out, ',')
		}
		out = element(out, i)
	}
	return append(out, ']')
}

// Subject returns the person's id as a caller gives it.
func (p Person) Subject() string { return strconv.Itoa(p.ID) }
