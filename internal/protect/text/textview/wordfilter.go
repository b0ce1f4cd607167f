package textview

import (
	"strings"
	"unicode/utf8"
)

// wordFilter is a set of the hashes of some words. It finds those words in prose with no branch
// at the end of each other word, which would take most of the time of decoding. See BenchmarkProse.
type wordFilter [1 << 16]bool

// hashedBytes has what each byte adds to a word's hash. That is 0 for a byte that parts words.
var hashedBytes = func() (table [256]byte) {
	for _, c := range []byte(byteRange(1, 0xFF)) {
		switch {
		case isLetter(c):
			table[c] = c | 0x20 // in lower case
		case c >= utf8.RuneSelf:
			table[c] = c
		}
	}
	return table
}()

func nextHash(hash uint16, c byte) uint16 { return hash*33 + uint16(hashedBytes[c]) }

// add adds a word in lower case, with a capital, and in capitals.
func (f *wordFilter) add(word string) {
	_, initial := utf8.DecodeRuneInString(word)
	for _, form := range []string{word, strings.ToUpper(word[:initial]) + word[initial:], strings.ToUpper(word)} {
		f[hashOf(form)] = true
	}
}

func (f *wordFilter) mayHave(word string) bool { return f[hashOf(word)] }

// hashOf hashes a word and the byte that ends it.
func hashOf(word string) (hash uint16) {
	for i := range len(word) {
		hash = nextHash(hash, word[i])
	}
	return nextHash(hash, ' ')
}

// skipOthers returns the start of the next word that may be in the set. It also stops at the
// last word, and at a character that may be punctuation or Chinese, where only decoding tells where a word ends.
func (f *wordFilter) skipOthers(s string, from int) int {
	const (
		startsLatin1Sign = 0xC2
		startsLaterBlock = 0xE2 // from U+2000 on
	)
	var hash uint16
	at := from
	for ; at < len(s); at++ {
		c := s[at]
		hash = nextHash(hash, c)
		if c == startsLatin1Sign || c >= startsLaterBlock || (f[hash] && hashedBytes[c] == 0) {
			break
		}
		if hashedBytes[c] == 0 {
			hash = 0
		}
	}
	start := from + skipBack(s[from:], at-from, func(c byte) bool { return hashedBytes[c] != 0 })

	// No word of a set is this long. If the caller were sent back to the start of such a run, and
	// found no letter there, it would have the run read again from each of its characters.
	const longestWord = 64
	if at-start > longestWord {
		return at
	}
	return start
}
