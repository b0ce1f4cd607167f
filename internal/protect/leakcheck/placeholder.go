package leakcheck

import (
	_ "embed"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

//go:embed words/placeholders.txt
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

// isPlaceholder reports whether a value stands for nobody, as "Deleted User" and
// 000-000-0000 do. Other fields hold the same words, so it is not sought.
func isPlaceholder(value string) bool {
	if strings.ContainsAny(value, "123456789") { // most ids have such a digit, and then need no folding
		return false
	}
	for _, word := range fold.Words(value) {
		isZeros := strings.Trim(word, "0") == ""
		if !placeholderWords[word] && !isZeros {
			return false
		}
	}
	return true
}
