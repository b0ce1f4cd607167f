package leakcheck

import (
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// isInDecimal reports whether text[start:end] is a decimal number, its fraction or its whole part.
func isInDecimal(text string, start, end int) bool {
	// A digit and the point are enough to show the other part.
	const beside = len("0.")
	isFraction := start >= beside && isDecimal(text[start-beside:end])
	isWholePart := end+beside <= len(text) && isDecimal(text[start:end+beside])
	return isDecimal(text[start:end]) || isFraction || isWholePart
}

// isDecimal reports whether text is a number with digits on both sides of a point.
func isDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && isDigits(fraction)
}

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// maxShortNumber is the most digits that a number can have and equal a sought one by chance.
const maxShortNumber = 8

// shortNumber returns the digits of a text that has a few, and else only ASCII punctuation.
func shortNumber(text string) (string, bool) {
	var digits []byte
	for _, c := range []byte(text) {
		switch {
		case '0' <= c && c <= '9':
			digits = append(digits, c)
		case fold.IsWordByte(c), c >= utf8.RuneSelf:
			return "", false
		}
	}
	return string(digits), len(digits) <= maxShortNumber
}
