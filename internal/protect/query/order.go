package query

import (
	"cmp"
	"math/big"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// position is where a protected value stands in an order. The zero position is that of no value.
type position struct {
	class class
	// number is set for numbers, and for dates as seconds.
	number *big.Rat
	text   string
}

// class keeps values apart that cannot be compared with each other.
type class int

const (
	noValue class = iota
	// belowAll is the bucket that has no lower bound.
	belowAll
	numbers
	instants
	texts
)

// positionOf orders buckets by where they start, numbers and dates by their values, and all else as text.
func (c *Column) positionOf(v Value) position {
	switch {
	case v.IsWithheld:
		return position{}
	case c.Form == AsBucket:
		return c.positionOfBucket(v.Text)
	case c.Form == AsItIs:
		return positionOfPlain(v.Text, c.dateOrder)
	default:
		return position{class: texts, text: v.Text}
	}
}

func (c *Column) positionOfBucket(label string) position {
	held, ok := c.rangeOf(label)
	switch {
	case !ok:
		return position{}
	case held.Low == nil:
		return position{class: belowAll, text: label}
	case c.isCalendar():
		return position{class: instants, number: held.Low, text: label}
	default:
		return position{class: numbers, number: held.Low, text: label}
	}
}

func positionOfPlain(text string, order dates.Order) position {
	if number, isNumber := bucket.Number(text); isNumber {
		return position{class: numbers, number: number, text: text}
	}
	if moment, isDate := dates.ReadMoment(text, order); isDate {
		return position{class: instants, number: bucket.Seconds(moment.Instant), text: text}
	}
	return position{class: texts, text: text}
}

// compareValues is 0 for two spellings of one number or instant.
func (p position) compareValues(other position) int {
	switch {
	case p.class != other.class:
		return cmp.Compare(p.class, other.class)
	case p.number == nil:
		return strings.Compare(p.text, other.text)
	case p.number.IsInt() && other.number.IsInt(): // most are, and comparing fractions allocates
		return p.number.Num().Cmp(other.number.Num())
	default:
		return p.number.Cmp(other.number)
	}
}

// compare puts what has no value last, in either direction.
func (p position) compare(other position, descending bool) int {
	comparison := p.compareValues(other)
	lacksAValue := p.class == noValue || other.class == noValue
	if descending || lacksAValue {
		return -comparison
	}
	return comparison
}

// columnOrder is one key by which records are ordered.
type columnOrder struct {
	column     int
	descending bool
}

func (c *compiler) orderRecords(orders []*privacyv1.Order) error {
	for i, typed := range orders {
		column, err := c.comparable(element("orderBy", i)+".field", typed.GetField())
		if err != nil {
			return err
		}
		c.query.order = append(c.query.order, columnOrder{column: c.query.use(column), descending: typed.GetDescending()})
	}
	return nil
}

// Rank is where a record stands in a query's order. It keeps nothing of the Row that it was made from.
type Rank []position

// Rank returns a record's rank. Of a field's several values, the one that would come first counts.
func (q *Query) Rank(row Row) Rank {
	rank := make(Rank, len(q.order))
	for i, key := range q.order {
		for _, v := range row[key.column] {
			candidate := q.Columns[key.column].positionOf(v)
			if candidate.compare(rank[i], key.descending) < 0 {
				rank[i] = candidate
			}
		}
		rank[i].text = strings.Clone(rank[i].text)
	}
	return rank
}

// Compare orders two ranks. Where it gives 0, the caller has to decide by other protected values.
func (q *Query) Compare(a, b Rank) int {
	for i, key := range q.order {
		if comparison := a[i].compare(b[i], key.descending); comparison != 0 {
			return comparison
		}
	}
	return 0
}
