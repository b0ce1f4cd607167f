package namematch

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"
)

// Lost stands in a word for a letter that a wrong encoding destroyed.
const Lost = '?'

// appendSkeleton appends a folded word in the letters a to z. Transliterations disagree on
// i, j and y, and on v and w, so each group is one letter.
func appendSkeleton(skeleton, word []byte) []byte {
	if first, _ := utf8.DecodeRune(word); first >= firstKana {
		word = norm.NFC.Bytes(word) // folding parts a kana from its voicing mark
	}
	for i := 0; i < len(word); {
		if word[i] < utf8.RuneSelf {
			skeleton = appendLetter(skeleton, word[i])
			i++
			continue
		}
		r, size := utf8.DecodeRune(word[i:])
		for _, letter := range []byte(latin(r)) {
			skeleton = appendLetter(skeleton, letter)
		}
		i += size
	}
	return skeleton
}

func skeletonOf(folded string) string { return string(appendSkeleton(nil, []byte(folded))) }

func appendLetter(skeleton []byte, letter byte) []byte {
	switch letter {
	case 'i', 'j', 'y':
		if len(skeleton) > 0 && skeleton[len(skeleton)-1] == 'i' {
			return skeleton
		}
		return append(skeleton, 'i')
	case 'w':
		return append(skeleton, 'v')
	case Lost:
		return append(skeleton, Lost)
	}
	if letter < 'a' || letter > 'z' {
		return skeleton
	}
	return append(skeleton, letter)
}

// firstKana is where the alphabets end in Unicode, and the scripts of East Asia begin.
const firstKana = 0x3040

// asInNames has the letters that the library drops, or spells otherwise than passports do.
// The variants of an Arabic letter get one spelling.
var asInNames = map[rune]string{
	'ا': "a", 'ٱ': "a", 'ع': "e", 'ة': "h", 'ى': "i", 'ی': "i", 'ک': "k",
	'א': "a", 'ע': "e", 'כ': "k", 'ח': "h",
	'η': "i", 'β': "v", 'φ': "f", 'χ': "ch",
	'ћ': "c", 'є': "ie",
}

// alphabets holds latin's result for each character before firstKana, since the library
// allocates on every call and every word of a text comes through here.
var alphabets = sync.OnceValue(func() []string {
	table := make([]string, firstKana)
	for r := range rune(firstKana) {
		isArabicVowelSign := unicode.IsMark(r) && r >= 'ء' && r <= 'ۿ' // optional in writing
		if !isArabicVowelSign {
			table[r] = transliterate(r)
		}
	}
	for r, letters := range asInNames {
		table[r] = letters
	}
	return table
})

func latin(r rune) string {
	if r < firstKana {
		return alphabets()[r]
	}
	return transliterate(r)
}

func transliterate(r rune) string {
	return strings.ReplaceAll(strings.ToLower(unidecode.Unidecode(string(r))), string(Lost), "")
}

// writing sorts scripts by how far a transliteration can be trusted.
type writing uint8

const (
	latinScript writing = iota
	withVowels          // Cyrillic, Greek and the like
	fewVowels           // Arabic, Hebrew and the scripts of India leave some vowels unwritten
	writings
)

func writingOf(word []byte) writing {
	first, _ := utf8.DecodeRune(word)
	switch {
	case first < 'Ͱ': // the first Greek character
		return latinScript
	case first >= 'א' && first < 'Ⴀ': // from Hebrew up to Georgian
		return fewVowels
	default:
		return withVowels
	}
}

// digraphs are the spellings of one consonant in several letters, the longest first.
var digraphs = [...]struct {
	letters   string
	consonant byte
}{
	{"schtsch", 's'}, {"shch", 's'}, {"szcz", 's'}, {"tsch", 'h'}, {"tch", 'h'}, {"sch", 's'}, {"ch", 'h'}, {"kh", 'h'}, {"cz", 'h'}, {"sh", 's'}, {"zh", 's'},
	{"ts", 's'}, {"tz", 's'}, {"th", 't'}, {"dh", 'd'}, {"gh", 'g'}, {"bh", 'b'}, {"ph", 'f'},
}

// appendConsonants appends what is left of a skeleton without its vowels and doubled
// letters, with one letter for the consonants that scripts render in several ways.
func appendConsonants(consonants, skeleton []byte) []byte {
	var previous byte
	for len(skeleton) > 0 {
		letter, size := firstSound(skeleton)
		skeleton = skeleton[size:]
		isSilent := letter == 'h' && size == 1 && len(skeleton) == 0 // as in Sarah
		isVowel := strings.IndexByte("aeiou", letter) >= 0
		switch {
		case isVowel, isSilent, letter == previous:
		case letter == 'x':
			consonants = append(consonants, "ks"...)
		default:
			consonants = append(consonants, letter)
		}
		previous = letter
	}
	return consonants
}

// firstSound returns the letter for the sound that a skeleton starts with, and the length of its spelling.
func firstSound(skeleton []byte) (letter byte, size int) {
	for _, d := range &digraphs {
		if d.letters[0] == skeleton[0] && bytes.HasPrefix(skeleton, []byte(d.letters)) {
			return d.consonant, len(d.letters)
		}
	}
	switch skeleton[0] {
	case 'c', 'q':
		return 'k', 1
	case 'z':
		return 's', 1
	case 'p':
		return 'f', 1
	case 'v':
		return 'b', 1
	default:
		return skeleton[0], 1
	}
}
