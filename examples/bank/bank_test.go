package bank

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

var testNow = time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC)

func TestTheSeedDecidesAllButTheTimes(t *testing.T) {
	const delay = 1000*day + time.Hour
	first := Generate(7, testNow)
	if !reflect.DeepEqual(first, Generate(7, testNow)) {
		t.Error("one seed gave two banks")
	}
	if slices.Equal(first.Ring, Generate(8, testNow).Ring) {
		t.Error("two seeds gave one ring")
	}
	for i, later := range Generate(7, testNow.Add(delay)).Payments {
		later.CreatedAt = later.CreatedAt.Add(-delay)
		if later != first.Payments[i] || !later.CreatedAt.Before(testNow) {
			t.Fatalf("%+v became %+v", first.Payments[i], later)
		}
	}
}

// reached returns the customers whom the values of some fields join to one customer.
func reached(b *Bank, start int, fields ...func(Payment) string) []int {
	customers := map[int]bool{start: true}
	values := map[string]bool{}
	for known := 0; known < len(customers)+len(values); {
		known = len(customers) + len(values)
		for _, payment := range b.Payments {
			for _, field := range fields {
				value := field(payment)
				if value != "" && (customers[payment.CustomerID] || values[value]) {
					customers[payment.CustomerID] = true
					values[value] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(customers))
}

func TestOnlyAllThreeFieldsInNormalFormJoinTheRing(t *testing.T) {
	device := func(p Payment) string { return p.DeviceID }
	account := func(p Payment) string { return normalCode(p.PayoutIBAN) }
	address := func(p Payment) string { return normalWords(p.DeliveryAddress) }
	spelledAccount := func(p Payment) string { return p.PayoutIBAN }
	spelledAddress := func(p Payment) string { return p.DeliveryAddress }
	for seed := range uint64(3) {
		b := Generate(seed, testNow)
		ring := slices.Sorted(slices.Values(b.Ring))
		if got := reached(b, b.Ring[0], device, account, address); !slices.Equal(got, ring) {
			t.Errorf("seed %d: reached %v, and the ring is %v", seed, got, ring)
		}
		for _, fields := range [][]func(Payment) string{{account, address}, {device, spelledAccount, address}, {device, account, spelledAddress}} {
			if got := reached(b, b.Ring[0], fields...); len(got) >= len(ring) {
				t.Errorf("seed %d: less than all three fields reached %v", seed, got)
			}
		}
	}
}

// The catalogue says that these parameters are normalized.
func TestTheAPIsHaveTheNormalFormsOfTheProduct(t *testing.T) {
	check := func(namespace catalog.Namespace, own func(string) string, value string) {
		want := normal.Value(namespace, &jsontree.Node{Kind: jsontree.String, Text: value}, normal.Locale{Region: "GB"})
		if own(value) != want {
			t.Fatalf("%s: got %q, want %q", namespace, own(value), want)
		}
	}
	b := Generate(DemoSeed, testNow)
	for _, customer := range b.Customers {
		check(catalog.PersonName, normalWords, customer.Name)
		check(catalog.Phone, normalCode, customer.Phone)
	}
	for _, payment := range b.Payments {
		check(catalog.BankAccount, normalCode, payment.PayoutIBAN)
		check(catalog.Street, normalWords, payment.DeliveryAddress)
	}
}

func TestPagesHoldEachMatchOnce(t *testing.T) {
	b := Generate(DemoSeed, testNow)
	start := testNow.Add(-30 * day)
	want := slices.DeleteFunc(slices.Clone(b.Payments), func(p Payment) bool {
		isListed := p.Status == "held" || p.Status == "declined"
		return !isListed || p.CreatedAt.Before(start)
	})
	query := url.Values{"status": {"held,declined"}, "since": {start.Format(time.RFC3339)}, "limit": {"7"}}
	var got []Payment
	for hasMore := true; hasMore; {
		found, err := b.payments().list(query)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, found.Data...)
		hasMore = found.HasMore
		query.Set("cursor", found.NextCursor)
	}
	if len(want) <= 7 || !slices.Equal(got, want) {
		t.Errorf("got %d payments, want %d", len(got), len(want))
	}
}

func TestTheAPIsRefuseBadRequests(t *testing.T) {
	handler := Generate(DemoSeed, testNow).Handler()
	for target, want := range map[string]int{
		"/crm/customers/12":              http.StatusOK,
		"/crm/customers/012":             http.StatusNotFound,
		"/crm/customers?colour=red":      http.StatusBadRequest,
		"/crm/customers?limit=1001":      http.StatusBadRequest,
		"/crm/customers?cursor=-1":       http.StatusBadRequest,
		"/crm/customers?cursor=2001":     http.StatusBadRequest,
		"/payments/payments?since=today": http.StatusBadRequest,
	} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, target, nil))
		if reply.Code != want {
			t.Errorf("%s: got %d, want %d", target, reply.Code, want)
		}
	}
}
