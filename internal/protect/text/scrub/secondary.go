package scrub

import (
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// secondaryMatch is the type of a span in which the secondary index found something.
//
// Such a span is resolved as a detector's is. So where the same words are a known value
// too, they get its stand-in or stay as a kept value, and do not betray the dropped copy.
const secondaryMatch detect.Type = "SECONDARY"

// newSecondaryIndex indexes what has no stand-in of its own: the dropped values, and the
// distinctive parts of all values but the kept ones.
func newSecondaryIndex(known []Known) *index {
	const usualKeys = 16 // those of one email, address and account
	x := emptyIndex(known, usualKeys)
	for _, k := range known {
		if k.dropped {
			x.addDropped(k)
		}
		if !k.Keep {
			x.addParts(k)
		}
	}
	x.sortKeys()
	return x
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
