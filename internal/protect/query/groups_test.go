package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// aggregated returns a line for each group, with its keys and its results.
func aggregated(t *testing.T, args *privacyv1.Arguments, records ...string) string {
	t.Helper()
	q := newAsker(t).mustPlan(t, "open", tool.AggregateEntityData, args)
	groups := q.NewGroups()
	for _, record := range records {
		if _, _, err := groups.Add(rowOf(t, q, record)); err != nil {
			return string(refusal.AdviceIn(err).Mistake)
		}
	}
	var lines []string
	for _, group := range groups.Ranked() {
		var words []string
		for _, key := range group.Keys {
			words = append(words, key.Text+":")
		}
		for _, result := range group.Results {
			words = append(words, written(result))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func written(r Result) string {
	text := "none"
	if r.Exact != nil {
		text = r.Exact.Text
	}
	if r.Bounds != nil {
		text = fmt.Sprint(*r.Bounds)
	}
	if r.Apart > 0 {
		text += fmt.Sprintf("+%d", r.Apart)
	}
	return text
}

func TestMeasures(t *testing.T) {
	for _, c := range []struct {
		measure string
		records []string
		want    string
	}{
		{"COUNT(*)", []string{`{}`, `{}`}, "2"},
		{"count", nil, ""},
		{"count_distinct(device)", []string{`{"device_id":["A","B"]}`, `{"device_id":"A"}`, `{"device_id":"[REDACTED]"}`, `{}`}, "2+1"},
		{"sum(units)", []string{`{"units":0.1}`, `{"units":"0.2"}`, `{"units":9007199254740993}`, `{"units":"n/a"}`}, "9007199254740993.3+1"},
		{"sum(units)", []string{`{}`}, "none"},
		{"avg(units)", []string{`{"units":[1,1]}`, `{"units":0}`}, "0.666667"},
		{"max(units)", []string{`{"units":9}`, `{"units":10}`, `{"units":"zebra"}`}, "10+1"},
		{"sum(amount)", slices.Repeat([]string{`{"amount":"[500, 1000)"}`}, 6), "{3000 6000 4243}"},
		{"sum(amount)", []string{`{"amount":"[-2, -1)"}`, `{"amount":"[0, 1)"}`, `{"amount":"[500000000000000, inf)"}`}, "{-2 0 -0.91}+1"},
		{"avg(amount)", []string{`{"amount":["[1, 2)","[0, 1)","[1, 2)"]}`}, "{0.666666 1.666667 1.11}"},
		{"min(amount)", []string{`{"amount":"[100, 200)"}`, `{"amount":"[20, 50)"}`}, "{20 50 31.62}"},
		{"max(placed)", []string{`{"placed":"2026-12-24"}`, `{"placed":"2026-02-01"}`}, "2026-12-24"},
	} {
		if got := aggregated(t, &privacyv1.Arguments{Measures: []string{c.measure}}, c.records...); got != c.want {
			t.Errorf("%s of %v is %s; want %s", c.measure, c.records, got, c.want)
		}
	}
}

func TestGroupsAreKeptAndOrderedByTheirMeasures(t *testing.T) {
	records := []string{
		`{"placed":"2026-10-01","amount":"[1, 2)"}`, `{"placed":"2026-12-31","amount":"[1, 2)"}`,
		`{"placed":"2026-01-05","amount":"[10, 20)"}`, `{"placed":"2026-03-05","amount":"[10, 20)"}`,
		`{"placed":"2026-04-01","amount":"[100, 200)"}`, `{"amount":"[1, 2)"}`,
	}
	args := &privacyv1.Arguments{GroupBy: []string{"quarter(placed)"}, Measures: []string{"count"}}
	if got := aggregated(t, args, records...); got != "2026-Q1: 2\n2026-Q2: 1\n2026-Q4: 2\n: 1" {
		t.Errorf("in the order of their keys: %s", got)
	}
	args.Measures = append(args.Measures, "sum( amount )")
	args.Having = where("count", catalog.Gte, "2").GetFilters()
	args.OrderBy = []*privacyv1.Order{{Field: "sum(amount)"}}
	if got := aggregated(t, args, records...); got != "2026-Q4: 2 {2 4 2.83}\n2026-Q1: 2 {20 40 28.28}" {
		t.Errorf("with having and orderBy: %s", got)
	}
}

func TestGroupsByTheHour(t *testing.T) {
	args := &privacyv1.Arguments{GroupBy: []string{"hour(due)"}, Measures: []string{"count"}}
	got := aggregated(t, args, `{"due":"2026-12-24T13:05:00Z"}`, `{"due":"2026-12-24T14:59:00+01:00"}`, `{"due":"2026-12-25T13:00:00Z"}`)
	if got != "2026-12-24T13: 2\n2026-12-25T13: 1" {
		t.Errorf("got %s", got)
	}
}

func TestAFilterChoosesARecordWithAllOfItsList(t *testing.T) {
	args := where("units", catalog.Eq, "1")
	args.Measures = []string{"sum(units)"}
	const record = `{"units":[1,2]}`
	q := newAsker(t).mustPlan(t, "open", tool.AggregateEntityData, args)
	if got := aggregated(t, args, record); got != "3" || q.Judge(rowOf(t, q, record)) != Holds {
		t.Errorf("got %s", got)
	}
}

func TestAListIsNoKey(t *testing.T) {
	args := &privacyv1.Arguments{GroupBy: []string{"status"}, Measures: []string{"count"}}
	if got := aggregated(t, args, `{"status":["held"]}`); got != string(refusal.ArrayAsKey) {
		t.Errorf("got %s", got)
	}
}

func TestGroupsAndDistinctValuesAreCapped(t *testing.T) {
	for _, c := range []struct {
		args  *privacyv1.Arguments
		limit int
		want  refusal.Mistake
	}{
		{&privacyv1.Arguments{GroupBy: []string{"units"}, Measures: []string{"count"}}, MaxGroups, refusal.TooManyGroups},
		{&privacyv1.Arguments{Measures: []string{"count_distinct(units)"}}, MaxDistinct, refusal.TooManyDistinct},
	} {
		groups := newAsker(t).mustPlan(t, "open", tool.AggregateEntityData, c.args).NewGroups()
		for i := range c.limit + 1 {
			_, _, err := groups.Add(Row{{{Text: strconv.Itoa(i), Kind: jsontree.Number}}})
			if isRefused := refusal.AdviceIn(err).Mistake == c.want; isRefused != (i == c.limit) {
				t.Fatalf("value %d: %v", i, err)
			}
		}
	}
}

func TestMistakesInAnAggregate(t *testing.T) {
	a := newAsker(t)
	count := []string{"count"}
	for _, c := range []struct {
		args *privacyv1.Arguments
		want refusal.Mistake
	}{
		{&privacyv1.Arguments{}, refusal.Missing},
		{&privacyv1.Arguments{Measures: []string{"median(units)"}}, refusal.UnknownMeasure},
		{&privacyv1.Arguments{Measures: []string{"avg(units - amount)"}}, refusal.NotOneField},
		{&privacyv1.Arguments{Measures: count, GroupBy: []string{"week(placed)"}}, refusal.UnknownKeyFunction},
		{&privacyv1.Arguments{Measures: count, GroupBy: []string{"hour(placed)"}}, refusal.DateTooCoarse},
		{&privacyv1.Arguments{Measures: []string{"sum(device)"}}, refusal.NotSummable},
		{&privacyv1.Arguments{Measures: []string{"sum(placed)"}}, refusal.NotSummable},
		{&privacyv1.Arguments{Measures: []string{"max(treated)"}}, refusal.ShiftedDate},
		{&privacyv1.Arguments{Measures: []string{"count", "count()"}}, refusal.NameRepeated},
		{&privacyv1.Arguments{Measures: count, GroupBy: []string{"memo"}}, refusal.FieldNotComparable},
		{&privacyv1.Arguments{Measures: count, GroupBy: []string{"year(born)"}}, refusal.DateTooCoarse},
		{&privacyv1.Arguments{Measures: count, GroupBy: []string{"id", "name", "status", "units"}}, refusal.WrongShape},
		{&privacyv1.Arguments{Measures: count, Having: where("sum(units)", catalog.Gt, "1").GetFilters()}, refusal.NotInGroups},
		{&privacyv1.Arguments{Measures: count, Having: where("count", catalog.Gt, "many").GetFilters()}, refusal.NotNumberOrDate},
		{&privacyv1.Arguments{Measures: count, OrderBy: []*privacyv1.Order{{Field: "units"}}}, refusal.NotInGroups},
	} {
		if _, err := a.planFor("open", tool.AggregateEntityData, c.args); refusal.AdviceIn(err).Mistake != c.want {
			t.Errorf("%v: %v; want %s", c.args, err, c.want)
		}
	}
	if _, err := a.planFor("listed", tool.AggregateEntityData, &privacyv1.Arguments{Measures: count}); refusal.AdviceIn(err).Mistake != refusal.NeedsScan {
		t.Errorf("without scan: %v", err)
	}
}
