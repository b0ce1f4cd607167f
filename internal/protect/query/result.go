package query

import (
	"math"
	"math/big"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
)

// averagePlaces is how many decimal places an average is rounded to.
const averagePlaces = 6

// Result is one measure of one group. If neither Exact nor Bounds is set, the group has no value to measure.
type Result struct {
	// Exact is a count, a number that was computed from values which are shown as they are, or one of a field's own values.
	Exact *Value
	// Bounds is set where the values are shown as ranges.
	Bounds *Bounds
	// Apart counts the values that the result leaves out: those that are withheld, in an open bucket, or of the wrong kind.
	Apart int64
}

// Bounds hold the true result, whatever the values within their buckets are. Each is a decimal number.
type Bounds struct{ Low, High, Estimate string }

// resultOf returns a measure's result, and the position by which having and orderBy judge it.
func (q *Query) resultOf(m measure, t *tally, records int64) (Result, position) {
	result, at := q.valueOf(m, t, records)
	result.Apart = t.apart
	return result, at
}

func (q *Query) valueOf(m measure, t *tally, records int64) (Result, position) {
	switch {
	case m.function == count:
		return exactly(big.NewRat(records, 1))
	case m.function == countDistinct:
		return exactly(big.NewRat(t.counted, 1))
	case t.counted == 0:
		return Result{}, position{}
	}

	column := q.Columns[m.column]
	isRange := column.Form == AsBucket && !column.isCalendar()
	switch {
	case t.extreme != nil && isRange:
		return boundsOf(column, []bucketCount{{label: t.extreme.value.Text, count: 1}}).result()
	case t.extreme != nil:
		return Result{Exact: &t.extreme.value}, t.extreme.at
	case isRange && m.function == sum:
		return boundsOf(column, t.buckets).result()
	case isRange:
		return boundsOf(column, t.buckets).dividedBy(t.counted).result()
	case m.function == sum:
		return exactly(t.total)
	default:
		mean := new(big.Rat).Quo(t.total, big.NewRat(t.counted, 1))
		return exactly(rounded(mean, averagePlaces))
	}
}

func exactly(number *big.Rat) (Result, position) {
	shown := &Value{Text: bucket.Decimal(number), Kind: jsontree.Number}
	return Result{Exact: shown}, position{class: numbers, number: number}
}

// interval is a result that is known only from buckets.
type interval struct{ low, high, estimate *big.Rat }

// boundsOf adds up values of which only their buckets are known.
func boundsOf(column *Column, buckets []bucketCount) interval {
	total := interval{low: new(big.Rat), high: new(big.Rat), estimate: new(big.Rat)}
	for _, b := range buckets {
		held, _ := column.rangeOf(b.label) // a tally takes only labels of closed buckets
		times := big.NewRat(b.count, 1)
		total.low.Add(total.low, new(big.Rat).Mul(held.Low, times))
		total.high.Add(total.high, new(big.Rat).Mul(held.High, times))
		total.estimate.Add(total.estimate, new(big.Rat).Mul(typicalOf(held), times))
	}
	return total
}

// typicalOf guesses at a value in a closed bucket. Amounts spread evenly on a logarithmic
// scale, so it is the geometric mean of the bounds. A bucket that reaches zero has none, and gets its middle.
func typicalOf(r bucket.Range) *big.Rat {
	if r.Low.Sign() != r.High.Sign() {
		both := new(big.Rat).Add(r.Low, r.High)
		return both.Quo(both, big.NewRat(2, 1))
	}
	product, _ := new(big.Rat).Mul(r.Low, r.High).Float64()
	return new(big.Rat).SetFloat64(float64(r.Low.Sign()) * math.Sqrt(product))
}

// dividedBy rounds the bounds outwards, so that they still hold.
func (i interval) dividedBy(count int64) interval {
	divisor := big.NewRat(count, 1)
	negatedHigh := new(big.Rat).Neg(i.high)
	high := roundedDown(negatedHigh.Quo(negatedHigh, divisor), averagePlaces)
	return interval{
		low:      roundedDown(new(big.Rat).Quo(i.low, divisor), averagePlaces),
		high:     high.Neg(high),
		estimate: new(big.Rat).Quo(i.estimate, divisor),
	}
}

// result shows the estimate as a whole number or, if it is below 100, to two places.
func (i interval) result() (Result, position) {
	places := 0
	if new(big.Rat).Abs(i.estimate).Cmp(big.NewRat(100, 1)) < 0 {
		places = 2
	}
	estimate := rounded(i.estimate, places)
	if estimate.Cmp(i.low) < 0 {
		estimate = i.low
	}
	if estimate.Cmp(i.high) > 0 {
		estimate = i.high
	}
	bounds := &Bounds{Low: bucket.Decimal(i.low), High: bucket.Decimal(i.high), Estimate: bucket.Decimal(estimate)}
	return Result{Bounds: bounds}, position{class: numbers, number: estimate}
}

// rounded returns the nearest number with so many decimal places. Halves go away from zero.
func rounded(number *big.Rat, places int) *big.Rat {
	result, _ := new(big.Rat).SetString(number.FloatString(places))
	return result
}

func roundedDown(number *big.Rat, places int64) *big.Rat {
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(places), nil)
	scaled := new(big.Int).Mul(number.Num(), scale)
	return new(big.Rat).SetFrac(scaled.Div(scaled, number.Denom()), scale)
}
