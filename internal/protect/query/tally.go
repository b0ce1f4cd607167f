package query

import (
	"math/big"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/bucket"
)

// tally is what one measure keeps of one group's values. Nothing in it depends on their order.
type tally struct {
	// counted is how many values the measure covers, and apart how many it cannot use.
	counted, apart int64
	// total adds up numbers that are shown as they are.
	total *big.Rat
	// buckets counts the values in each bucket.
	buckets []bucketCount
	// extreme is the least or greatest value so far.
	extreme *extreme
}

type bucketCount struct {
	label string
	count int64
}

type extreme struct {
	value Value
	at    position
}

// add takes a value, which is not withheld, into a sum, an average, a minimum or a maximum.
func (t *tally) add(f function, column *Column, v Value) {
	if column.Form == AsBucket {
		held, isLabel := column.rangeOf(v.Text)
		if !isLabel || held.IsOpen() {
			t.apart++
			return
		}
	}
	switch {
	case f == minimum, f == maximum:
		t.addToExtreme(v, column.positionOf(v), f == maximum)
	case column.Form == AsBucket:
		t.addBucket(v.Text)
	default:
		t.addNumber(v.Text)
	}
}

func (t *tally) addNumber(text string) {
	number, isNumber := bucket.Number(text)
	if !isNumber {
		t.apart++
		return
	}
	t.counted++
	if t.total == nil {
		t.total = new(big.Rat)
	}
	t.total.Add(t.total, number)
}

func (t *tally) addBucket(label string) {
	t.counted++
	index := slices.IndexFunc(t.buckets, func(b bucketCount) bool { return b.label == label })
	if index < 0 {
		index = len(t.buckets)
		t.buckets = append(t.buckets, bucketCount{label: strings.Clone(label)})
	}
	t.buckets[index].count++
}

func (t *tally) addToExtreme(v Value, at position, wantsGreatest bool) {
	if at.number == nil { // it is neither a number nor a date
		t.apart++
		return
	}
	t.counted++
	if t.extreme != nil {
		comparison := at.compare(t.extreme.at, wantsGreatest)
		if comparison == 0 {
			comparison = compareSpellings(v, t.extreme.value)
		}
		if comparison >= 0 {
			return
		}
	}
	v.Text = strings.Clone(v.Text)
	at.text = v.Text
	t.extreme = &extreme{value: v, at: at}
}
