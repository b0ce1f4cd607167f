package scrub

import (
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/namematch"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// secondaryMatch is the type of a span in which the secondary index found something.
//
// Such a span is resolved as a detector's is. So where the same words are a known value
// too, they get its stand-in or stay as a kept value, and do not betray the dropped copy.
const secondaryMatch detect.Type = "SECONDARY"

// asSecondary returns the span of a hit in the secondary index.
func asSecondary(h hit) detect.Span {
	if h.role == resemblance {
		return detect.Span{Start: h.start, End: h.end, Type: similarName}
	}
	return detect.Span{Start: h.start, End: h.end, Type: secondaryMatch}
}

// newSecondaryIndex indexes what has no stand-in of its own: the dropped values, and the
// distinctive parts and other forms of all values but the kept ones.
func newSecondaryIndex(known []Known) *index {
	const usualKeys = 16 // those of one email, address and account
	const usualKeyBytes = 12
	x := emptyIndex(known, usualKeys, usualKeys*usualKeyBytes)
	if words := countNameWords(known); words > 0 {
		x.similar = namematch.New(words)
	}
	for _, k := range known {
		if k.dropped {
			x.addDropped(k)
		}
		if !k.Keep && !k.namesNobody() {
			x.addParts(k)
		}
	}
	x.sortKeys()
	if x.similar != nil {
		x.similar.Sort()
	}
	return x
}

// countNameWords estimates the words of the protected names. Each name counts as one at least.
func countNameWords(known []Known) int {
	words := 0
	for _, k := range known {
		if isName(k.Kind) && !k.Keep {
			words += 1 + strings.Count(k.Value, " ")
		}
	}
	return words
}

func (x *index) addDropped(k Known) {
	x.addKnown(k, redaction)
	if k.Kind == Amount && allDigits(k.Value) { // then it may as well be an identifier
		k.Kind = Identifier
		x.addKnown(k, redaction)
		x.addUnpaddedPart(k.Value)
	}
}

func (x *index) addParts(k Known) {
	value := textview.New(k.Value).Text
	switch k.Kind {
	case FullName, FirstName, LastName:
		x.addSimilar(strings.TrimSpace(value))
	case Date:
		if !k.IsCoarse { // its true day is no secret, or is cut wherever it stands
			x.addEasternDay(value)
		}
	case ID, Identifier, Secret, Other: // stored as a number, 078-05-1120 is 78051120
		x.addUnpaddedPart(keyOf(value))
	default:
	}
	for _, part := range partsOf(k.Kind, value) {
		kind := Other
		if hasDigit(part) {
			kind = Identifier
		}
		x.addValue(Known{Kind: kind, Value: part}, redaction)
		x.addUnpaddedPart(part)
	}
}

// addUnpaddedPart indexes a number without its leading zeros, if it is still distinctive.
func (x *index) addUnpaddedPart(part string) {
	number := strings.TrimLeft(part, "0")
	if number != part && allDigits(number) && isDistinctiveNumber(number) {
		x.addValue(Known{Kind: Identifier, Value: number}, redaction)
	}
}
