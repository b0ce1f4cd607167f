package scrub

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// A value is a row of segments, such as the words of an address or the fields of an IBAN.
// Its parts are the runs of segments that are distinctive by themselves.
//
// A part starts and ends only where a segment does. If any stretch of a value counted, a
// caller who can write text into a source could learn the value one digit after another.
const (
	// maxSegments bounds the work for one value. A longer value is prose, and has no parts.
	maxSegments = 24
	// maxWordRun is the most words in one part of an address: enough for "12 High Street".
	maxWordRun = 3
	// minUserName is the fewest characters before an @ that are sought alone.
	minUserName = 4
)

// tailSizes are the usual lengths of an account number. A bank may put its own digits
// before one, with nothing to show where they end.
var tailSizes = [...]int{8, 10}

// partsOf returns the distinctive parts of a value. Names and phone numbers have none
// here, since their parts keep a stand-in: see addName and addPhone.
func partsOf(kind Kind, value string) []string {
	switch kind {
	case FullName, FirstName, LastName, Phone, Organisation, Date:
		return nil
	case Amount: // a financial field with no namespace may hold an IBAN
		fields, _ := ibanFields(value)
		return numberParts(fields)
	case Street:
		return addressParts(segmentsOf(value))
	case ID, Place:
		return codeSegments(segmentsOf(value))
	case Email, Identifier, Secret, Other:
	}
	if local, _, isEmail := strings.Cut(value, "@"); isEmail {
		return emailParts(local)
	}
	if fields, isIBAN := ibanFields(value); isIBAN {
		return numberParts(fields)
	}
	if kind == Identifier {
		return numberParts(segmentsOf(value))
	}
	return codeSegments(segmentsOf(value))
}

// segmentsOf splits a value at its spaces and punctuation.
func segmentsOf(value string) []string {
	segments := strings.FieldsFunc(value, func(r rune) bool { return !fold.IsWordRune(r) })
	if len(segments) > maxSegments {
		return nil
	}
	return segments
}

// emailParts returns the parts of what stands before an @. The domain is shared by many people.
func emailParts(local string) []string {
	local = local[strings.LastIndexAny(local, "<: ")+1:] // after a display name or mailto:
	local, _, _ = strings.Cut(local, "+")
	segments := segmentsOf(local)
	parts := slices.DeleteFunc(slices.Clone(segments), func(segment string) bool { return !isDistinctive(segment) })
	// The whole is a user name, which identifies though it is short, as jdoe and j.doe do.
	isPhrase := !slices.ContainsFunc(segments, func(segment string) bool { return !isOrdinaryWord(segment) })
	spellsAWord := isOrdinaryWord(keyOf(local)) // as a.long does
	if len(local) >= minUserName && !allDigits(local) && !isPhrase && !spellsAWord {
		parts = append(parts, local)
	}
	return parts
}

// addressParts returns the postcode, the street line, and the rare words with their neighbours.
func addressParts(words []string) []string {
	var parts []string
	for first := range words {
		for end := first + 1; end <= min(first+maxWordRun, len(words)); end++ {
			run := words[first:end]
			part := strings.Join(run, " ")
			isPostcode := allDigits(part) && len(part) >= minPart // which may be a round number
			if isPostcode || isStreetLine(run) || isDistinctive(part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// isStreetLine recognises a house number before or after two words, however ordinary they are.
func isStreetLine(words []string) bool {
	if len(words) != maxWordRun || hasDigit(words[1]) {
		return false
	}
	return hasDigit(words[0]) != hasDigit(words[2])
}

// numberParts returns the parts of an account or government number: its distinctive
// segments, each run through its longest segment, and that segment's last digits.
func numberParts(segments []string) []string {
	if len(segments) == 0 {
		return nil
	}
	core := 0
	for i, segment := range segments {
		if len(segment) >= len(segments[core]) {
			core = i
		}
	}
	parts := codeSegments(segments)
	for first := 0; first <= core; first++ {
		for last := core; last < len(segments); last++ {
			isPart := first < last && last-first+1 < len(segments)
			if !isPart {
				continue
			}
			if run := strings.Join(segments[first:last+1], " "); isDistinctiveNumber(digitsOf(run)) {
				parts = append(parts, run)
			}
		}
	}
	for _, size := range tailSizes {
		start := len(segments[core]) - size
		if start <= 0 {
			continue
		}
		if tail := segments[core][start:]; allDigits(tail) && isDistinctiveNumber(tail) {
			parts = append(parts, tail)
		}
	}
	return parts
}

// codeSegments returns the segments that are distinctive codes, and the number in one such as DE811907980.
func codeSegments(segments []string) []string {
	var parts []string
	for _, segment := range segments {
		if !isDistinctiveCode(segment) {
			continue
		}
		if len(segments) > 1 {
			parts = append(parts, segment)
		}
		number := strings.TrimFunc(segment, func(r rune) bool { return !isDigitRune(r) })
		if number != segment && allDigits(number) && isDistinctiveNumber(number) {
			parts = append(parts, number)
		}
	}
	return parts
}
