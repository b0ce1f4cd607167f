package exposure

import (
	"fmt"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// samples fall on both sides of every edge of the scales below.
func samples() []string {
	values := []string{"-30", "-7", "-3", "0.5", "1.5", "2.5", "4", "7", "15", "25", "40", "70", "150", "2500", "1984-01-01T00:01:00Z", "1984-01-01T01:00:00Z"}
	for year := 1930; year < 2027; year++ {
		values = append(values, fmt.Sprintf("%d-01-01T00:00:00Z", year))
	}
	return append(values, "1984-01-02T00:00:00Z", "1984-02-01T00:00:00Z", "1984-04-01T00:00:00Z")
}

// tellsApart reports whether the real scales show two samples alike before, and not after, in some year.
func tellsApart(before, after policy.Buckets) bool {
	for year := 2026; year < 2036; year++ {
		now := time.Date(year, time.June, 1, 0, 0, 0, 0, time.UTC)
		was := bucket.New(before, now)
		is := bucket.New(after, now)
		becomes := map[string]string{}
		for _, value := range samples() {
			old, _ := was.Generalize(value, dates.Unknown)
			label, isShown := is.Generalize(value, dates.Unknown)
			if other, isSeen := becomes[old]; isShown && isSeen && other != label {
				return true
			}
			if isShown {
				becomes[old] = label
			}
		}
	}
	return false
}

func TestSplitsAgreesWithTheRealScales(t *testing.T) {
	scales := map[string]policy.Buckets{}
	for _, written := range []string{
		"[0, 10, 100]", "[0, 100]", "[0, 3, 100]", "[-5, 20]", "{steps: [1]}", "{steps: [1, 2, 5]}", "{steps: [1, 3]}",
		"{years: 1}", "{years: 5}", "{years: 10}", "{years: 15}", "{ages: [18, 65]}", "{ages: [0, 65]}", "{ages: [21]}",
		"{unit: minute}", "{unit: hour}", "{unit: day}", "{unit: month}", "{unit: quarter}", "{unit: year}",
	} {
		pol, err := policy.Parse("", []byte("{version: 1, purposes: p, roles: {}, profiles: {p: {buckets: {ANY: "+written+"}}}}"))
		if err != nil {
			t.Fatal(err)
		}
		scales[written] = pol.Profile("p").Buckets["ANY"]
	}
	for from, before := range scales {
		for to, after := range scales {
			if got := splits(before, after); got != tellsApart(before, after) {
				t.Errorf("from %s to %s: splits is %t", from, to, got)
			}
		}
	}
}
