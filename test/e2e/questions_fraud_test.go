package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/examples/bank"
	"github.com/dataprism-go/dataprism/test/stack"
)

// These are the questions of someone who investigates fraud.

func askWhoSharesADevice(q *inquiry) {
	q.askWhoShares(q.bank.Ring[0], "device_id", func(p bank.Payment) string { return p.DeviceID })
}

func askWhoSharesAnAddress(q *inquiry) {
	q.askWhoShares(q.bank.Ring[5], "delivery_address", func(p bank.Payment) string { return withoutSpelling(p.DeliveryAddress) })
}

func askWhoSharesAnIBAN(q *inquiry) {
	q.askWhoShares(q.bank.Ring[3], "payout_iban", func(p bank.Payment) string { return withoutSpelling(p.PayoutIBAN) })
}

func withoutSpelling(value string) string {
	return strings.NewReplacer(" ", "", ",", "").Replace(strings.ToLower(value))
}

// askWhoShares starts from a payment of a customer, and counts each customer's payments that have its value of a field.
func (q *inquiry) askWhoShares(customer int, field string, valueOf func(bank.Payment) string) {
	start := matching(q.paymentsOf(customer), func(p bank.Payment) bool { return valueOf(p) != "" })[0]
	found := q.agent.aggregate(`{"entityType": "PAYMENT", "groupBy": ["customer_id"], "measures": ["count"],
		"filters": [{"field": %q, "op": "same_as", "value": %q}]}`, field, q.agent.linkTo("payments", "PAYMENT", start.ID))
	sharing := matching(q.bank.Payments, func(p bank.Payment) bool { return valueOf(p) == valueOf(start) })
	want := map[string]int{}
	for id, payments := range groupedBy(sharing, func(p bank.Payment) int { return p.CustomerID }) {
		want[q.tagOf("CUSTOMER", id)] = len(payments)
	}
	q.wantCounts(found, "customer_id", want)
	wantEqual(q.t, "others share it", len(want) > 1, true)
}

// mapTheRing maps the pseudonym of each member that it reaches to their link.
func (q *inquiry) mapTheRing() map[string]string {
	// This member is at one end of the ring, and three steps from the other.
	start := q.agent.get(`{"entityType": "CUSTOMER", "subjectId": "%d", "sources": ["crm"], "fields": ["id"]}`, q.bank.Ring[6])
	links := map[string]string{start.Subject: start.Links[start.Subject].SubjectID}
	for unfollowed := slices.Collect(maps.Values(links)); len(unfollowed) > 0; {
		following := jsonList(q, unfollowed)
		unfollowed = nil
		for _, field := range []string{"device_id", "payout_iban", "delivery_address"} {
			found := q.agent.aggregate(`{"entityType": "PAYMENT", "groupBy": ["customer_id"], "measures": ["count"],
				"filters": [{"field": %q, "op": "same_as", "value": %s}]}`, field, following)
			for _, tag := range texts(found.groups(), "customer_id") {
				if links[tag] == "" {
					links[tag] = found.Links[tag].SubjectID
					unfollowed = append(unfollowed, links[tag])
				}
			}
		}
	}
	return links
}

func askForTheRing(q *inquiry) {
	links := q.mapTheRing()
	q.wantSame("the members", slices.Collect(maps.Keys(links)), tagsOf(q, "CUSTOMER", q.bank.Ring))

	total := q.agent.aggregate(`{"entityType": "PAYMENT", "measures": ["count", "sum(amount)"],
		"filters": [{"field": "customer_id", "op": "in", "value": %s}]}`, jsonList(q, slices.Collect(maps.Values(links))))
	payments := q.paymentsOf(q.bank.Ring...)
	wantEqual(q.t, "the payments", int(total.groups()[0].number("count")), len(payments))
	q.wantSum(total.groups()[0], payments)
}

func jsonList(q *inquiry, values []string) []byte {
	list, err := json.Marshal(values)
	stack.Check(q.t, err)
	return list
}

func askForSharedDevices(q *inquiry) {
	found := q.agent.aggregate(`{"entityType": "PAYMENT", "groupBy": ["device_id"], "measures": ["count_distinct(customer_id)"],
		"having": [{"field": "count_distinct(customer_id)", "op": "gte", "value": 3}]}`)
	got := each(found.groups(), func(g shownObject) string {
		return fmt.Sprint(g.text("device_id"), " ", g.number("count_distinct(customer_id)"))
	})
	var want []string
	for _, payments := range groupedBy(q.bank.Payments, func(p bank.Payment) string { return p.DeviceID }) {
		customers := len(groupedBy(payments, func(p bank.Payment) int { return p.CustomerID }))
		if customers >= 3 {
			shown := q.checker.get(`{"entityType": "PAYMENT", "subjectId": %q}`, payments[0].ID).records()[0]
			want = append(want, fmt.Sprint(shown.text("device_id"), " ", customers))
		}
	}
	q.wantSame("devices", got, want)
}

// askForLargePayments asks from 500, since 900 lies in the bucket from 500 to 1000. No payment over 900 may be missed.
func askForLargePayments(q *inquiry) {
	start := q.now.Add(-48 * time.Hour)
	found := q.agent.search(`{"entityType": "PAYMENT", "fields": ["id", "customer_id", "amount", "created_at"], "links": false, "limit": 200,
		"filters": [{"field": "amount", "op": "gte", "value": 500}, {"field": "created_at", "op": "gte", "value": %q}],
		"orderBy": [{"field": "amount", "direction": "desc"}]}`, start.Format(minuteLayout))
	want := map[string]bank.Payment{}
	for _, payment := range q.bank.Payments {
		if pounds(payment.Amount) >= 500 && !payment.CreatedAt.Before(start) {
			want[q.tagOf("PAYMENT", payment.ID)] = payment
		}
	}
	q.wantSame("payments", texts(found.records(), "id"), slices.Collect(maps.Keys(want)))
	for _, record := range found.records() {
		q.wantInBucket(record.text("amount"), pounds(want[record.text("id")].Amount))
	}
}

// askAboutBursts asks about a member of the ring, and about the first customer who is not one.
func askAboutBursts(q *inquiry) {
	outsider := matching(q.bank.Customers, func(c bank.Customer) bool { return !slices.Contains(q.bank.Ring, c.ID) })[0]
	for id, wantsBurst := range map[int]bool{q.bank.Ring[1]: true, outsider.ID: false} {
		profile := q.agent.get(`{"entityType": "CUSTOMER", "subjectId": "%d", "sources": ["crm"], "fields": ["id", "country"]}`, id)
		found := q.agent.search(`{"entityType": "PAYMENT", "fields": ["created_at", "country"], "links": false, "limit": 200,
			"filters": [{"field": "customer_id", "op": "eq", "value": %q}], "orderBy": [{"field": "created_at", "direction": "asc"}]}`,
			profile.Links[profile.Subject].SubjectID)
		payments := q.paymentsOf(id)
		minutes := texts(found.records(), "created_at")
		q.wantInOrder("times", minutes, each(payments, func(p bank.Payment) string { return p.CreatedAt.Format(minuteLayout) }))
		wantEqual(q.t, "four payments within ten minutes", q.hasBurst(minutes), wantsBurst)

		home := profile.records()[0].text("country")
		got := matching(found.records(), func(record shownObject) bool { return record.text("country") != home })
		want := matching(payments, func(p bank.Payment) bool { return p.Country != q.bank.Customers[id-1].Country })
		wantEqual(q.t, "payments from abroad", len(got), len(want))
	}
}

func (q *inquiry) hasBurst(minutes []string) bool {
	times := each(minutes, func(minute string) time.Time {
		at, err := time.Parse(minuteLayout, minute)
		stack.Check(q.t, err)
		return at
	})
	for i := 3; i < len(times); i++ {
		if times[i].Sub(times[i-3]) < 10*time.Minute {
			return true
		}
	}
	return false
}
