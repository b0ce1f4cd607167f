package query

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
)

// What one source's part in an aggregate may hold. Memory follows these, and not the records.
const (
	MaxGroups = 50_000
	// MaxDistinct limits the values that count_distinct keeps, over all groups and measures.
	MaxDistinct = 500_000
	// maxKeyBytes limits the keys of all groups together.
	maxKeyBytes = 16 << 20
)

// CountedApart is the member of a group that says, for each measure, how many values it leaves out.
const CountedApart = "countedApart"

// Groups adds up the records of one source.
type Groups struct {
	query *Query
	byKey map[string]*Group
	// seen holds a digest of each distinct value with its group and measure.
	seen     map[distinctDigest]struct{}
	keyBytes int
	// scratch is where a record's key or a digest's input is put together.
	scratch []byte
}

type distinctDigest [16]byte

// Group is the records that show the same keys.
type Group struct {
	// Keys holds a zero Value where the records show none.
	Keys []Value
	// Results holds the measures, once the group has been ranked.
	Results []Result

	number  int
	records int64
	tallies []tally
	// positions holds those of the keys, and then those of the results.
	positions []position
}

// NewGroups returns no groups yet.
func (q *Query) NewGroups() *Groups {
	return &Groups{query: q, byKey: map[string]*Group{}, seen: map[distinctDigest]struct{}{}}
}

// Bytes returns roughly the memory that the groups take.
func (g *Groups) Bytes() int {
	const groupCost, tallyCost, distinctCost = 320, 192, 32
	eachGroup := groupCost + len(g.query.measures)*tallyCost
	return len(g.byKey)*eachGroup + 2*g.keyBytes + len(g.seen)*distinctCost
}

// Add counts a record that meets the filters, and returns its group. It keeps nothing of the
// row itself. After an error, which is a refusal, the groups are incomplete and must not be shown.
func (g *Groups) Add(row Row) (group *Group, isNew bool, err error) {
	var buffer [maxGroupKeys]Value
	keys, err := g.query.appendKeys(buffer[:0], row)
	if err != nil {
		return nil, false, err
	}
	g.scratch = g.scratch[:0]
	for _, key := range keys {
		g.scratch = appendValue(g.scratch, key)
	}
	group = g.byKey[string(g.scratch)]
	isNew = group == nil
	if isNew {
		group, err = g.open(string(g.scratch), keys)
		if err != nil {
			return nil, false, err
		}
	}

	group.records++
	for i, m := range g.query.measures {
		if m.function == count {
			continue
		}
		for _, v := range row[m.column] {
			g.addValue(group, i, v)
		}
	}
	if len(g.seen) > MaxDistinct {
		return nil, false, refusal.TooManyDistinct.In("measures")
	}
	return group, isNew, nil
}

func (g *Groups) open(id string, keys []Value) (*Group, error) {
	g.keyBytes += len(id)
	if len(g.byKey) == MaxGroups || g.keyBytes > maxKeyBytes {
		return nil, refusal.TooManyGroups.In("groupBy")
	}
	group := &Group{Keys: slices.Clone(keys), number: len(g.byKey), tallies: make([]tally, len(g.query.measures))}
	for i := range group.Keys {
		group.Keys[i].Text = strings.Clone(keys[i].Text)
	}
	g.byKey[id] = group
	return group, nil
}

func (g *Groups) addValue(group *Group, index int, v Value) {
	m := g.query.measures[index]
	t := &group.tallies[index]
	switch {
	case v.IsWithheld:
		t.apart++
	case m.function != countDistinct:
		t.add(m.function, g.query.Columns[m.column], v)
	case g.isFirstSight(group, index, v):
		t.counted++
	}
}

// isFirstSight notes a value of a group's measure, and reports whether it is new there.
func (g *Groups) isFirstSight(group *Group, measure int, v Value) bool {
	g.scratch = binary.AppendVarint(g.scratch[:0], int64(group.number))
	g.scratch = binary.AppendVarint(g.scratch, int64(measure))
	g.scratch = appendValue(g.scratch, v)
	whole := sha256.Sum256(g.scratch)
	digest := distinctDigest(whole[:len(distinctDigest{})])

	_, wasSeen := g.seen[digest]
	g.seen[digest] = struct{}{}
	return !wasSeen
}

// appendValue writes a value so that no other value, or list of values, is written alike.
func appendValue(to []byte, v Value) []byte {
	to = binary.AppendVarint(to, int64(v.Kind))
	to = binary.AppendVarint(to, int64(len(v.Text)))
	return append(to, v.Text...)
}

func (q *Query) appendKeys(keys []Value, row Row) ([]Value, error) {
	for i, key := range q.keys {
		values := row[key.column]
		switch {
		case len(values) == 0:
			keys = append(keys, Value{})
		case values[0].InArray:
			return nil, refusal.ArrayAsKey.In(element("groupBy", i))
		case key.unit == policy.NoUnit, values[0].IsWithheld:
			keys = append(keys, values[0])
		default:
			keys = append(keys, q.Columns[key.column].cut(values[0], key.unit))
		}
	}
	return keys, nil
}

// cut returns the hour, day, month, quarter or year of a date, or the zero Value for what is no date.
func (c *Column) cut(v Value, unit policy.Unit) Value {
	var label string
	var isDate bool
	if c.isCalendar() {
		label, isDate = bucket.Coarsen(v.Text, unit)
	} else {
		label, isDate = bucket.Calendar(unit).Generalize(v.Text, c.dateOrder)
	}
	if !isDate {
		return Value{}
	}
	return Value{Text: label, Kind: jsontree.String}
}

// Ranked returns the groups that meet the query's having, in its order. Ties go by their keys.
// It lets go of what was needed only to add records, so the groups must not be used again.
func (g *Groups) Ranked() []*Group {
	g.seen = nil
	var ranked []*Group
	for _, group := range g.byKey {
		g.query.finish(group)
		if g.query.keeps(group) {
			ranked = append(ranked, group)
		}
	}
	slices.SortFunc(ranked, g.query.compareGroups)
	return ranked
}

// finish computes a group's results, and where it stands by each key and measure.
func (q *Query) finish(group *Group) {
	group.Results = make([]Result, len(q.measures))
	group.positions = make([]position, 0, len(q.keys)+len(q.measures))
	for i, key := range q.keys {
		group.positions = append(group.positions, q.positionOfKey(key, group.Keys[i]))
	}
	for i, m := range q.measures {
		result, at := q.resultOf(m, &group.tallies[i], group.records)
		group.Results[i] = result
		group.positions = append(group.positions, at)
	}
	group.tallies = nil
}

func (q *Query) positionOfKey(key groupKey, v Value) position {
	switch {
	case v.Text == "", v.IsWithheld:
		return position{}
	case key.unit != policy.NoUnit: // the labels of one unit sort as text
		return position{class: texts, text: v.Text}
	default:
		return q.Columns[key.column].positionOf(v)
	}
}

func (q *Query) keeps(group *Group) bool {
	for _, h := range q.having {
		at := group.positions[len(q.keys)+h.measure]
		if at.class != h.bound.class || !h.op.Allows(at.compareValues(h.bound)) {
			return false
		}
	}
	return true
}

func (q *Query) compareGroups(a, b *Group) int {
	for _, key := range q.groupOrder {
		if comparison := a.positions[key.index].compare(b.positions[key.index], key.descending); comparison != 0 {
			return comparison
		}
	}
	for i := range q.keys {
		if comparison := a.positions[i].compare(b.positions[i], false); comparison != 0 {
			return comparison
		}
	}
	return slices.CompareFunc(a.Keys, b.Keys, compareSpellings)
}

// compareSpellings orders values that stand at one position, such as 1 and 1.0.
func compareSpellings(a, b Value) int {
	if a.Text != b.Text {
		return strings.Compare(a.Text, b.Text)
	}
	return int(a.Kind) - int(b.Kind)
}
