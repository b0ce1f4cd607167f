package namematch

import (
	"bytes"
	"math"
	"slices"
	"sort"
)

// table is a sorted set of skeletons. Those with the same beginning stand together, so a
// range of keys is a node of a trie that takes no memory of its own.
type table struct {
	letters []byte
	keys    []key
}

// key is a skeleton, as a stretch of its table's letters.
type key struct {
	start uint32
	size  uint8
	// initials are those of the other words in the names that have this one.
	initials letterSet
}

// letterSet has a bit for each letter from a to z.
type letterSet uint32

func setOf(letters []byte) letterSet {
	var set letterSet
	for _, letter := range letters {
		set |= 1 << ((letter - 'a') % 32) // Lost gets a bit that no letter has
	}
	return set
}

func (t *table) text(k key) []byte { return t.letters[k.start:][:k.size] }

// reserve makes room in an empty table, since growing a large one would need twice the memory.
func (t *table) reserve(keys, letters int) {
	if t.keys == nil {
		t.keys = make([]key, 0, keys)
		t.letters = make([]byte, 0, letters)
	}
}

//nolint:gosec // A skeleton is one word of a bounded length, and a call's names are far below 4 GiB.
func (t *table) add(skeleton []byte, initials letterSet) {
	t.keys = append(t.keys, key{start: uint32(len(t.letters)), size: uint8(len(skeleton)), initials: initials})
	t.letters = append(t.letters, skeleton...)
}

// addStem adds the first letters of the key that was added last.
func (t *table) addStem(size int) {
	stem := t.keys[len(t.keys)-1]
	stem.size = uint8(size) //nolint:gosec // Less than the key's own size.
	t.keys = append(t.keys, stem)
}

// sort orders the keys, and merges equal ones.
func (t *table) sort() {
	slices.SortFunc(t.keys, func(a, b key) int { return bytes.Compare(t.text(a), t.text(b)) })
	merged := t.keys[:0]
	for _, k := range t.keys {
		if n := len(merged); n > 0 && bytes.Equal(t.text(merged[n-1]), t.text(k)) {
			merged[n-1].initials |= k.initials
		} else {
			merged = append(merged, k)
		}
	}
	t.keys = merged
}

// dropShorterThan frees the keys that are too short ever to be evidence enough.
func (t *table) dropShorterThan(letters float64) {
	t.keys = slices.DeleteFunc(t.keys, func(k key) bool { return float64(k.size) < letters })
	const minFreed = 1024 // keys
	if cap(t.keys)-len(t.keys) > minFreed {
		t.keys = slices.Clone(t.keys)
	}
}

func (t *table) has(skeleton []byte) bool {
	_, found := slices.BinarySearchFunc(t.keys, skeleton, func(k key, sought []byte) int {
		return bytes.Compare(t.text(k), sought)
	})
	return found
}

// needed returns the evidence that a match needs in this table, if few keys count as few.
func (t *table) needed(few float64) float64 {
	tenfolds := math.Log10(max(1, float64(len(t.keys))/few))
	return minEvidence + tenfolds*evidencePerTenfold
}

// node is the keys that share their first depth letters.
type node struct {
	keys  []key
	depth int
}

// complete returns the key that ends at a node.
func (n node) complete() (key, bool) {
	return n.keys[0], int(n.keys[0].size) == n.depth
}

// isMostOfAKey reports whether a node's letters are more than half of one of its keys. If any start of a
// name matched, a caller who can write text could guess a short one, and learn the rest letter by letter.
func (n node) isMostOfAKey() bool {
	const maxCompared = 32 // among more keys, one is taken to be short enough
	return len(n.keys) > maxCompared || slices.ContainsFunc(n.keys, func(k key) bool { return int(k.size) < 2*n.depth })
}

// child returns the keys of a node that go on with a letter. There may be none.
func (t *table) child(n node, letter byte) node {
	from := sort.Search(len(n.keys), func(i int) bool { return t.letterAt(n.keys[i], n.depth) >= letter })
	rest := n.keys[from:]
	count := sort.Search(len(rest), func(i int) bool { return t.letterAt(rest[i], n.depth) > letter })
	return node{keys: rest[:count], depth: n.depth + 1}
}

// anyChild reports whether a child of a node passes a test.
func (t *table) anyChild(n node, passes func(child node) bool) bool {
	if _, isComplete := n.complete(); isComplete {
		n.keys = n.keys[1:]
	}
	for len(n.keys) > 0 {
		child := t.child(n, t.letterAt(n.keys[0], n.depth))
		if passes(child) {
			return true
		}
		n.keys = n.keys[len(child.keys):]
	}
	return false
}

// letterAt returns zero past the end of a key.
func (t *table) letterAt(k key, i int) byte {
	if i >= int(k.size) {
		return 0
	}
	return t.letters[int(k.start)+i]
}
