package words

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Split returns the words of a name in lower case and without accents. It
// knows camelCase, PascalCase, snake_case, kebab-case, spaces and digits.
func Split(name string) []string {
	var letters []rune
	for _, r := range norm.NFKD.String(name) {
		if !unicode.In(r, unicode.Mn, unicode.Cf) {
			letters = append(letters, r)
		}
	}
	var all []string
	var word strings.Builder
	end := func() {
		if word.Len() > 0 {
			all = append(all, word.String())
			word.Reset()
		}
	}
	for i, r := range letters {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			end()
			continue
		}
		if i > 0 && startsWord(letters[i-1], r, letters[i+1:]) {
			end()
		}
		word.WriteString(unaccented(unicode.ToLower(r)))
	}
	end()
	return all
}

func startsWord(before, r rune, rest []rune) bool {
	switch {
	case unicode.IsDigit(before) != unicode.IsDigit(r):
		return true
	case !unicode.IsUpper(r):
		return false
	case !unicode.IsUpper(before):
		return true
	}
	// The C of NICategory starts a word, and the D of userIDs does not.
	plural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || !unicode.IsLower(rest[1]))
	return len(rest) > 0 && unicode.IsLower(rest[0]) && !plural
}

// unaccented covers the letters that Unicode does not decompose.
func unaccented(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'ı':
		return "i"
	}
	return string(r)
}

// Singular undoes a regular English plural.
func Singular(word string) string {
	ends := func(suffixes ...string) bool {
		for _, suffix := range suffixes {
			if strings.HasSuffix(word, suffix) {
				return true
			}
		}
		return false
	}
	switch {
	case word == "people":
		return "person"
	case len(word) < 3 || !ends("s") || ends("ss", "us", "is"):
		return word
	case ends("ies") && len(word) > 4:
		return word[:len(word)-3] + "y"
	case ends("sses", "xes", "ches", "shes", "tuses", "iases"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}

// Noun returns a name in the form in which two spellings of it are equal.
func Noun(name string) string { return Singular(strings.Join(Split(name), "")) }

// TypeName spells a name as an entity type: payRuns becomes PAY_RUN. It is
// empty if the name cannot be spelt so.
func TypeName(name string) string {
	all := Split(name)
	if len(all) == 0 {
		return ""
	}
	all[len(all)-1] = Singular(all[len(all)-1])
	upper := strings.ToUpper(strings.Join(all, "_"))
	if len(upper) > 64 || isNumber(upper) || strings.ContainsFunc(upper, func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}
	return upper
}

// CutID returns what stands before a last word such as Id: "order" for orderId
// and for id_order, and "" for id alone.
func CutID(name string) (stem string, ok bool) {
	all := parts(name)
	isID := func(word string) bool { return lookup(terms().all, word)&ID != 0 }
	switch n := len(all); {
	case n == 0:
	case isID(all[n-1]):
		return strings.Join(slices.DeleteFunc(all, isID), " "), true
	case n == 2 && all[0] == "id" && lookup(terms().all, all[1])&(Closed|Identifier|Sensitive) == 0:
		return all[1], true
	}
	return "", false
}
