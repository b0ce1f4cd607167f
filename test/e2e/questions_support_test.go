package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/examples/bank"
	"github.com/dataprism-go/dataprism/test/stack"
)

// These are the questions of someone who looks after customers.

func isOpen(ticket bank.Ticket) bool { return ticket.Status == "open" }

func ticketID(ticket bank.Ticket) string { return ticket.ID }

func askForABrief(q *inquiry) {
	customer := q.bank.Customers[matching(q.bank.Tickets, isOpen)[0].CustomerID-1]
	profile := q.agent.get(`{"entityType": "CUSTOMER", "subjectId": "%d"}`, customer.ID)
	link := profile.Links[profile.Subject].SubjectID
	record := profile.Sources["crm"].Records[0]
	wantEqual(q.t, "the country", record.text("country"), customer.Country)

	rep := q.agent.get(`{"entityType": "EMPLOYEE", "subjectId": %q}`, profile.Links[record.text("rep_id")].SubjectID)
	wantEqual(q.t, "the rep", rep.Subject, q.tagOf("EMPLOYEE", customer.RepID))

	spend := q.agent.aggregate(`{"entityType": "PAYMENT", "measures": ["count", "sum(amount)"],
		"filters": [{"field": "customer_id", "op": "eq", "value": %q}]}`, link)
	q.wantSum(spend.groups()[0], q.paymentsOf(customer.ID))

	tickets := q.agent.search(`{"entityType": "TICKET", "fields": ["id", "opened_at", "body"],
		"filters": [{"field": "customer_id", "op": "eq", "value": %q}, {"field": "status", "op": "eq", "value": "open"}]}`, link)
	want := matching(q.bank.Tickets, func(t bank.Ticket) bool { return t.CustomerID == customer.ID && isOpen(t) })
	q.wantSame("open tickets", texts(tickets.records(), "id"), tagsOf(q, "TICKET", each(want, ticketID)))
}

// askForACaller spells each detail otherwise than the CRM does.
func askForACaller(q *inquiry) {
	caller := q.bank.Customers[1234]
	want := []string{q.tagOf("CUSTOMER", caller.ID)}
	byEmail := q.agent.search(`{"entityType": "CUSTOMER", "fields": ["id"],
		"filters": [{"field": "email", "op": "eq", "value": %q}]}`, strings.ToUpper(caller.Email))
	q.wantSame("by email", texts(byEmail.records(), "id"), want)

	given, surname, _ := strings.Cut(caller.Name, " ")
	nationalPhone := strings.NewReplacer("+44 ", "0", " ", "-").Replace(caller.Phone)
	byPhone := q.agent.search(`{"entityType": "CUSTOMER", "fields": ["id"],
		"filters": [{"field": "name", "op": "eq", "value": %q}, {"field": "phone", "op": "eq", "value": %q}]}`,
		strings.ToUpper(surname)+", "+given, nationalPhone)
	q.wantSame("by name and phone", texts(byPhone.records(), "id"), want)
}

func askAboutAnInvoice(q *inquiry) {
	addsUp := func(invoice bank.Invoice) bool {
		rest := invoice.Total
		for _, line := range invoice.Lines {
			rest -= bank.Pence(line.Quantity) * line.Price
		}
		return rest == 0
	}
	sound := slices.IndexFunc(q.bank.Invoices, addsUp)
	faulty := slices.IndexFunc(q.bank.Invoices, func(invoice bank.Invoice) bool { return !addsUp(invoice) })
	for _, invoice := range []bank.Invoice{q.bank.Invoices[sound], q.bank.Invoices[faulty]} {
		record := q.agent.get(`{"entityType": "INVOICE", "subjectId": "%d", "links": false}`, invoice.ID).records()[0]
		got := each(decoded[[]shownObject](q.t, record["lines"]), func(line shownObject) string {
			return fmt.Sprint(line.text("item"), line.number("quantity"), line.number("price"))
		})
		want := each(invoice.Lines, func(line bank.Line) string { return fmt.Sprint(line.Item, line.Quantity, pounds(line.Price)) })
		q.wantInOrder("the lines", got, want)
		wantEqual(q.t, "the total", record.number("total"), pounds(invoice.Total))
	}
}

func askWhetherAddressesAgree(q *inquiry) {
	for want, isExample := range map[string]func(crm, billing string) bool{
		"CONSISTENT":      func(crm, billing string) bool { return crm == billing },
		"FORMATTING_ONLY": func(crm, billing string) bool { return crm != billing && strings.EqualFold(crm, billing) },
		"INCONSISTENT":    func(crm, billing string) bool { return !strings.EqualFold(crm, billing) },
	} {
		examples := matching(q.bank.Customers, func(c bank.Customer) bool { return isExample(c.Address, q.bank.Accounts[c.ID-1].Address) })
		compared := q.agent.ask("compare_entity_sources", `{"entityType": "CUSTOMER", "subjectId": "%d"}`, examples[0].ID)
		findings := matching(compared.Findings, func(f stack.Finding) bool { return f.Namespace == "ADDRESS" })
		q.wantSame("the finding", each(findings, func(f stack.Finding) string { return f.Kind }), []string{want})
	}
}

func askForChargebacks(q *inquiry) {
	found := q.agent.search(`{"entityType": "TICKET", "fields": ["id", "status", "body"], "links": false, "limit": 200,
		"filters": [{"field": "body", "op": "contains", "value": "chargeback"}]}`)
	word := regexp.MustCompile(`(?i)\bchargeback\b`)
	want := matching(q.bank.Tickets, func(t bank.Ticket) bool { return word.MatchString(t.Body) })
	q.wantSame("tickets", texts(found.records(), "id"), tagsOf(q, "TICKET", each(want, ticketID)))
	for _, body := range texts(found.records(), "body") {
		if !word.MatchString(body) {
			q.t.Errorf("a hit lacks the word: %q", body)
		}
	}
	isFlag := func(f stack.Finding) bool { return f.Kind == "SUSPECTED_INSTRUCTION_CONTENT" }
	wantEqual(q.t, "the injected instruction is flagged", slices.ContainsFunc(found.Findings, isFlag), true)
}

func askForOldTickets(q *inquiry) {
	weekAgo := q.now.Add(-7 * 24 * time.Hour)
	found := q.agent.search(`{"entityType": "TICKET", "fields": ["id", "opened_at"], "links": false, "limit": 200,
		"filters": [{"field": "status", "op": "eq", "value": "open"}, {"field": "opened_at", "op": "lt", "value": %q}],
		"orderBy": [{"field": "opened_at", "direction": "asc"}]}`, weekAgo.Format(minuteLayout))
	want := matching(q.bank.Tickets, func(t bank.Ticket) bool { return isOpen(t) && t.OpenedAt.Before(weekAgo) })
	q.wantSame("tickets", texts(found.records(), "id"), tagsOf(q, "TICKET", each(want, ticketID)))
	q.wantInOrder("times", texts(found.records(), "opened_at"), each(want, func(t bank.Ticket) string { return t.OpenedAt.Format(minuteLayout) }))
}

// askForAHandOver has a colleague go on from a note that holds a link, and from one that holds only a pseudonym.
func askForAHandOver(q *inquiry) {
	id := q.bank.Ring[0]
	tag := q.tagOf("CUSTOMER", id)
	byLink := q.colleague.get(`{"entityType": "CUSTOMER", "subjectId": %q}`, q.agent.linkTo("crm", "CUSTOMER", id))
	wantEqual(q.t, "by the link", byLink.Subject, tag)

	byTag := q.colleague.search(`{"entityType": "CUSTOMER", "fields": ["id"], "filters": [{"field": "id", "op": "eq", "value": %q}]}`, tag)
	again := q.colleague.get(`{"entityType": "CUSTOMER", "subjectId": %q, "fields": ["country"]}`, byTag.Links[tag].SubjectID)
	wantEqual(q.t, "by the pseudonym", again.Subject, tag)
}
