package scrub

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// stream is a text's folded letters and digits with nothing between them, so
// that spacing and punctuation cannot hide a value, and the places where a value
// may start or end.
type stream struct {
	text   string
	flat   []byte
	units  []unit
	folded map[rune]string
}

// unit is a word, or a piece of one, with its place in the text and in flat.
type unit struct {
	start, end int
	from, to   int
	joint      joint // to the unit before
}

type joint uint8

const (
	apart     joint = iota // a word boundary
	digitEdge              // ann|84
	caseEdge               // Ann|Rowe
	inside                 // no boundary
)

// script sorts the characters of words.
type script uint8

const (
	notWord script = iota
	smallLetter
	capitalLetter
	numeral
	unspaced
)

func (s *stream) read(text string) {
	s.text, s.flat, s.units = text, slices.Grow(s.flat[:0], len(text)), slices.Grow(s.units[:0], len(text)/5+8)
	last := notWord
	for i, size := 0, 0; i < len(text); i += size {
		if c := text[i]; c < utf8.RuneSelf {
			size, last = 1, s.push(rune(c|0x20), asciiScript(c), last, i, i+1)
			if last == smallLetter { // the rest of most words
				for i+size < len(text) && text[i+size]-'a' < 26 {
					size++
				}
				s.flat = append(s.flat, text[i+1:i+size]...)
				s.extend(i + size)
			}
			continue
		}
		var r rune
		r, size = utf8.DecodeRuneInString(text[i:])
		if unicode.IsMark(r) && last != notWord {
			s.flat = append(s.flat, s.fold(r)...)
			s.extend(i + size)
			continue
		}
		// A symbol that folds to letters, such as ™, is a word of its own.
		symbol := !fold.IsWordRune(r)
		if symbol {
			last = notWord
		}
		for k, f := range s.fold(r) {
			kind := scriptOf(f, unicode.IsUpper(r))
			if k > 0 && last == unspaced && kind != notWord { // the jamo of one syllable
				s.flat = utf8.AppendRune(s.flat, f)
				s.extend(i + size)
				continue
			}
			last = s.push(f, kind, last, i, i+size)
		}
		if symbol {
			last = notWord
		}
	}
}

func (s *stream) fold(r rune) string {
	f, ok := s.folded[r]
	if !ok {
		if s.folded == nil {
			s.folded = map[rune]string{}
		}
		f = fold.String(string(r))
		s.folded[r] = f
	}
	return f
}

func (s *stream) push(r rune, kind, last script, start, end int) script {
	if kind == notWord {
		return kind
	}
	if j := jointOf(last, kind); j != inside {
		s.units = append(s.units, unit{start: start, from: len(s.flat), joint: j})
	}
	s.flat = utf8.AppendRune(s.flat, r)
	s.extend(end)
	return kind
}

func (s *stream) extend(end int) {
	u := &s.units[len(s.units)-1]
	u.end, u.to = end, len(s.flat)
}

func jointOf(last, next script) joint {
	switch {
	case last == notWord, last == unspaced, next == unspaced:
		return apart
	case (last == numeral) != (next == numeral):
		return digitEdge
	case last == smallLetter && next == capitalLetter:
		return caseEdge
	}
	return inside
}

func asciiScript(c byte) script {
	switch {
	case 'a' <= c && c <= 'z':
		return smallLetter
	case 'A' <= c && c <= 'Z':
		return capitalLetter
	case isDigit(c):
		return numeral
	}
	return notWord
}

func scriptOf(r rune, capital bool) script {
	switch {
	case !fold.IsWordRune(r):
		return notWord
	case fold.IsUnspaced(r):
		return unspaced
	case unicode.IsDigit(r):
		return numeral
	case capital:
		return capitalLetter
	}
	return smallLetter
}

// word returns unit i as it is written, or nothing past either end.
func (s *stream) word(i int) string {
	if i < 0 || i >= len(s.units) {
		return ""
	}
	return s.text[s.units[i].start:s.units[i].end]
}

// gap returns what stands between unit i and the one before it.
func (s *stream) gap(i int) string {
	start, end := 0, len(s.text)
	if i > 0 && i <= len(s.units) {
		start = s.units[i-1].end
	}
	if i >= 0 && i < len(s.units) {
		end = s.units[i].start
	}
	if i < 0 || i > len(s.units) || end < start {
		return ""
	}
	return s.text[start:end]
}

func (s *stream) jointAt(i int) joint {
	if i >= len(s.units) {
		return apart
	}
	return s.units[i].joint
}

// keyOf returns what flat would hold for a value.
func keyOf(value string) string {
	key := make([]byte, 0, 64)
	if fold.IsASCII(value) {
		for i := range len(value) {
			if fold.IsWordByte(value[i]) {
				key = append(key, value[i]|0x20)
			}
		}
		return string(key)
	}
	for _, r := range fold.String(value) {
		if fold.IsWordRune(r) {
			key = utf8.AppendRune(key, r)
		}
	}
	return string(key)
}

// hasWord reports whether a piece of raw text has a letter or digit outside escapes.
func hasWord(raw string) bool {
	for _, r := range textview.New(raw).Text {
		if fold.IsWordRune(r) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// at returns a zero byte past either end of s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func skipDigits(s string, i int) int {
	for isDigit(at(s, i)) {
		i++
	}
	return i
}

func allDigits(s string) bool { return s != "" && skipDigits(s, 0) == len(s) }
