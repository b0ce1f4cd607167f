package engine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// A protectedView is all that a role may learn of a database. Its realise method makes up
// the rest, so that two of its results are twins: they differ in all that is hidden.
type protectedView struct {
	customers []customerView
	payments  []paymentView
}

type customerView struct {
	band          ageBand
	segment       string
	hasFormerName bool
}

type paymentView struct {
	// customer, device and account number values that have the same tag or token in both twins.
	customer, device, account int
	amount                    amountView
	hour                      time.Time
	fee                       any
	status                    string
	labels                    []string
	// memo has a placeholder for each hidden value.
	memo    string
	hasRisk bool
}

// ageBand holds the ages from low up to high, without high itself.
type ageBand struct{ low, high int }

// amountView is a bucket of the steps 1, 2 and 5, in cents. If it is empty, the amount is missing or unreadable.
type amountView struct {
	low, high    int64
	isUnreadable bool
}

// lastEdge is where the steps end, in cents. The buckets beyond it are open.
const lastEdge = 5e16

var (
	now = time.Date(2027, time.February, 3, 12, 0, 0, 0, time.UTC)

	ageBands = []ageBand{{18, 65}, {65, 90}, {0, 18}, {90, 105}}
	// No amount that a memo quotes is the negative of another. A read would redact it, so the views would differ.
	amounts = []amountView{
		{low: 200_00, high: 500_00}, {low: 500_00, high: 1000_00}, {low: -50_00, high: -20_00}, {low: 0, high: 1_00},
		{isUnreadable: true}, {low: 1000_00, high: 2000_00}, {}, {low: -1_00, high: 0}, {low: 5_00, high: 10_00},
		{low: lastEdge, high: 2 * lastEdge}, {low: -100_00, high: -50_00}, {low: -2 * lastEdge, high: -lastEdge},
	}
	// hours lie on both sides of the end of a day, a month, a quarter and a year.
	hours = []time.Time{
		hourOf("2026-12-31T23"), hourOf("2027-01-01T00"), hourOf("2026-12-24T13"), hourOf("2026-12-24T14"),
		hourOf("2026-09-30T23"), hourOf("2026-10-01T00"), hourOf("2026-11-15T08"),
	}
	fees = []any{json.Number("0.1"), json.Number("0.2"), json.Number("3"), nil, json.Number("-1.25"), json.Number("3.0"), "waived", json.Number("0")}

	statuses = []string{"held", "settled", "returned"}
	labels   = []string{"online", "abroad", "recurring"}
	memos    = []string{
		"{name} asked for a refund", "chargeback raised by {name} from {email}", "refund sent to {iban}", "",
		"{last} was told of the chargeback and the refund", "copy to {stranger}", "gave {born} as date of birth",
		"checked under {risk}", "quoted {internal} at the desk", "rang on {at} about a refund", "disputes the {amount} taken",
	}
	ibans = []string{"GB82WEST12345698765432", "DE89370400440532013000", "NL91ABNA0417164300"}
)

func hourOf(label string) time.Time { return must(time.Parse("2006-01-02T15", label)) }

func drawView(t *rapid.T) protectedView {
	customer := rapid.Custom(func(t *rapid.T) customerView {
		return customerView{
			band:          rapid.SampledFrom(ageBands).Draw(t, "band"),
			segment:       rapid.SampledFrom([]string{"retail", "business"}).Draw(t, "segment"),
			hasFormerName: rapid.Bool().Draw(t, "hasFormerName"),
		}
	})
	customers := rapid.SliceOfN(customer, 3, 6).Draw(t, "customers")
	payment := rapid.Custom(func(t *rapid.T) paymentView {
		return paymentView{
			customer: rapid.IntRange(0, len(customers)-1).Draw(t, "customer"),
			device:   rapid.IntRange(0, 3).Draw(t, "device"),
			account:  rapid.IntRange(0, len(ibans)-1).Draw(t, "account"),
			amount:   rapid.SampledFrom(amounts).Draw(t, "amount"),
			hour:     rapid.SampledFrom(hours).Draw(t, "hour"),
			fee:      rapid.SampledFrom(fees).Draw(t, "fee"),
			status:   rapid.SampledFrom(statuses).Draw(t, "status"),
			labels:   rapid.SliceOfNDistinct(rapid.SampledFrom(labels), 0, 2, rapid.ID).Draw(t, "labels"),
			memo:     rapid.SampledFrom(memos).Draw(t, "memo"),
			hasRisk:  rapid.Bool().Draw(t, "hasRisk"),
		}
	})
	return protectedView{customers: customers, payments: rapid.SliceOfN(payment, 8, 24).Draw(t, "payments")}
}

// drawRandom returns a source of even choices. Those of rapid lean towards small values.
func drawRandom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func customerID(number int) string { return fmt.Sprint("C-", 48213+number) }
func paymentID(number int) string  { return fmt.Sprint("P-", 730519+number) }

// realise returns one of the databases that have the view.
func (v protectedView) realise(random *rand.Rand) database {
	h := hider{random}
	var db database
	for number, customer := range v.customers {
		db.customers = append(db.customers, h.customer(number, customer))
	}
	for number, payment := range v.payments {
		db.payments = append(db.payments, h.payment(number, payment, db.customers[payment.customer]))
	}
	for _, rows := range [][]record{db.customers, db.payments} {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	return db
}

// hider makes up what a view hides.
type hider struct{ *rand.Rand }

func (h hider) customer(number int, view customerView) record {
	first := h.name("Z", number)
	customer := record{
		"id":      customerID(number),
		"name":    first + " " + h.name("Q", number),
		"email":   h.inAnyCase(fmt.Sprintf("box%d@mail.example", number)),
		"born":    h.dateOfBirth(view.band),
		"segment": view.segment,
	}
	if view.hasFormerName {
		customer["previous_name"] = first + " " + h.name("X", number)
	}
	if h.IntN(2) == 0 {
		customer["password"] = h.code()
	}
	return customer
}

func (h hider) payment(number int, view paymentView, owner record) record {
	payment := record{
		"id":          paymentID(number),
		"customer_id": owner["id"],
		"holder":      h.inAnyCase(owner.text("name")),
		"iban":        h.spellIBAN(ibans[view.account]),
		"amount":      h.amount(view.amount),
		"at":          h.timeIn(view.hour),
		"fee":         view.fee,
		"status":      view.status,
		"route":       record{"labels": view.labels, "terminal": h.code()},
	}
	if view.device > 0 {
		payment["device_id"] = fmt.Sprint("dev-7f3a", view.device)
	}
	if view.hasRisk {
		payment["risk"] = h.code()
	}
	if h.IntN(2) == 0 {
		payment["pin"] = pick[any](h.Rand, h.code(), nil, []string{h.code(), h.code()})
	}
	internal := h.code()
	payment["internal"] = pick[any](h.Rand, internal, record{"code": internal, "score": h.IntN(100)})

	amount := "sum"
	if view.amount.low > 0 {
		amount = payment.text("amount")
	}
	payment["memo"] = strings.NewReplacer(
		"{name}", h.inAnyCase(owner.text("name")),
		"{last}", strings.Fields(owner.text("name"))[1],
		"{email}", h.inAnyCase(owner.text("email")),
		"{born}", owner.text("born"),
		"{iban}", h.spellIBAN(ibans[view.account]),
		"{stranger}", strings.ToLower(h.name("Y", 0))+"@elsewhere.example",
		"{risk}", payment.text("risk"),
		"{internal}", internal,
		"{at}", h.timeIn(view.hour),
		"{amount}", amount,
	).Replace(view.memo)
	return payment
}

// name returns a word of no language. Names of different numbers or initials differ.
func (h hider) name(initial string, number int) string {
	name := initial + "aeiouy"[number:number+1]
	for range 2 + h.IntN(3) {
		name += pick(h.Rand, "rk", "vl", "zm", "thr") + pick(h.Rand, "a", "é", "o", "ü")
	}
	return name
}

func (h hider) code() string { return fmt.Sprintf("K%dW%d", 100+h.IntN(900), 100+h.IntN(90000)) }

func (h hider) inAnyCase(text string) string {
	return pick(h.Rand, text, strings.ToUpper(text), strings.ToLower(text))
}

func (h hider) spellIBAN(iban string) string {
	var groups []string
	for start := 0; start < len(iban); start += 4 {
		groups = append(groups, iban[start:min(start+4, len(iban))])
	}
	return h.inAnyCase(strings.Join(groups, pick(h.Rand, "", " ")))
}

// within returns a number from low up to high, and often the first or the last of them.
func (h hider) within(low, high int64) int64 {
	return pick(h.Rand, low, high-1, low+h.Int64N(high-low), low+h.Int64N(high-low))
}

func (h hider) amount(view amountView) any {
	if view.isUnreadable {
		return pick(h.Rand, "unknown", "1.204,50", "EUR 77")
	}
	if view.low == view.high {
		return nil
	}
	cents := h.within(view.low, view.high)
	sign := ""
	if cents < 0 {
		sign = "-"
		cents = -cents
	}
	written := fmt.Sprintf("%s%d.%02d", sign, cents/100, cents%100)
	return pick[any](h.Rand, written, json.Number(written))
}

func (h hider) timeIn(hour time.Time) string {
	instant := hour.Add(time.Duration(h.within(0, 3600)) * time.Second)
	zone := time.FixedZone("", pick(h.Rand, 0, 2*3600, -5*3600, 5*3600+1800))
	return instant.In(zone).Format(time.RFC3339)
}

func (h hider) dateOfBirth(band ageBand) string {
	age := h.within(int64(max(band.low, 2)), int64(band.high))
	newYear := time.Date(now.Year()-int(age), time.January, 1, 0, 0, 0, 0, time.UTC)
	return newYear.AddDate(0, 0, int(h.within(0, 365))).Format(time.DateOnly)
}
