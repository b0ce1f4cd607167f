package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/examples/bank"
)

// These are the questions of someone who runs the business.

func groupedBy[T any, K comparable](all []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range all {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

func countBy[T any](all []T, key func(T) string) map[string]int {
	counts := map[string]int{}
	for _, item := range all {
		counts[key(item)]++
	}
	return counts
}

func (q *inquiry) wantCounts(found shownAnswer, key string, counts map[string]int) {
	q.t.Helper()
	var want []string
	for value, count := range counts {
		want = append(want, fmt.Sprint(value, " ", count))
	}
	q.wantSame("counts by "+key, each(found.groups(), func(g shownObject) string { return fmt.Sprint(g.text(key), " ", g.number("count")) }), want)
}

func askForRevenue(q *inquiry) {
	found := q.agent.aggregate(`{"entityType": "INVOICE", "groupBy": ["month(issued_at)"], "measures": ["sum(total)"],
		"orderBy": [{"field": "month(issued_at)", "direction": "asc"}]}`)
	revenue := map[string]bank.Pence{}
	for _, invoice := range q.bank.Invoices {
		revenue[invoice.IssuedAt.Format("2006-01")] += invoice.Total
	}
	got := each(found.groups(), func(g shownObject) string { return fmt.Sprint(g.text("month(issued_at)"), " ", g.number("sum(total)")) })
	want := each(slices.Sorted(maps.Keys(revenue)), func(month string) string { return fmt.Sprint(month, " ", pounds(revenue[month])) })
	q.wantInOrder("revenue", got, want)
}

// askForTopSpenders gets the five whose estimates are highest, which is all that buckets can tell.
func askForTopSpenders(q *inquiry) {
	found := q.agent.aggregate(`{"entityType": "PAYMENT", "groupBy": ["customer_id"], "measures": ["sum(amount)"], "limit": 5,
		"filters": [{"field": "status", "op": "eq", "value": "settled"}], "orderBy": [{"field": "sum(amount)", "direction": "desc"}]}`)
	settled := matching(q.bank.Payments, func(p bank.Payment) bool { return p.Status == "settled" })
	byCustomer := slices.Collect(maps.Values(groupedBy(settled, func(p bank.Payment) int { return p.CustomerID })))
	slices.SortFunc(byCustomer, func(a, b []bank.Payment) int { return cmp.Compare(sumOfBuckets(b).Estimate, sumOfBuckets(a).Estimate) })
	want := each(byCustomer[:5], func(payments []bank.Payment) string { return q.tagOf("CUSTOMER", payments[0].CustomerID) })
	q.wantInOrder("customers", texts(found.groups(), "customer_id"), want)
	for i, group := range found.groups() {
		q.wantSum(group, byCustomer[i])
	}
}

func askForBusiestReps(q *inquiry) {
	tags := map[string]string{}
	for _, rep := range q.bank.Reps {
		tags[rep.ID] = q.tagOf("EMPLOYEE", rep.ID)
	}
	const byRep = `"groupBy": ["rep_id"], "measures": ["count"], "orderBy": [{"field": "count", "direction": "desc"}]`
	check := func(found shownAnswer, counts map[string]int) {
		q.wantCounts(found, "rep_id", counts)
		wantEqual(q.t, "the first count", int(found.groups()[0].number("count")), slices.Max(slices.Collect(maps.Values(counts))))
	}
	customers := q.agent.aggregate(`{"entityType": "CUSTOMER", %s}`, byRep)
	check(customers, countBy(q.bank.Customers, func(c bank.Customer) string { return tags[c.RepID] }))
	tickets := q.agent.aggregate(`{"entityType": "TICKET", "filters": [{"field": "status", "op": "eq", "value": "open"}], %s}`, byRep)
	check(tickets, countBy(matching(q.bank.Tickets, isOpen), func(t bank.Ticket) string { return tags[t.RepID] }))
}

// askWhatChanged finds which records changed. The sources keep no history, so nothing can say which of their fields did.
func askWhatChanged(q *inquiry) {
	yesterday := q.now.Add(-24 * time.Hour)
	changed := func(entityType string) []string {
		found := q.agent.search(`{"entityType": %q, "fields": ["id", "updated_at"], "links": false, "limit": 200,
			"filters": [{"field": "updated_at", "op": "gte", "value": %q}]}`, entityType, yesterday.Format(minuteLayout))
		return texts(found.records(), "id")
	}
	customers := matching(q.bank.Customers, func(c bank.Customer) bool { return !c.UpdatedAt.Before(yesterday) })
	q.wantSame("customers", changed("CUSTOMER"), tagsOf(q, "CUSTOMER", each(customers, func(c bank.Customer) int { return c.ID })))
	tickets := matching(q.bank.Tickets, func(t bank.Ticket) bool { return !t.UpdatedAt.Before(yesterday) })
	q.wantSame("tickets", changed("TICKET"), tagsOf(q, "TICKET", each(tickets, ticketID)))

	found := q.agent.aggregate(`{"entityType": "PAYMENT", "groupBy": ["status"], "measures": ["count"],
		"filters": [{"field": "created_at", "op": "gte", "value": %q}]}`, yesterday.Format(minuteLayout))
	payments := matching(q.bank.Payments, func(p bank.Payment) bool { return !p.CreatedAt.Before(yesterday) })
	q.wantCounts(found, "status", countBy(payments, func(p bank.Payment) string { return p.Status }))
}

func askForCountries(q *inquiry) {
	found := q.agent.aggregate(`{"entityType": "CUSTOMER", "groupBy": ["country"], "measures": ["count"]}`)
	q.wantCounts(found, "country", countBy(q.bank.Customers, func(c bank.Customer) string { return c.Country }))
}
