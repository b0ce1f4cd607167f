package engine

import (
	"math/big"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// bucketing generalises the values of one namespace.
type bucketing struct {
	policy.Buckets
	// rounded holds the float nearest to each edge, and labels each bucket's text, once they are needed.
	rounded []float64
	labels  []string
}

// plainNumber has no separators, whose meaning differs by country, and no
// exponent large enough to be costly.
var plainNumber = regexp.MustCompile(`^[+-]?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

// isShortDecimal is true of most plain numbers, and of nothing else.
func isShortDecimal(text string) bool {
	points := 0
	for i := range len(text) {
		if c := text[i]; c == '.' && 0 < i && i < len(text)-1 {
			points++
		} else if c < '0' || c > '9' {
			return false
		}
	}
	return points <= 1 && 0 < len(text) && len(text) <= 40
}

// of returns a number that rises with a value's bucket: its first year, or how
// many edges the value has reached.
func (b *bucketing) of(text string) (int, bool) {
	if text = strings.TrimSpace(text); b.Years > 0 {
		// The year is the same in either order.
		for _, order := range []dates.Order{dates.DayFirst, dates.MonthFirst} {
			if date, ok := dates.Parse(text, order); ok {
				return date.Civil.Year() / b.Years * b.Years, true
			}
		}
	}
	if len(b.Edges) == 0 || !isShortDecimal(text) && !plainNumber.MatchString(text) {
		return 0, false
	}
	for _, edge := range b.Edges[len(b.rounded):] {
		nearest, _ := strconv.ParseFloat(edge.Text, 64) // a plain number, like text
		b.rounded = append(b.rounded, nearest)
	}
	// Rounding never reverses an order, so only a tie needs the exact numbers.
	nearest, _ := strconv.ParseFloat(text, 64)
	return sort.Search(len(b.Edges), func(i int) bool {
		if b.rounded[i] != nearest {
			return b.rounded[i] > nearest
		}
		exact, _ := new(big.Rat).SetString(text)
		return b.Edges[i].Value.Cmp(exact) > 0
	}), true
}

func (b *bucketing) generalize(text string) (string, bool) {
	bucket, ok := b.of(text)
	switch {
	case !ok:
		return "", false
	case b.Years > 0:
		return "[" + strconv.Itoa(bucket) + ", " + strconv.Itoa(bucket+b.Years) + ")", true
	case b.labels == nil:
		b.labels = make([]string, len(b.Edges)+1)
	}
	if b.labels[bucket] == "" {
		from, to := "(-inf", "inf"
		if bucket > 0 {
			from = "[" + b.Edges[bucket-1].Text
		}
		if bucket < len(b.Edges) {
			to = b.Edges[bucket].Text
		}
		b.labels[bucket] = from + ", " + to + ")"
	}
	return b.labels[bucket], true
}
