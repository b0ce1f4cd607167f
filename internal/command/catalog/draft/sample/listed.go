package sample

import (
	"maps"
	"regexp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
)

// A sample shows a closed set only if it has this many values, and each of them this often.
const (
	minValues  = 20
	minRepeats = 2
)

// oneCase matches words in lower or in upper case. Names are seldom written so.
var oneCase = regexp.MustCompile(`^([a-z]+([ _-][a-z]+)?|[A-Z]+([ _-][A-Z]+)?)$`)

// closedSet returns the distinct values of a field, if each is made of harmless words of the
// fixed list, and otherwise nil. They are sorted, so that they tell nothing of any one record.
func closedSet(values []*jsontree.Node) []string {
	counts := map[string]int{}
	total := 0
	for _, value := range values {
		for n := range value.At(nil) {
			if n.IsAbsent() {
				continue
			}
			isNew := counts[n.Text] == 0
			if n.Kind != jsontree.String || (isNew && !isHarmless(n.Text)) {
				return nil
			}
			counts[n.Text]++
			total++
		}
	}
	// One value alone more likely shows how the sample was chosen than what the source holds.
	if total < minValues || len(counts) < 2 || slices.Min(slices.Collect(maps.Values(counts))) < minRepeats {
		return nil
	}
	return slices.Sorted(maps.Keys(counts))
}

func isHarmless(value string) bool {
	if !oneCase.MatchString(value) || words.NamesSomeone(value) {
		return false
	}
	for _, word := range words.Split(value) {
		reading := words.Read(word)
		isListed := len(reading.Terms) == 1 && reading.Has(words.Stage|words.Plain|words.Money)
		if !isListed || reading.Has(words.Sensitive|words.Person|words.Other) {
			return false
		}
	}
	return true
}
