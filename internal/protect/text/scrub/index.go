package scrub

import (
	"cmp"

	"github.com/dataprism-go/dataprism/internal/protect/text/datescan"
	"github.com/dataprism-go/dataprism/internal/protect/text/namematch"
)

// nobody is the index of a replacement that is no known value's stand-in.
const nobody = -1

// standIn is what a value becomes, and which known value that came from.
type standIn struct {
	shown string
	known int
	keep  bool
	// isCoarse is set for a date that is shown true, but cut to a unit.
	isCoarse bool
}

var redaction = standIn{shown: Redacted, known: nobody}

// or settles between two readings of one text. Protection wins over keeping, and
// where stand-ins differ neither is safe to show.
func (a standIn) or(b standIn) standIn {
	switch {
	case b.keep:
		return a
	case a.keep:
		return b
	}
	settled := redaction
	if a.shown == b.shown {
		settled = standIn{shown: a.shown, known: min(a.known, b.known)}
	}
	settled.isCoarse = a.isCoarse && b.isCoarse
	return settled
}

// rule is the test that a match of a key has to pass. Those of shorter and more
// ordinary values are stricter.
type rule uint8

const (
	anywhere  rule = iota // in any spacing, and against digits or camel case
	wholeName             // in any spacing, between word boundaries
	namePart              // as one word, with care if it is an ordinary one
	ownWords              // in no more words than the value has
	sameCase              // ownWords, exactly as written or in capitals
	ownNumber             // not as part of a longer number or code
	labelled              // ownNumber, after "#", "id", "no." or its label
	addressed             // beside an honorific
)

// entry is one way in which a key can match.
type entry struct {
	standIn
	rule   rule
	kind   Kind
	words  int    // how many the value has
	detail string // the value for sameCase and secrets, the label for labelled, the initials for a name part
}

// index holds every spelling of every known value, by key.
type index struct {
	known []Known

	// keys is sorted, so the keys that a text starts with are the key just before
	// it in order and that key's own prefixes.
	keys    []key
	texts   []byte               // what the keys refer to
	openers [1 << 12 / 64]uint64 // the first two bytes of every key, as opener mixes them

	dates map[datescan.Reading]standIn
	// bareDates has the known dates that their fields write as one run of digits, by those digits.
	bareDates map[string]standIn
	amounts   map[string]standIn

	// similar holds the names for the tolerant match. It is nil if there are none.
	similar *namematch.Index

	phoneLibraries int
}

// newIndex indexes the values that have a stand-in.
func newIndex(known []Known) *index {
	keys, textBytes := roomFor(known)
	x := emptyIndex(known, keys, textBytes)
	for i, k := range known {
		if !k.dropped && !k.namesNobody() {
			x.addKnown(k, x.whole(i))
		}
	}
	x.sortKeys()
	x.addUnpadded()
	return x
}

// roomFor estimates the size of an index, since growing a large one would need twice the memory.
func roomFor(known []Known) (keys, textBytes int) {
	for _, k := range known {
		spellings := 1
		if k.Kind == FullName || k.Kind == Phone {
			spellings = 4 // of a name, two orders and two parts
		}
		keys += spellings
		textBytes += spellings * len(k.Value)
	}
	const spareShare = 4 // for umlauts and middle names
	return keys + keys/spareShare, textBytes
}

func emptyIndex(known []Known, keys, textBytes int) *index {
	return &index{
		known:     known,
		keys:      make([]key, 0, keys),
		texts:     make([]byte, 0, textBytes),
		dates:     map[datescan.Reading]standIn{},
		bareDates: map[string]standIn{},
		amounts:   map[string]standIn{},
	}
}

// fullName returns the stand-in for the full name with that key.
func (x *index) fullName(text string) (standIn, bool) {
	for _, e := range x.entriesOf(text) {
		if e.kind == FullName && e.rule != namePart {
			return e.standIn, true
		}
	}
	return standIn{}, false
}

// whole returns the stand-in for all of a known value.
func (x *index) whole(i int) standIn {
	return standIn{shown: cmp.Or(x.known[i].Shown, Redacted), known: i, keep: x.known[i].Keep}
}

func remember[K comparable](index map[K]standIn, key K, s standIn) {
	if old, ok := index[key]; ok {
		s = old.or(s)
	}
	index[key] = s
}
