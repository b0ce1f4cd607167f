package bucket

import (
	"math/big"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

func TestABucketIsExactWhereAFloatIsNot(t *testing.T) {
	var buckets policy.Buckets
	for _, text := range []string{"0.1", "9007199254740993"} {
		value, _ := new(big.Rat).SetString(text)
		buckets.Edges = append(buckets.Edges, policy.Edge{Text: text, Value: value})
	}
	const low, middle, high = "(-inf, 0.1)", "[0.1, 9007199254740993)", "[9007199254740993, inf)"
	for text, want := range map[string]string{
		"0.09999999999999999999999": low, "-0": low,
		"0.1": middle, "1e-1": middle, "9007199254740992": middle, "9007199254740992.9": middle,
		"9007199254740993": high,
		"1.":               "", ".5": "", "1.2.3": "", "": "", "0x10": "", "1_000": "", "Inf": "",
	} {
		if got, ok := New(buckets, time.Time{}).Generalize(text, dates.Unknown); got != want || ok != (want != "") {
			t.Errorf("%q is in bucket %q, %v; want %q", text, got, ok, want)
		}
	}
}
