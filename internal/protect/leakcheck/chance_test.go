package leakcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestBinomialTail(t *testing.T) {
	for _, c := range []struct {
		hits, trials int
		rate, want   float64
	}{
		{1, 1, 0.1, 0.1}, {1, 20, 0.1, 1 - math.Pow(0.9, 20)}, {2, 3, 0.1, 0.028}, {2501, 5001, 0.5, 0.5}, {3, 9, 1.5, 1}, {1, 9, 0, 0},
	} {
		if got := binomialTail(c.hits, c.trials, c.rate); !(math.Abs(got-c.want) < 1e-9) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// The engine's tests go up to 5,000 records, but are too few to measure a rate.
func TestAColumnOfChanceHitsIsSeldomTakenForALeak(t *testing.T) {
	var random *rand.Rand
	for title, c := range map[string]struct {
		size, trials int
		value        func() string
	}{
		"tracking numbers": {20, 2000, func() string { return fmt.Sprintf("4%015d", random.Int64N(1e15)) }},
		"even numbers":     {500, 300, func() string { return strconv.Itoa(100_000 + random.IntN(900_000)) }},
		"crowded numbers":  {500, 300, func() string { return strconv.Itoa(int(random.ExpFloat64() * 150_000)) }},
	} {
		random = rand.New(rand.NewPCG(2, 15))
		checker := New(0)
		for id := range 5000 {
			checker.SeekID(strconv.Itoa(100_000 + id))
		}
		refused, withHits := 0, 0
		for range c.trials {
			column := make([]string, c.size)
			for i := range column {
				column[i] = c.value()
			}
			texts, ok := checker.Coincidences(column)
			if !ok {
				refused++
			}
			if len(texts) > 0 {
				withHits++
			}
		}
		t.Logf("%s: %d of %d were refused, and %d more had hits", title, refused, c.trials, withHits)
		if refused > c.trials/200 || withHits < c.trials/2 {
			t.Fail()
		}
	}
}

func TestWhatCountsAsAMiss(t *testing.T) {
	const card, iban = "4111111111111111", "DE89370400440532013000"
	for column, want := range map[string]bool{
		card + ",4111111111111112":                  true,
		card + ",parcel 9111111111111112 is late":   true,
		card + ",4111111111111112,5555555555554444": false, // most pass
		card + ",6200000000000005":                  false, // it passes too
		card + ",4111XXXXXXXX1112":                  false,
		card + ",411111111111112":                   false,
		card + ",0.4111111111111112":                false,
		"card " + card + ",4111111111111112":        false,
		iban + ",DE88370400440532013000":            true,
		iban + ",0088370400440532013000":            false,
		"IBAN " + iban + ",DE88370400440532013000":  false,
	} {
		if _, got := New(0).Coincidences(strings.Split(column, ",")); got != want {
			t.Errorf("%s: passed is %v", column, got)
		}
	}
}

func TestAnExcuseCoversOnlyTheWholeString(t *testing.T) {
	c := New(0)
	c.SeekID("904117")
	c.Excuse("904117")
	wantVerdicts(t, c, []string{"/users/904117"}, []string{"904117"})
	if _, ok := c.Coincidences([]string{"904117"}); ok {
		t.Error("another column is not judged afresh")
	}
}
