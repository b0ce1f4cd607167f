package scrub

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// A part of a known value, or a dropped value, is sought only if it is distinctive: if a
// text is unlikely to hold it by chance. Redacting anything else would wreck the text.
// It would also tell a reader which of a few possible values a hidden field holds.
const (
	// minPart is the fewest characters of a distinctive number, code or word.
	minPart = 5
	// minSignificant is the fewest digits that a number needs between the zeros at its ends.
	minSignificant = 4
	// minWord is the fewest letters that are looked up as a word. Fewer are taken for part of a code.
	minWord = 3
	// longCode is the length from which one digit is enough to make a code of letters.
	longCode = 12
)

// isDistinctive reports whether a text is a distinctive number or code, or has a rare word.
func isDistinctive(text string) bool {
	return isDistinctiveCode(text) || slices.ContainsFunc(letterRuns(text), isRareWord)
}

// isDistinctiveCode is true of 48213 and LS21 3QD, but not of 2024, 250000 or Flat 12.
func isDistinctiveCode(text string) bool {
	if len(text) < minPart || !hasDigit(text) {
		return false
	}
	digits := digitsOf(text)
	if isDistinctiveNumber(digits) {
		return true
	}
	size := len(keyOf(text))
	hasEnoughDigits := len(digits) >= 2 || (len(digits) == 1 && size >= longCode)
	hasLetters := size > len(digits)
	if size < minPart || !hasEnoughDigits || !hasLetters {
		return false
	}
	return !slices.ContainsFunc(letterRuns(text), isOrdinaryWord)
}

// isDistinctiveNumber is false of short and round numbers, and of placeholders such as 99999.
func isDistinctiveNumber(digits string) bool {
	significant := strings.Trim(digits, "0")
	if len(digits) < minPart || len(significant) < minSignificant {
		return false
	}
	isOneDigitRepeated := strings.Trim(significant, significant[:1]) == ""
	return !isOneDigitRepeated
}

// isRareWord reports whether a word is a name, or is long and in no everyday use.
func isRareWord(word string) bool {
	size := utf8.RuneCountInString(word)
	if size < minWord {
		return false
	}
	if first, _ := utf8.DecodeRuneInString(word); fold.IsUnspaced(first) {
		return true
	}
	listed := detect.LookUp(word)
	return !listed.Ordinary() && (size >= minPart || listed.Name())
}

func isOrdinaryWord(word string) bool {
	return len(word) >= minWord && detect.LookUp(word).Ordinary()
}

// letterRuns returns the words of a text without their digits, and those of camelCase apart.
func letterRuns(text string) []string {
	var runs []string
	isNoLetter := func(r rune) bool { return !fold.IsWordRune(r) || unicode.IsDigit(r) }
	for run := range strings.FieldsFuncSeq(text, isNoLetter) {
		start := 0
		for i := 1; i < len(run); i++ {
			if asciiScript(run[i-1]) == smallLetter && asciiScript(run[i]) == capitalLetter {
				runs = append(runs, run[start:i])
				start = i
			}
		}
		runs = append(runs, run[start:])
	}
	return runs
}

func digitsOf(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigitRune(r) {
			return r
		}
		return -1
	}, text)
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, isDigitRune) }

func isDigitRune(r rune) bool { return '0' <= r && r <= '9' }
