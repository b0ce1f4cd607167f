// Package plain makes text from a record safe to print.
package plain

import (
	"strconv"
	"strings"
)

// Word quotes text unless it is one word of printable ASCII. A token's claims
// could otherwise forge a line of output, or drive the terminal.
func Word(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return strconv.Quote(text)
	}
	return text
}
