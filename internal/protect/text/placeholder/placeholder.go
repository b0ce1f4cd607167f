// Package placeholder recognises what systems store where they have no value.
package placeholder

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

//go:embed words/placeholders.txt
var placeholderList string

//go:embed words/names.txt
var nameList string

var (
	placeholderWords = foldedWords(placeholderList)
	nameWords        = foldedWords(nameList)
)

// MayBeName reports whether a placeholder is also what some people are called, as "Street" is.
func MayBeName(value string) bool { return nameWords[strings.Join(fold.Words(value), " ")] }

func foldedWords(list string) map[string]bool {
	words := map[string]bool{}
	for line := range strings.Lines(list) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for _, word := range fold.Words(line) {
			words[word] = true
		}
	}
	return words
}

// Is reports whether a value stands for nobody, as "Deleted User" and
// 000-000-0000 do. Other fields and texts hold the same words, so such a value is not sought.
func Is(value string) bool {
	if strings.ContainsAny(value, "123456789") { // most ids have such a digit, and then need no folding
		return false
	}
	words := fold.Words(value)
	if slices.Equal(words, []string{"n", "a"}) { // not listed, since each alone is an initial, as in "A. Guest"
		return true
	}
	for _, word := range words {
		isZeros := strings.Trim(word, "0") == ""
		if !placeholderWords[word] && !isZeros {
			return false
		}
	}
	return true
}
