package idform

import (
	"regexp"
	"strings"
	"unicode"
)

// A Salesforce id has 15 letters and digits, and their case matters. The API adds a suffix
// of three characters, each of which says where the capitals are in one group of five.
// With the suffix, an id means the same in any case.
const (
	shortLength = 15
	groupLength = 5
	// suffixAlphabet is indexed by a group's capitals, with its first character as the lowest bit.
	suffixAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"
)

var salesforceID = regexp.MustCompile(`^[0-9A-Za-z]{15}([A-Za-z0-5]{3})?$`)

// parseSalesforce returns an id as the API writes it: in its true case, with the suffix.
func parseSalesforce(id string) (string, bool) {
	if !salesforceID.MatchString(id) {
		return "", false
	}
	if len(id) == shortLength {
		return id + suffixOf(id), true
	}
	suffix := strings.ToUpper(id[shortLength:])
	short := withCaseOf(suffix, id[:shortLength])
	if suffixOf(short) != suffix { // it marks a digit as a capital
		return "", false
	}
	return short + suffix, true
}

func suffixOf(short string) string {
	var capitals [shortLength / groupLength]int
	for i, c := range short {
		if unicode.IsUpper(c) {
			capitals[i/groupLength] |= 1 << (i % groupLength)
		}
	}
	var suffix []byte
	for _, group := range capitals {
		suffix = append(suffix, suffixAlphabet[group])
	}
	return string(suffix)
}

// withCaseOf gives an id the capitals that a suffix marks, and no others.
func withCaseOf(suffix, short string) string {
	restored := []rune(strings.ToLower(short))
	for i, c := range restored {
		capitals := strings.IndexByte(suffixAlphabet, suffix[i/groupLength])
		if capitals&(1<<(i%groupLength)) != 0 {
			restored[i] = unicode.ToUpper(c)
		}
	}
	return string(restored)
}

func spellSalesforce(canonical string, as Spelling) string {
	if as == Short {
		return canonical[:shortLength]
	}
	return canonical
}
