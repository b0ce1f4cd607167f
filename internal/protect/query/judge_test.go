package query

import (
	"slices"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

func TestJudge(t *testing.T) {
	a := newAsker(t)
	name := a.Scope.Persona(buyer).StandIn(catalog.PersonName)
	for _, c := range []struct {
		args   *privacyv1.Arguments
		record string
		want   Verdict
	}{
		{where("buyer", catalog.Eq, a.linkTo(buyer)), `{"buyer_id":"` + a.tagOf(buyer) + `"}`, Holds},
		{where("buyer", catalog.Eq, a.linkTo(buyer)), `{"buyer_id":"SUBJ-0000000000"}`, Fails},
		{where("name", catalog.Eq, name), `{"name":"` + name + ` #2"}`, Holds},
		{where("status", catalog.NotIn, "held"), `{}`, Holds},
		{where("status", catalog.NotIn, "held"), `{"status":["settled","held"]}`, Fails},
		{where("secret", catalog.Exists, "true"), `{"secret":"[REDACTED]"}`, Holds},
		{where("secret", catalog.Exists, "false"), `{}`, Holds},
		{where("units", catalog.Eq, "1.50"), `{"units":1.5}`, Holds},
		{where("units", catalog.Eq, "7"), `{"units":"007"}`, Fails},
		{where("units", catalog.Gt, "99"), `{"units":"1000"}`, Holds},
		{where("units", catalog.Gt, "99"), `{"units":[1,100]}`, Holds},
		{where("units", catalog.Gt, "99"), `{"units":"many"}`, Undecided},
		{where("units", catalog.Gt, "99"), `{}`, Fails},
		{where("due", catalog.Lte, "2026-12-24"), `{"due":"2026-12-24T23:59:59Z"}`, Holds},
		{where("due", catalog.Gt, "2026-12-24"), `{"due":"2026-12-24T23:59:59Z"}`, Fails},
		{where("due", catalog.Eq, "2026-12-24"), `{"due":"2026-12-24T23:00:00-02:00"}`, Fails},
		{where("due", catalog.In, "7", "2026-12-23", "2026-12-24"), `{"due":"2026-12-24T23:00:00Z"}`, Holds},
		{where("due", catalog.Eq, "2026"), `{"due":"2026-12-31T23:00:00Z"}`, Holds},
		{where("due", catalog.Eq, "2026"), `{"due":"2027-01-01"}`, Fails},
		{where("due", catalog.NotIn, "2026"), `{"due":"2026-03-01"}`, Fails},
		{where("units", catalog.Eq, "2026"), `{"units":2026}`, Holds},
		{where("units", catalog.Eq, "2026"), `{"units":[20260301,"20260301","02026","2026.10","2026-0042","INV-2026"]}`, Fails},
		{where("units", catalog.Eq, "20260301"), `{"units":"2026-03-01"}`, Fails},
		{where("memo", catalog.Contains, "paid or not ORDER"), `{"memo":"Is the order paid or not?"}`, Holds},
		{where("amount", catalog.Gte, "500"), `{"amount":"[500, 1000)"}`, Holds},
		{where("amount", catalog.Lt, "500"), `{"amount":"[500, 1000)"}`, Fails},
		{where("amount", catalog.Lt, "500"), `{"amount":"[REDACTED]"}`, Undecided},
		{where("amount", catalog.NotIn, "[0, 1)"), `{"amount":"[REDACTED]"}`, Undecided},
		{where("born", catalog.Gte, "65"), `{"born":"[65, inf)"}`, Holds},
		{where("placed", catalog.Gte, "2026-12"), `{"placed":"2026-12-01"}`, Holds},
		{where("placed", catalog.Gte, "2026-12-10"), `{"placed":"2026-12"}`, Undecided},
		{where("placed", catalog.Eq, "2026-12-24"), `{"placed":"2026-12-24"}`, Holds},
		{where("placed", catalog.Eq, "2026-12"), `{"placed":"2026-12-31"}`, Holds},
		{where("placed", catalog.Eq, "2026-12"), `{"placed":"2027-01-01"}`, Fails},
		{where("placed", catalog.In, "2025", "2026-Q4"), `{"placed":"2026-10-01"}`, Holds},
		{where("placed", catalog.NotIn, "2026"), `{"placed":"2026-10-01"}`, Fails},
		{where("placed", catalog.Eq, "2026-12-24"), `{"placed":"2026-12"}`, Undecided},
		{where("memo", catalog.Contains, "cafe REFUND"), `{"memo":"Refund for the café."}`, Holds},
		{where("memo", catalog.Contains, "refund"), `{"memo":"refunded"}`, Fails},
		{where("memo", catalog.Contains, "返金"), `{"memo":"全額返金をお願いします"}`, Holds},
		{where("memo", catalog.Contains, "redacted"), `{"memo":"[REDACTED]"}`, Undecided},
	} {
		q := a.mustPlan(t, "open", tool.SearchEntityData, c.args)
		if got := q.Judge(rowOf(t, q, c.record)); got != c.want {
			t.Errorf("%v on %s is %d; want %d", c.args, c.record, got, c.want)
		}
	}
}

func TestSameAsKeepsOnlyTheValuesOfItsSeeds(t *testing.T) {
	a := newAsker(t)
	q := a.mustPlan(t, "listed", tool.SearchEntityData, where("device", catalog.SameAs, a.linkTo(buyer)))
	seed := rowOf(t, q, `{"device_id":"DEVICE-A"}`)
	if q.Judge(seed) != Fails {
		t.Error("a record matches before there is a seed")
	}
	q.SameAs.AddSeed(seed)
	if q.Judge(seed) != Holds || q.Judge(rowOf(t, q, `{"device_id":"DEVICE-B"}`)) != Fails {
		t.Error("the seed's value does not decide")
	}
}

func TestRecordsAreOrderedByWhatTheyShow(t *testing.T) {
	a := newAsker(t)
	for _, c := range []struct {
		order *privacyv1.Order
		want  []string
	}{
		{&privacyv1.Order{Field: "amount"}, []string{`{"amount":"[-5, -2)"}`, `{"amount":"[20, 50)"}`, `{"amount":"[100, 200)"}`, `{}`}},
		{&privacyv1.Order{Field: "total", Descending: true}, []string{`{"amount":"[100, 200)"}`, `{"amount":"[20, 50)"}`, `{"amount":"[REDACTED]"}`}},
		{&privacyv1.Order{Field: "units"}, []string{`{"units":[50,2]}`, `{"units":9}`, `{"units":"10"}`, `{"units":"many"}`}},
		{&privacyv1.Order{Field: "due"}, []string{`{"due":"2026-12-24T12:00:00+05:00"}`, `{"due":"2026-12-24T08:00:00Z"}`}},
	} {
		q := a.mustPlan(t, "open", tool.SearchEntityData, &privacyv1.Arguments{OrderBy: []*privacyv1.Order{c.order}})
		got := slices.Clone(c.want)
		slices.Reverse(got)
		slices.SortFunc(got, func(x, y string) int { return q.Compare(q.Rank(rowOf(t, q, x)), q.Rank(rowOf(t, q, y))) })
		if !slices.Equal(got, c.want) {
			t.Errorf("by %v: %v", c.order, got)
		}
	}
}
