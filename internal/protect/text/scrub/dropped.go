package scrub

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

// A dropped value that is longer than this is a file or a text. It is often a copy of the
// very text that is being scrubbed, such as its HTML form.
const (
	maxDroppedBytes = 256
	maxDroppedWords = 12
)

// Dropped returns what to seek of a value that the answer leaves out, or false if the
// value is not distinctive. No rule says what such a value is, so its form has to.
func Dropped(value string) (Known, bool) {
	value = strings.TrimSpace(value)
	if len(value) > maxDroppedBytes {
		return Known{}, false
	}
	words := strings.Fields(value)
	if len(words) > maxDroppedWords {
		return Known{}, false
	}
	known := Known{Value: value, dropped: true}
	if isPlainNumber(value) {
		known.Kind = Amount
		return known, isDistinctiveNumber(digitsOf(value))
	}
	if date, isDate := parseDate(value); isDate {
		// Nearly every record has timestamps, and a text often mentions their days.
		known.Kind = Date
		isTimestamp := strings.Contains(value, ":") && !mayBeMidnight(value)
		return known, date.Precision == dates.Day && !isTimestamp
	}
	switch {
	case isPhoneNumber(value):
		known.Kind = Phone
	case isSentence(words):
		known.Kind = Other
		return known, isTerm(words) || slices.ContainsFunc(words, isDistinctiveCode) || isDistinctiveNumber(digitsOf(value))
	case strings.Contains(value, "@"):
		known.Kind = Email
		return known, true
	case isNameOrAddress(words):
		known.Kind = Street // whose parts are runs of words, which suits a name too
		return known, true
	case hasDigit(value):
		known.Kind = Identifier
	default:
		known.Kind = Other
	}
	return known, isDistinctive(value) || isTerm(words)
}

// isPlainNumber reports whether a value is digits, with at most a sign and a decimal point.
func isPlainNumber(value string) bool {
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	return allDigits(whole) && (!hasPoint || allDigits(fraction))
}

// parseDate reads a date other than an epoch, in either order, since only its form matters here.
func parseDate(value string) (dates.Date, bool) {
	const fewestDigits = 4 // parsing is slow, and most values have fewer
	if len(digitsOf(value)) < fewestDigits {
		return dates.Date{}, false
	}
	if date, ok := dates.Read(value, dates.DayFirst); ok {
		return date, !date.IsEpoch()
	}
	return dates.Read(value, dates.MonthFirst)
}

func isPhoneNumber(value string) bool {
	return strings.IndexAny(value, "+(0") == 0 && strings.Trim(value, "0123456789+()-./ ") == ""
}

// isSentence reports whether several of the words are ordinary ones in lower case.
func isSentence(words []string) bool { return countOrdinary(words) >= 2 }

func countOrdinary(words []string) int {
	ordinary := 0
	for _, word := range words {
		listed := detect.LookUp(word)
		if isSmall(word) && listed.Ordinary() && !listed.Particle() {
			ordinary++
		}
	}
	return ordinary
}

// isNameOrAddress reports whether several words have a rare one among them, are all names
// as in Mark Brown, or start with a street line.
func isNameOrAddress(words []string) bool {
	if len(words) < 2 {
		return false
	}
	hasRareWord := slices.ContainsFunc(letterRuns(strings.Join(words, " ")), isRareWord)
	isNoName := func(word string) bool { return isSmall(word) || !detect.LookUp(word).Name() }
	areAllNames := !slices.ContainsFunc(words, isNoName)
	startsWithStreetLine := len(words) >= maxWordRun && isStreetLine(words[:maxWordRun]) && !isSmall(words[1])
	return hasRareWord || areAllNames || startsWithStreetLine
}

// IsPhrase reports whether a text has an ordinary word in lower case among others, and so is more than one value.
func IsPhrase(text string) bool {
	if len(text) > maxDroppedBytes {
		return true
	}
	words := strings.Fields(text)
	return len(words) > 1 && countOrdinary(words) > 0
}
