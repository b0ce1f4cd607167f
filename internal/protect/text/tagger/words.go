package tagger

import (
	"unicode"
	"unicode/utf8"
)

// Word is a run of letters and digits, and what the model reads from it.
type Word struct {
	// Start and End are its place in the text, in bytes.
	Start, End int
	// ID is a hash of its folded letters. Numbers of one length share an ID.
	ID uint64
	// Gap is what stands between it and the word before.
	Gap Gap
	// Traits are what its spelling suggests.
	Traits Traits

	// byPieces is the same from the pieces of the word alone. It is the better guide for a word that was in no list.
	byPieces Traits
	marks    uint32 // the first and last punctuation of the gap
	ending   uint32 // its last three folded letters
	shape    shape
}

// shape is how a word is written.
type shape uint8

const (
	absent       shape = iota // before the first word or after the last
	lowerCase                 // word
	capitalised               // Word
	capitals                  // WORD
	acronym                   // WD, WRD
	initial                   // W
	letter                    // w
	camelCase                 // McWord, wordWord
	number                    // 12
	longNumber                // 1234
	numberLetter              // 12b, 3rd
	code                      // w0rd
)

func (s shape) hasDigit() bool { return s >= number }

// Gap is a class of what can stand between two words.
type Gap uint8

// The classes of gap.
const (
	lineBreak Gap = iota // also the start and the end of a text
	space
	joiner   // a hyphen or an apostrophe, with no space
	tight    // other punctuation with no space, as in a host name
	comma    // or a semicolon
	fullStop // which may only end an abbreviation
	opener   // what a sentence can follow: a question mark, a colon, a quotation mark or the end of a tag
	otherGap

	// Gaps is the number of classes.
	Gaps = 8
)

// maxLetters is how many folded letters of a word are read. The rest are skipped.
const maxLetters = 32

// spelling is the folded letters of one word.
type spelling struct {
	letters [maxLetters]byte
	size    int
}

func (s *spelling) add(c byte) {
	if s.size < maxLetters {
		s.letters[s.size] = c
		s.size++
	}
}

// readGap reads from start to the next word or the end of the text, and returns where it stopped.
func readGap(text string, start int) (end int, gap Gap, marks uint32) {
	isOneSpace := start+1 < len(text) && text[start] == ' ' && asciiLetters[text[start+1]] != 0
	if isOneSpace {
		return start + 1, space, 0
	}

	var first, last byte
	var hasSpace, hasLineBreak bool
	for end = start; end < len(text); {
		r, size := utf8.DecodeRuneInString(text[end:])
		if isWordRune(r) {
			break
		}
		end += size
		switch r {
		case '\n', '\r':
			hasLineBreak = true
		case ' ', '\t':
			hasSpace = true
		default:
			last = byte(min(r, utf8.RuneSelf)) //nolint:gosec // At most 128.
			if first == 0 {
				first = last
			}
		}
	}
	marks = marksOf(first, last)
	if hasLineBreak || start == 0 || end == len(text) {
		return end, lineBreak, marks
	}
	return end, gapOf(first, last, hasSpace), marks
}

func marksOf(first, last byte) uint32 { return uint32(first)<<8 | uint32(last) }

// gapOf classifies a gap within a line by its first and last punctuation.
func gapOf(first, last byte, hasSpace bool) Gap {
	isHyphenOrApostrophe := first == '-' || first == '\''
	switch {
	case first == 0:
		return space
	case !hasSpace && isHyphenOrApostrophe && last == first:
		return joiner
	case last == ',' || last == ';':
		return comma
	case last == '>':
		return opener
	case !hasSpace:
		return tight
	case first == '.' || last == '.':
		return fullStop
	case first == '?' || first == '!' || first == ':' || last == ':' || last == '"':
		return opener
	}
	return otherGap
}

// readWord folds the word at start into s, and returns its end and its shape.
func readWord(text string, start int, s *spelling) (int, shape) {
	s.size = 0
	var length, uppers, digits int
	end := start
	for end < len(text) {
		c := text[end]
		if 'a' <= c && c <= 'z' {
			s.add(c)
			length++
			end++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		if !isWordRune(r) {
			break
		}
		end += size
		folded := latin(r)
		for i := range len(folded) {
			s.add(folded[i])
		}
		switch {
		case isAccent(r):
			continue
		case unicode.IsUpper(r):
			uppers++
		case '0' <= r && r <= '9':
			digits++
		}
		length++
	}
	first, _ := utf8.DecodeRuneInString(text[start:])
	return end, shapeOf(first, length, uppers, digits)
}

func shapeOf(first rune, length, uppers, digits int) shape {
	switch {
	case uppers == 0 && digits == 0 && length > 1:
		return lowerCase
	case digits == length && length <= 3:
		return number
	case digits == length:
		return longNumber
	case digits > 0 && length-digits <= 2 && first <= '9':
		return numberLetter
	case digits > 0:
		return code
	case uppers == 0:
		return letter
	case length == 1:
		return initial
	case uppers == length && length <= 3:
		return acronym
	case uppers == length:
		return capitals
	case uppers == 1 && unicode.IsUpper(first):
		return capitalised
	}
	return camelCase
}
