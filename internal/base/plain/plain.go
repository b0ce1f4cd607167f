// Package plain writes words and numbers so that they are safe to print and easy to read.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Word quotes text unless it is one word of printable ASCII. A token's claims
// could otherwise forge a line of output, or drive the terminal.
func Word(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return strconv.Quote(text)
	}
	return text
}

// Count returns a number with its noun, in the plural where needed.
func Count[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Text spells out the characters that could move a terminal's cursor, start a
// line or reverse the text, so that a name from a file stays a name.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
