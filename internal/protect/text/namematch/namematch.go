// Package namematch tells whether a word is a form of a known name: inflected, with a prefix,
// misspelt, cut short, inside a user name, in another script, or a nickname.
//
// Names and words are reduced to skeletons in Latin letters (skeleton.go). A word is aligned
// with the names' skeletons, and matches if the letters that they share outweigh their
// differences by enough (search.go). The more names are known, the more is needed.
package namematch

import (
	"bytes"
)

const (
	// maxWordBytes and maxLetters bound a word as it is folded, and its skeleton. A longer one is not compared.
	maxWordBytes = 192
	maxLetters   = 48
	// usualLetters and usualConsonants are the room that a word is expected to take.
	usualLetters    = 8
	usualConsonants = 5

	// fewNames and fewSounds are the numbers of keys up to which minEvidence is enough.
	// Words have the same consonants by chance sooner than the same letters.
	fewNames  = 24
	fewSounds = 6
	// unwrittenVowels is the weight of a consonant where a script has little else to compare.
	unwrittenVowels = 1.2
)

// Case is how a word is written.
type Case uint8

// The cases. A script without capitals has only Lower.
const (
	Lower Case = iota
	Capitalised
	Upper
)

var caseGains = [...]float64{Lower: 0, Capitalised: capitalGain, Upper: capitalsGain}

// Index holds the words of the known names. Add them all, then call Sort, and only then
// search it. It is not safe for concurrent use.
type Index struct {
	names table
	// nicknames is apart from names, since a word that merely resembles a nickname is no evidence.
	nicknames table
	// sounds holds the names' consonants, by the script that a name is written in.
	sounds [writings]table

	needed       float64
	soundsNeeded [writings]float64

	// trigrams has a bit set for every three letters in a row of a name or nickname. Most
	// words of a text share none, and need no search.
	trigrams [trigramBits / 64]uint64

	words                int             // how many are expected
	hasNicknames         map[string]bool // the names whose nicknames have been added
	skeleton, consonants []byte          // reused from word to word
}

// New returns an empty index with room for about that many words.
func New(words int) *Index {
	x := &Index{words: words, skeleton: make([]byte, 0, maxLetters)}
	x.names.reserve(2*words, usualLetters*words) // a word has about one stem
	return x
}

// Add adds the folded words of one person's name.
func (x *Index) Add(words []string) {
	var initials letterSet
	for _, word := range words {
		if skeleton := x.reduce([]byte(word)); len(skeleton) > 0 {
			initials |= setOf(skeleton[:1])
		}
	}
	for _, word := range words {
		x.addWord([]byte(word), initials)
		if bare, hasArticle := bytes.CutPrefix([]byte(word), arabicArticle); hasArticle {
			x.addWord(bare, initials)
		}
	}
}

// arabicArticle starts many surnames, and is often left out or written apart.
var arabicArticle = []byte("ال")

func (x *Index) addWord(word []byte, initials letterSet) {
	skeleton := x.reduce(word)
	if len(skeleton) == 0 {
		return
	}
	x.addNicknames(skeleton)
	if len(skeleton) < minStem {
		return
	}
	x.names.add(skeleton, initials)
	if size := stemSize(skeleton); size < len(skeleton) {
		x.names.addStem(size)
	}
	x.noteTrigrams(skeleton)
	for _, stem := range alternatesOf(skeleton) {
		x.names.add(stem, 0)
		x.noteTrigrams(stem)
	}

	script := writingOf(word)
	x.sounds[script].reserve(x.words, usualConsonants*x.words)
	x.sounds[script].add(x.consonantsOf(skeleton), 0)
	if script == fewVowels && bytes.IndexByte(skeleton, 'v') >= 0 {
		x.sounds[script].add(x.consonantsOf(vAsVowel(skeleton)), 0)
	}
}

// vAsVowel gives the other reading of a letter that is both v and u in Arabic and Hebrew.
func vAsVowel(skeleton []byte) []byte { return bytes.ReplaceAll(skeleton, []byte("v"), []byte("u")) }

func (x *Index) addNicknames(skeleton []byte) {
	nicknames := lists().nicknames[string(skeleton)]
	if len(nicknames) == 0 || x.hasNicknames[string(skeleton)] {
		return
	}
	if x.hasNicknames == nil {
		x.hasNicknames = map[string]bool{}
	}
	x.hasNicknames[string(skeleton)] = true
	x.nicknames.reserve(len(nicknames), usualLetters*len(nicknames))
	for _, nickname := range nicknames {
		x.nicknames.add([]byte(nickname), 0)
		x.noteTrigrams([]byte(nickname))
	}
}

// Sort makes the index ready to search.
func (x *Index) Sort() {
	x.names.sort()
	x.nicknames.sort()
	x.needed = x.names.needed(fewNames)
	x.names.dropShorterThan(x.needed - capitalGain - 2*maxInitials*initialGain)
	for script := range writings {
		x.sounds[script].sort()
		x.soundsNeeded[script] = x.sounds[script].needed(fewSounds)
		x.sounds[script].dropShorterThan((x.soundsNeeded[script] - capitalGain) / unwrittenVowels)
	}
}

// MayMatch is a quick test of a folded word. If it is false, the word is too unlike any name to be searched.
func (x *Index) MayMatch(word []byte) bool {
	own := writingOf(word)
	for script := range writings {
		if script != own && len(x.sounds[script].keys) > 0 {
			return true
		}
	}
	var window uint32
	for _, letter := range x.reduce(word) {
		window = window<<8 | uint32(letter)
		bit := trigramBit(window)
		if letter == Lost || x.trigrams[bit/64]&(1<<(bit%64)) != 0 {
			return true
		}
	}
	return false
}

// Equals reports whether a folded word has the very skeleton of a name, of its stem or of a nickname.
func (x *Index) Equals(word []byte, written Case) bool {
	skeleton := x.reduce(word)
	evidence := float64(len(skeleton)) + caseGains[written]
	if evidence+nicknameGain >= x.needed && x.nicknames.has(skeleton) {
		return true
	}
	return evidence >= x.needed && x.names.has(skeleton)
}

// Resembles reports whether a folded word is any form of a name.
func (x *Index) Resembles(word []byte, written Case) bool {
	if x.Equals(word, written) {
		return true
	}
	s := search{table: &x.names, word: x.reduce(word), writing: writingOf(word), caseGain: caseGains[written], needed: x.needed}
	if s.run() || x.isInflectedNickname(s.word, s.caseGain) {
		return true
	}
	bare := x.reduce(bytes.TrimPrefix(word, arabicArticle))
	if x.soundsAlike(bare, s.writing, s.caseGain) {
		return true
	}
	return s.writing == fewVowels && x.soundsAlike(vAsVowel(bare), s.writing, s.caseGain)
}

// isInflectedNickname reports whether a word is a nickname with an ending added, or in place of its last a.
func (x *Index) isInflectedNickname(skeleton []byte, caseGain float64) bool {
	var room [maxLetters + 1]byte
	for size := len(skeleton); size > minStem; size-- {
		stem := skeleton[:size]
		gain, isUsual := weighTail(skeleton[size:], key{})
		if !isUsual || float64(size)+gain+caseGain < x.needed {
			continue
		}
		withA := append(append(room[:0], stem...), 'a')
		if x.nicknames.has(stem) || x.nicknames.has(withA) {
			return true
		}
	}
	return false
}

// soundsAlike reports whether a word has the consonants of a name in another script.
func (x *Index) soundsAlike(skeleton []byte, own writing, caseGain float64) bool {
	for script := range writings {
		if script == own || len(x.sounds[script].keys) == 0 {
			continue
		}
		consonants := x.consonantsOf(skeleton)
		evidence := float64(len(consonants))
		if script == fewVowels || own == fewVowels {
			evidence *= unwrittenVowels
		}
		if evidence+caseGain >= x.soundsNeeded[script] && x.sounds[script].has(consonants) {
			return true
		}
	}
	return false
}

// reduce returns a word's skeleton, which is valid until the next call. It is empty if the word is too long.
func (x *Index) reduce(word []byte) []byte {
	if len(word) > maxWordBytes {
		return nil
	}
	x.skeleton = appendSkeleton(x.skeleton[:0], word)
	if len(x.skeleton) > maxLetters {
		return nil
	}
	return x.skeleton
}

// consonantsOf returns a skeleton's consonants, which are valid until the next call.
func (x *Index) consonantsOf(skeleton []byte) []byte {
	x.consonants = appendConsonants(x.consonants[:0], skeleton)
	return x.consonants
}

const trigramBits = 1 << 12

// trigramBit hashes the last three bytes of a window.
func trigramBit(window uint32) uint32 {
	const golden = 0x9E3779B1
	return (window << 8) * golden / (1 << 32 / trigramBits)
}

// noteTrigrams counts the start of a word as a letter, so that two letters can be a trigram.
func (x *Index) noteTrigrams(skeleton []byte) {
	var window uint32
	for i, letter := range skeleton {
		window = window<<8 | uint32(letter)
		if i > 0 {
			bit := trigramBit(window)
			x.trigrams[bit/64] |= 1 << (bit % 64)
		}
	}
}
