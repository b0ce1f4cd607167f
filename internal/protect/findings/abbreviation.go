package findings

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// maxSpellings bounds a comparison of every value with every other.
const maxSpellings = 16

// abbreviated reports whether every value is a short or long form of every other.
func abbreviated(namespace catalog.Namespace, sets [][]string) bool {
	var alike func(a, b []string) bool
	switch namespace {
	case catalog.PersonName:
		alike = sameName
	case catalog.FirstName, catalog.LastName:
		alike = func(a, b []string) bool { return pairwise(a, b, isPrefix) }
	case catalog.Street, catalog.City, catalog.OrganisationName:
		alike = func(a, b []string) bool { return pairwise(a, b, isContraction) }
	default:
		return false
	}
	values := slices.Concat(sets...)
	if len(values) > maxSpellings {
		return false
	}
	for i, a := range values {
		for _, b := range values[:i] {
			if !alike(strings.Fields(a), strings.Fields(b)) {
				return false
			}
		}
	}
	return true
}

func pairwise(a, b []string, shortens func(short, long string) bool) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return shortens(x, y) || shortens(y, x) })
}

// isPrefix accepts an initial, or a clearly shortened name: Pat for Patrick,
// but not Daniel for Daniela.
func isPrefix(short, long string) bool {
	return short == long || strings.HasPrefix(long, short) && (len([]rune(short)) == 1 || len(long)-len(short) >= 3)
}

// isContraction accepts St for Street and Ltd for Limited, but no other number.
func isContraction(short, long string) bool {
	if short == long {
		return true
	}
	if short[0] != long[0] || len(short) > 4 || len(long)-len(short) < 2 || strings.ContainsFunc(long, unicode.IsDigit) {
		return false
	}
	for _, r := range short {
		_, rest, found := strings.Cut(long, string(r))
		if long = rest; !found {
			return false
		}
	}
	return true
}

var titles = []string{"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "jr", "sr"}

// sameName allows initials, short forms, and titles or middle names left out.
// The first or the last name has to be there in full.
func sameName(a, b []string) bool {
	isTitle := func(word string) bool { return slices.Contains(titles, word) }
	if a, b = slices.DeleteFunc(a, isTitle), slices.DeleteFunc(b, isTitle); len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < 2 {
		return slices.Equal(a, b)
	}
	lastA, lastB := a[len(a)-1], b[len(b)-1]
	surnames := lastA == lastB || a[0] == b[0] && min(len([]rune(lastA)), len([]rune(lastB))) == 1
	if len(a) == 2 {
		b = []string{b[0], lastB}
	}
	return surnames && pairwise(a, b, isPrefix)
}
