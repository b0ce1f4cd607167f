package scrub

import (
	_ "embed"
	"slices"
	"strings"
)

// maxTermWords is the most words of a term. More are a sentence, which a text may honestly repeat.
const maxTermWords = 5

// statusWords are what the states and grades of a record are named with. A field holds one
// of only a few such names, so to redact one would tell the reader which.
var statusWords = strings.Fields(statusList)

//go:embed words/status.txt
var statusList string

// isTerm reports whether a few words are more than a status, as "HIV positive" and "heart
// failure" are. Together they are distinctive, though none of them need be alone.
func isTerm(words []string) bool {
	if len(words) < 2 || len(words) > maxTermWords {
		return false
	}
	return slices.ContainsFunc(letterRuns(strings.Join(words, " ")), func(word string) bool {
		return len(word) >= minWord && !slices.Contains(statusWords, strings.ToLower(word))
	})
}
