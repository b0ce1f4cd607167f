package leakcheck

import "strings"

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
