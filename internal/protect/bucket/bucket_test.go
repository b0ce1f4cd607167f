package bucket

import (
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

var now = time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC)

func listOf(texts ...string) []policy.Edge {
	var list []policy.Edge
	for _, text := range texts {
		value, _ := Number(text)
		list = append(list, policy.Edge{Text: text, Value: value})
	}
	return list
}

var (
	steps    = New(policy.Buckets{Steps: listOf("1", "2", "5")}, now)
	ageBands = New(policy.Buckets{Ages: listOf("18", "65", "90")}, now)
	decades  = New(policy.Buckets{Years: 10}, now)
)

func TestGeneralize(t *testing.T) {
	for _, c := range []struct {
		scale       Scale
		value, want string
	}{
		{steps, "100", "[100, 200)"},
		{steps, "499.99", "[200, 500)"},
		{steps, "0", "[0, 1)"},
		{steps, "0.37", "[0, 1)"},
		{steps, "-0.37", "[-1, 0)"},
		{steps, "-150", "[-200, -100)"},
		{steps, "1e20", "[500000000000000, inf)"},
		{steps, "1,200", ""},
		{ageBands, "1961-12-31", "[65, 90)"},
		{ageBands, "1961-01-01", "[65, 90)"},
		{ageBands, "1962-01-01", "[18, 65)"},
		{ageBands, "2020-02-29", "[0, 18)"},
		{ageBands, "1920", "[90, inf)"},
		{ageBands, "unknown", ""},
		{decades, "1987-04-02", "[1980, 1990)"},
		{Calendar(policy.Minute), "2026-12-24T13:05:59Z", "2026-12-24T13:05"},
		{Calendar(policy.Hour), "2026-12-24T13:05:59Z", "2026-12-24T13"},
		{Calendar(policy.Hour), "2026-12-24", "2026-12-24"},
		{Calendar(policy.Day), "2026-12-24T23:30:00-02:00", "2026-12-25"},
		{Calendar(policy.Month), "2026-12-24", "2026-12"},
		{Calendar(policy.Quarter), "2026-10-01", "2026-Q4"},
		{Calendar(policy.Quarter), "2026-09-30", "2026-Q3"},
		{Calendar(policy.Year), "2026-12-24", "2026"},
		{Calendar(policy.Day), "soon", ""},
	} {
		got, ok := c.scale.Generalize(c.value, dates.Unknown)
		if got != c.want || ok != (c.want != "") {
			t.Errorf("%s is in %q, %v; want %q", c.value, got, ok, c.want)
		}
	}
}

func TestOnlyTheStartOfABucketIsAnEdge(t *testing.T) {
	for _, c := range []struct {
		scale       Scale
		typed, sent string
	}{
		{steps, "500.00", "500"},
		{steps, "-20", "-20"},
		{steps, "900", ""},
		{steps, "0.5", ""},
		{ageBands, "65", "1962-01-01"},
		{ageBands, "64", ""},
		{decades, "1980", "1980-01-01"},
		{decades, "1985-01-01", ""},
		{Calendar(policy.Hour), "2026-12-24T13", "2026-12-24T13:00:00Z"},
		{Calendar(policy.Hour), "2026-12-24T14:00:00+01:00", "2026-12-24T13:00:00Z"},
		{Calendar(policy.Hour), "2026-Q4", "2026-10-01"},
		{Calendar(policy.Hour), "2026-12-24T13:30", ""},
		{Calendar(policy.Hour), "2026-12-24T13:00:00.5Z", ""},
		{Calendar(policy.Month), "2026-12-01", "2026-12-01"},
		{Calendar(policy.Month), "2026-12-02", ""},
		{Calendar(policy.Month), "2026-Q5", ""},
		{Calendar(policy.Day), "yesterday", ""},
	} {
		edge, ok := c.scale.Edge(c.typed)
		if ok != (c.sent != "") || (ok && edge.Sent != c.sent) {
			t.Errorf("%s is sent as %q, %v; want %q", c.typed, edge.Sent, ok, c.sent)
		}
	}
}

func TestOnlyAScalesOwnLabelsHaveARange(t *testing.T) {
	for _, c := range []struct {
		scale Scale
		label string
	}{
		{steps, "[100, 500)"},
		{steps, "100"},
		{decades, "[1985, 1995)"},
		{decades, "[1980, 1981)"},
		{Calendar(policy.Day), "2026-12-24T13"},
		{Calendar(policy.Day), "2026-02-30"},
	} {
		if _, ok := c.scale.Range(c.label); ok {
			t.Errorf("%s has a range", c.label)
		}
	}
}

func TestAValueLiesInTheRangeOfItsLabel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	check := func(scale Scale, text string, at *big.Rat) {
		label, _ := scale.Generalize(text, dates.Unknown)
		within, ok := scale.Range(label)
		if !ok || at.Cmp(within.Low) < 0 || at.Cmp(within.High) >= 0 {
			t.Fatalf("%s is not in the range of %q", text, label)
		}
	}
	for range 2000 {
		cents := random.Int64N(1<<random.IntN(40)) * (1 - 2*random.Int64N(2))
		amount := big.NewRat(cents, 100)
		check(steps, Decimal(amount), amount)

		instant := time.Unix(random.Int64N(1<<31), 0).In(time.FixedZone("", 3600*(random.IntN(24)-12)))
		unit := policy.Minute + policy.Unit(random.IntN(int(policy.Year)))
		check(Calendar(unit), instant.Format(time.RFC3339), Seconds(instant))
	}
}
