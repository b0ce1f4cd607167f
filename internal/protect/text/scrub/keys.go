package scrub

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"
)

// key is one spelling with one entry, packed. A call can know hundreds of thousands of names
// with four keys each, so a key holds no pointer: its texts are stretches of index.texts, and
// its stand-in is read from the known value. See the engine's TestManyNamesTakeLittleMemory.
type key struct {
	// The spelling is texts[start:split], and the entry's detail texts[split:end].
	start, split, end uint32
	known             int32
	// prefix is the last key of the longest spelling that this one starts with, or -1.
	prefix int32
	words  uint8
	rule   rule
	kind   Kind
	shows  shows
}

// shows says which of a known value's stand-ins a key has.
type shows uint8

const (
	showsWhole shows = iota
	showsFirst
	showsLast

	// coarseFlag is added for standIn.isCoarse.
	coarseFlag shows = 1 << 7
)

func (x *index) spelling(k *key) []byte { return x.texts[k.start:k.split] }

// add indexes one way in which a spelling can match.
//
//nolint:gosec // A call's values are far below 4 GiB.
func (x *index) add(spelling string, e entry) {
	if spelling == "" {
		return
	}
	// Words are counted only against short values, so a larger count need not be exact.
	k := key{start: uint32(len(x.texts)), words: uint8(min(e.words, math.MaxUint8)), rule: e.rule, kind: e.kind}
	x.texts = append(x.texts, spelling...)
	k.split = uint32(len(x.texts))
	x.texts = append(x.texts, e.detail...)
	k.end = uint32(len(x.texts))
	x.setStandIn(&k, e.standIn)
	x.keys = append(x.keys, k)
}

func (x *index) setStandIn(k *key, s standIn) {
	k.known = int32(s.known) //nolint:gosec // A call has far fewer values.
	switch {
	case s.known == nobody, s.shown == x.whole(s.known).shown:
		k.shows = showsWhole
	case s.shown == x.known[s.known].First:
		k.shows = showsFirst
	default:
		k.shows = showsLast
	}
	if s.isCoarse {
		k.shows |= coarseFlag
	}
}

func (x *index) standInOf(k *key) standIn {
	s := redaction
	if k.known != nobody {
		s = x.whole(int(k.known))
	}
	switch k.shows &^ coarseFlag {
	case showsFirst:
		s.shown = x.known[k.known].First
	case showsLast:
		s.shown = x.known[k.known].Last
	default:
	}
	s.isCoarse = k.shows&coarseFlag != 0
	return s
}

func (x *index) entryOf(k *key) entry {
	return entry{standIn: x.standInOf(k), rule: k.rule, kind: k.kind, words: int(k.words), detail: string(x.texts[k.split:k.end])}
}

// sortKeys makes the index ready to search. It has to be called again after any add.
func (x *index) sortKeys() {
	slices.SortFunc(x.keys, func(a, b key) int {
		return cmp.Or(bytes.Compare(x.spelling(&a), x.spelling(&b)), cmp.Compare(a.start, b.start))
	})
	x.mergeKeys()
	for i := range x.keys {
		k := &x.keys[i]
		spelling := x.spelling(k)
		k.prefix = int32(i - 1)
		for k.prefix >= 0 && !isProperPrefix(x.spelling(&x.keys[k.prefix]), spelling) {
			k.prefix = x.keys[k.prefix].prefix
		}
		var second byte
		if len(spelling) > 1 {
			second = spelling[1]
		}
		bit := opener(spelling[0], second)
		x.openers[bit/64] |= 1 << (bit % 64)
	}
}

func isProperPrefix(prefix, text []byte) bool {
	return len(prefix) < len(text) && bytes.HasPrefix(text, prefix)
}

// mergeKeys merges sorted keys with the same spelling and test, so that a spelling has only
// a few however many known values share it.
func (x *index) mergeKeys() {
	merged := x.keys[:0]
	first := 0 // of the merged keys with the current spelling
	for _, k := range x.keys {
		if first < len(merged) && !bytes.Equal(x.spelling(&merged[first]), x.spelling(&k)) {
			first = len(merged)
		}
		if i := slices.IndexFunc(merged[first:], func(old key) bool { return x.haveSameTest(&old, &k) }); i >= 0 {
			x.merge(&merged[first+i], &k)
		} else {
			merged = append(merged, k)
		}
	}
	x.keys = withoutSpareRoom(merged)
	x.texts = withoutSpareRoom(x.texts)
}

// withoutSpareRoom frees the unused end of a slice, if that is long enough to pay for the copy.
func withoutSpareRoom[T any](s []T) []T {
	const minFreed = 1 << 14 // elements
	if cap(s)-len(s) < minFreed {
		return s
	}
	return slices.Clone(s)
}

func (x *index) haveSameTest(a, b *key) bool {
	if a.rule != b.rule || a.kind != b.kind {
		return false
	}
	testsDetail := a.rule == labelled || a.rule == sameCase
	return !testsDetail || bytes.Equal(x.texts[a.split:a.end], x.texts[b.split:b.end])
}

// merge makes old stand for a later key too.
func (x *index) merge(old, later *key) {
	a := x.standInOf(old)
	b := x.standInOf(later)
	// Two people's stand-ins can share a part by chance; they are still two people.
	areBothKnown := a.known != nobody && b.known != nobody
	if old.rule == namePart && areBothKnown && x.whole(a.known).or(x.whole(b.known)) == redaction {
		b = redaction
	}
	words := max(old.words, later.words)
	if a.keep && !b.keep {
		*old = *later // for its detail
	}
	old.words = words
	x.setStandIn(old, a.or(b))
}

func opener(first, second byte) uint { return (uint(first)*97 + uint(second)) % (1 << 12) }

// longest returns the last key of the longest spelling that flat starts with, or -1.
func (x *index) longest(flat []byte) int {
	opens := func(second byte) bool {
		bit := opener(flat[0], second)
		return x.openers[bit/64]>>(bit%64)&1 != 0
	}
	if !opens(0) && (len(flat) == 1 || !opens(flat[1])) {
		return -1
	}
	i := sort.Search(len(x.keys), func(i int) bool { return bytes.Compare(x.spelling(&x.keys[i]), flat) > 0 }) - 1
	for i >= 0 && !bytes.HasPrefix(flat, x.spelling(&x.keys[i])) {
		i = int(x.keys[i].prefix)
	}
	return i
}

// keysUpTo returns all the keys of a spelling, given its last.
func (x *index) keysUpTo(last int) []key {
	first := last
	for first > 0 && bytes.Equal(x.spelling(&x.keys[first-1]), x.spelling(&x.keys[last])) {
		first--
	}
	return x.keys[first : last+1]
}

// entriesOf returns the entries of exactly that spelling.
func (x *index) entriesOf(spelling string) []entry {
	if spelling == "" {
		return nil
	}
	last := x.longest([]byte(spelling))
	if last < 0 || string(x.spelling(&x.keys[last])) != spelling {
		return nil
	}
	var entries []entry
	for _, k := range x.keysUpTo(last) {
		entries = append(entries, x.entryOf(&k))
	}
	return entries
}
