package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/examples/bank"
	"github.com/dataprism-go/dataprism/test/stack"
)

// These are the questions whose answers a person has to act on. The agent drafts, and the draft is revealed at the desk.

// reveal returns a draft with its real values. Nothing in it may be left unresolved.
func (q *inquiry) reveal(draft string) string {
	q.t.Helper()
	revealed := q.Reveal(questionsCase, draft)
	if revealed.Code != "" || len(revealed.Unresolved) > 0 {
		q.t.Fatalf("the draft was not revealed whole:\n%s\n%s", draft, revealed.Body)
	}
	return revealed.Text
}

// askForAReply answers a customer who waits for a refund.
func askForAReply(q *inquiry) {
	refundsOf := func(customer int) []bank.Payment {
		return matching(q.paymentsOf(customer), func(p bank.Payment) bool { return p.Status == "refunded" })
	}
	ticket := matching(q.bank.Tickets, func(t bank.Ticket) bool {
		return strings.Contains(t.Body, "waiting for my refund") && len(refundsOf(t.CustomerID)) == 1
	})[0]

	found := q.agent.get(`{"entityType": "TICKET", "subjectId": %q}`, ticket.ID)
	linkOf := func(field string) string { return found.Links[found.records()[0].text(field)].SubjectID }
	customer := q.agent.get(`{"entityType": "CUSTOMER", "subjectId": %q, "sources": ["crm"], "fields": ["name", "email"]}`, linkOf("customer_id")).records()[0]
	rep := q.agent.get(`{"entityType": "EMPLOYEE", "subjectId": %q, "fields": ["name"]}`, linkOf("rep_id")).records()[0]
	refund := q.agent.search(`{"entityType": "PAYMENT", "fields": ["id"], "links": false,
		"filters": [{"field": "customer_id", "op": "eq", "value": %q}, {"field": "status", "op": "eq", "value": "refunded"}]}`,
		linkOf("customer_id")).records()[0].text("id")

	const reply = "To: %s\nSubject: Your ticket %s\n\nDear %s,\n\nWe have refunded the £%s that you paid at %s.\n\n%s"
	got := q.reveal(fmt.Sprintf(reply,
		customer.text("email"), found.Subject, customer.text("name"), "{{"+refund+".amount}}", "{{"+refund+".created_at}}", rep.text("name")))

	realCustomer := q.bank.Customers[ticket.CustomerID-1]
	realRefund := refundsOf(ticket.CustomerID)[0]
	realRep := matching(q.bank.Reps, func(r bank.Rep) bool { return r.ID == ticket.RepID })[0]
	wantEqual(q.t, "the reply", got, fmt.Sprintf(reply,
		realCustomer.Email, ticket.ID, realCustomer.Name, realRefund.Amount, realRefund.CreatedAt.Format(time.RFC3339), realRep.Name))
}

// askWhomToBlock names a payout beside each account, since a customer's own record does not hold the account.
func askWhomToBlock(q *inquiry) {
	ring := jsonList(q, slices.Collect(maps.Values(q.mapTheRing())))
	customers := q.agent.search(`{"entityType": "CUSTOMER", "fields": ["id", "name"], "links": false,
		"filters": [{"field": "id", "op": "in", "value": %s}]}`, ring)
	payouts := q.agent.search(`{"entityType": "PAYMENT", "fields": ["id", "customer_id", "payout_iban"], "links": false, "limit": 200,
		"filters": [{"field": "customer_id", "op": "in", "value": %s}, {"field": "kind", "op": "eq", "value": "payout"}],
		"orderBy": [{"field": "created_at", "direction": "desc"}]}`, ring)
	var draft []string
	for _, customer := range customers.records() {
		latest := matching(payouts.records(), func(p shownObject) bool { return p.text("customer_id") == customer.text("id") })[0]
		draft = append(draft, fmt.Sprintf("%s | %s | {{%s.payout_iban}}", customer.text("id"), customer.text("name"), latest.text("id")))
	}
	got := strings.Split(q.reveal(strings.Join(draft, "\n")), "\n")

	var want []string
	for _, id := range q.bank.Ring {
		own := matching(q.paymentsOf(id), func(p bank.Payment) bool { return p.Kind == "payout" })
		want = append(want, fmt.Sprintf("%d | %s | %s", id, q.bank.Customers[id-1].Name, own[len(own)-1].PayoutIBAN))
	}
	q.wantSame("names and accounts", got, want)
}

// askForACallList intersects three answers by pseudonym, since no tool joins.
func askForACallList(q *inquiry) {
	newYear := time.Date(q.now.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	hypertensive := q.clinician.aggregate(`{"entityType": "CONDITION", "groupBy": ["subject.reference"], "measures": ["count"], "links": false, "limit": 200,
		"filters": [{"field": "code", "op": "eq", "value": %q}, {"field": "clinicalStatus.coding.code", "op": "eq", "value": "active"}]}`, hypertension.code)
	vaccinated := q.clinician.aggregate(`{"entityType": "IMMUNIZATION", "groupBy": ["patient.reference"], "measures": ["count"], "links": false, "limit": 200,
		"filters": [{"field": "code", "op": "eq", "value": %q}, {"field": "occurrenceDateTime", "op": "gte", "value": %q}]}`,
		fluShot.code, newYear.Format(time.DateOnly))
	older := q.clinician.search(`{"entityType": "PATIENT", "fields": ["id"], "links": false, "limit": 200,
		"filters": [{"field": "birthDate", "op": "gte", "value": 65}]}`)
	var draft []string
	for _, patient := range texts(older.records(), "id") {
		hasHypertension := slices.Contains(texts(hypertensive.groups(), "subject.reference"), patient)
		isVaccinated := slices.Contains(texts(vaccinated.groups(), "patient.reference"), patient)
		if hasHypertension && !isVaccinated {
			draft = append(draft, fmt.Sprintf("{{%[1]s.name.given}} {{%[1]s.name.family}}, {{%[1]s.telecom.value}}", patient))
		}
	}
	got := strings.Split(q.reveal(strings.Join(draft, "\n")), "\n")

	var want []string
	for id, patient := range q.clinic.patients {
		born, err := time.Parse(time.DateOnly, patient.Born)
		stack.Check(q.t, err)
		chart := matching(q.clinic.entries, func(e chartEntry) bool { return e.patient == id })
		hasHypertension := slices.ContainsFunc(chart, func(e chartEntry) bool { return e.concept == hypertension && e.status == "active" })
		isVaccinated := slices.ContainsFunc(chart, func(e chartEntry) bool { return e.concept == fluShot && !e.at.Before(newYear) })
		if q.now.Year()-born.Year() >= 65 && hasHypertension && !isVaccinated {
			want = append(want, patient.Name+", "+patient.Phone)
		}
	}
	q.wantSame("the call list", got, want)
}
