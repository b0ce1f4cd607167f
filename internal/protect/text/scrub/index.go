package scrub

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/datescan"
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
	openers [1 << 12 / 64]uint64 // the first two bytes of every key, as opener mixes them

	dates map[datescan.Reading]standIn
	// bareDates has the known dates that their fields write as one run of digits, by those digits.
	bareDates map[string]standIn
	amounts   map[string]standIn

	position       map[string]int // of each key, until they are sorted
	phoneLibraries int
}

type key struct {
	text    string
	entries []entry
	prefix  int // the longest key that this one starts with, or -1
}

// newIndex indexes the values that have a stand-in.
func newIndex(known []Known) *index {
	room := len(known) + min(len(known), 16) // names and phones have several spellings
	x := emptyIndex(known, room)
	for i, k := range known {
		if !k.dropped {
			x.addKnown(k, x.whole(i))
		}
	}
	x.addUnpadded()
	x.sortKeys()
	return x
}

func emptyIndex(known []Known, room int) *index {
	return &index{
		known:     known,
		keys:      make([]key, 0, room),
		position:  make(map[string]int, room),
		dates:     map[datescan.Reading]standIn{},
		bareDates: map[string]standIn{},
		amounts:   map[string]standIn{},
	}
}

// sortKeys makes the index ready to search. Nothing can be added afterwards.
func (x *index) sortKeys() {
	x.position = nil
	slices.SortFunc(x.keys, func(a, b key) int { return strings.Compare(a.text, b.text) })
	for i := range x.keys {
		k := &x.keys[i]
		for k.prefix = i - 1; k.prefix >= 0 && !strings.HasPrefix(k.text, x.keys[k.prefix].text); {
			k.prefix = x.keys[k.prefix].prefix
		}
		bit := opener(k.text[0], at(k.text, 1))
		x.openers[bit/64] |= 1 << (bit % 64)
	}
}

// add merges entries with the same test, so that a key has only a few however
// many known values share it.
func (x *index) add(text string, e entry) {
	if text == "" {
		return
	}
	i, ok := x.position[text]
	if !ok {
		x.position[text] = len(x.keys)
		x.keys = append(x.keys, key{text: text, entries: []entry{e}})
		return
	}
	k := &x.keys[i]
	for n := range k.entries {
		old := &k.entries[n]
		if old.rule == e.rule && old.kind == e.kind && (old.detail == e.detail || e.rule != labelled && e.rule != sameCase) {
			// Two people's stand-ins can share a part by chance; they are still two people.
			if e.rule == namePart && old.known != nobody && e.known != nobody && x.whole(old.known).or(x.whole(e.known)) == redaction {
				e.standIn = redaction
			}
			if old.keep && !e.keep {
				old.detail = e.detail
			}
			old.standIn, old.words = old.or(e.standIn), max(old.words, e.words)
			return
		}
	}
	k.entries = append(k.entries, e)
}

func opener(first, second byte) uint { return (uint(first)*97 + uint(second)) % (1 << 12) }

// longest returns the longest key that flat starts with, or -1.
func (x *index) longest(flat []byte) int {
	opens := func(second byte) bool {
		bit := opener(flat[0], second)
		return x.openers[bit/64]>>(bit%64)&1 != 0
	}
	if !opens(0) && (len(flat) == 1 || !opens(flat[1])) {
		return -1
	}
	i := sort.Search(len(x.keys), func(i int) bool { return x.keys[i].text > string(flat) }) - 1
	for ; i >= 0; i = x.keys[i].prefix {
		if text := x.keys[i].text; len(text) <= len(flat) && string(flat[:len(text)]) == text {
			break
		}
	}
	return i
}

// entriesOf returns the entries of exactly that key.
func (x *index) entriesOf(text string) []entry {
	if text == "" {
		return nil
	}
	i := x.longest([]byte(text))
	if i < 0 || x.keys[i].text != text {
		return nil
	}
	return x.keys[i].entries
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
