package findings

import (
	"maps"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

// grouping sorts the sources that hold values by the set of values they hold.
type grouping struct {
	sources  [][]string
	values   [][]string
	distinct int
}

func group(holders []string, bySource map[string][]Value, form func(Value) string) grouping {
	var g grouping
	index, all := map[string]int{}, map[string]bool{}
	for _, source := range holders {
		set := make([]string, len(bySource[source]))
		for i, v := range bySource[source] {
			set[i] = form(v)
			all[set[i]] = true
		}
		slices.Sort(set)
		set = slices.Compact(set)
		key := string(lenprefix.Join(set...))
		i, known := index[key]
		if !known {
			i, index[key] = len(g.sources), len(g.sources)
			g.sources, g.values = append(g.sources, nil), append(g.values, set)
		}
		g.sources[i] = append(g.sources[i], source)
	}
	g.distinct = len(all)
	return g
}

func compare(topic Topic, bySource map[string][]Value) (found []Finding) {
	var holders, missing []string
	fields := map[string][]string{}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		if len(bySource[source]) == 0 {
			missing = append(missing, source)
			continue
		}
		holders = append(holders, source)
		for _, v := range bySource[source] {
			fields[source] = addField(fields[source], v.Field)
		}
	}
	if len(holders) == 0 {
		return nil
	}
	g := group(holders, bySource, comparableForm(topic.Namespace, bySource))
	add := func(kind Kind, g grouping) *Finding {
		f := newFinding(kind, topic, fields)
		f.AgreementGroups, f.DistinctValues = g.sources, g.distinct
		found = append(found, f)
		return &found[len(found)-1]
	}
	if len(missing) > 0 {
		add(Missing, g).MissingIn = missing
	}
	switch {
	case len(holders) == 1:
	case len(g.sources) == 1:
		if written := group(holders, bySource, func(v Value) string { return v.Raw }); len(written.sources) > 1 {
			add(FormattingOnly, written)
		} else if len(missing) == 0 {
			add(Consistent, g)
		}
	case overlap(g.values):
		add(PartialOverlap, g)
	case abbreviated(topic.Namespace, g.values):
		add(Abbreviation, g)
	default:
		add(Inconsistent, g)
	}
	return found
}

// comparableForm evens out what only a comparison can: case, the order of a name's
// words, and a national number beside the same one with its country code.
func comparableForm(namespace catalog.Namespace, bySource map[string][]Value) func(Value) string {
	alike := map[string]string{}
	key := func(v Value) string { return fold.String(v.Normal) }
	switch namespace {
	case catalog.PersonName:
		key = func(v Value) string { return strings.Join(slices.Sorted(strings.FieldsSeq(v.Normal)), " ") }
	case catalog.Email: // an accent makes another address
		return func(v Value) string { return v.Normal }
	case catalog.Phone:
		key = func(v Value) string { return strings.TrimLeft(v.Normal, "0") }
	default:
		return key
	}
	keepLeast := func(key, form string) { // so that the order of a map does not matter
		if old, ok := alike[key]; !ok || form < old {
			alike[key] = form
		}
	}
	for _, values := range bySource {
		for _, v := range values {
			if keepLeast(key(v), v.Normal); namespace == catalog.Phone && strings.HasPrefix(v.Normal, "+") {
				keepLeast(v.Normal[1:], v.Normal)
				keepLeast(strings.TrimLeft(normal.NationalNumber(v.Normal), "0"), v.Normal)
			}
		}
	}
	return func(v Value) string { return alike[key(v)] }
}

// overlap reports whether shared values connect all the sets.
func overlap(sets [][]string) bool {
	holders := map[string][]int{}
	for i, set := range sets {
		for _, value := range set {
			holders[value] = append(holders[value], i)
		}
	}
	reached := map[int]bool{0: true}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, value := range sets[queue[0]] {
			for _, i := range holders[value] {
				if !reached[i] {
					reached[i], queue = true, append(queue, i)
				}
			}
			delete(holders, value)
		}
	}
	return len(reached) == len(sets)
}
