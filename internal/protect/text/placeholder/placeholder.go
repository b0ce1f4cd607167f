// Package placeholder recognises what systems store where they have no value.
package placeholder

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

//go:embed words.txt
var placeholderList string

var placeholderWords = func() map[string]bool {
	words := map[string]bool{}
	for line := range strings.Lines(placeholderList) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for _, word := range fold.Words(line) {
			words[word] = true
		}
	}
	return words
}()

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
