package findings

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// maxSpellings bounds a comparison of every value with every other.
const maxSpellings = 16

// areAbbreviations reports whether every value is a short or long form of every other.
func areAbbreviations(namespace catalog.Namespace, sets [][]string) bool {
	var areAlike func(a, b []string) bool
	switch namespace {
	case catalog.PersonName:
		areAlike = isSameName
	case catalog.FirstName, catalog.LastName:
		areAlike = func(a, b []string) bool { return matchWordByWord(a, b, isShortName) }
	case catalog.Street, catalog.City, catalog.OrganisationName:
		areAlike = func(a, b []string) bool { return matchWordByWord(a, b, isContraction) }
	default:
		return false
	}
	values := slices.Concat(sets...)
	if len(values) > maxSpellings {
		return false
	}
	for i, a := range values {
		for _, b := range values[:i] {
			if !areAlike(strings.Fields(a), strings.Fields(b)) {
				return false
			}
		}
	}
	return true
}

// matchWordByWord reports whether, at each position, the words are equal or one shortens the other.
func matchWordByWord(a, b []string, shortens func(short, long string) bool) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool {
		return x == y || shortens(x, y) || shortens(y, x)
	})
}

func isInitial(word string) bool { return utf8.RuneCountInString(word) == 1 }

// isShortName accepts an initial, or a clearly shortened name: Pat for Patrick,
// but not Daniel for Daniela.
func isShortName(short, long string) bool {
	if !strings.HasPrefix(long, short) {
		return false
	}
	isClearlyShorter := len(long)-len(short) >= 3
	return isInitial(short) || isClearlyShorter
}

// isContraction accepts St for Street and Ltd for Limited. A number has no
// contraction, since 1 Mill Street is not 120 Mill Street.
func isContraction(short, long string) bool {
	startsAlike := short[0] == long[0]
	isShortEnough := len(short) <= 4 && len(long)-len(short) >= 2
	hasDigit := strings.ContainsFunc(long, unicode.IsDigit)
	if !startsAlike || !isShortEnough || hasDigit {
		return false
	}
	// The letters of the short word have to come in the long one in their order.
	rest := long
	for _, letter := range short {
		_, after, found := strings.Cut(rest, string(letter))
		if !found {
			return false
		}
		rest = after
	}
	return true
}

var titles = []string{"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "jr", "sr"}

func isTitle(word string) bool { return slices.Contains(titles, word) }

// isSameName allows initials, short forms, and titles or middle names left out.
// The first or the last name has to be there in full.
func isSameName(a, b []string) bool {
	shorter := slices.DeleteFunc(a, isTitle)
	longer := slices.DeleteFunc(b, isTitle)
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	if len(shorter) < 2 {
		return slices.Equal(shorter, longer)
	}

	lastOfShorter := shorter[len(shorter)-1]
	lastOfLonger := longer[len(longer)-1]
	if lastOfShorter != lastOfLonger {
		// A last name may be cut only to its initial, and only beside the same first name.
		oneIsInitial := isInitial(lastOfShorter) || isInitial(lastOfLonger)
		if !oneIsInitial || shorter[0] != longer[0] {
			return false
		}
	}
	if len(shorter) == 2 { // it has no middle names, so those of the other are passed over
		longer = []string{longer[0], lastOfLonger}
	}
	return matchWordByWord(shorter, longer, isShortName)
}
