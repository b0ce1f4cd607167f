package leakcheck

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

const (
	minNeedle = 4
	// maxNeedle bounds the work at each word. Of a longer value, the start is sought.
	maxNeedle = 96
	// minAnySpacing keeps an eight-digit number from matching a date.
	minAnySpacing = 9
)

// spacing says whether a value is still itself when it is split differently.
type spacing bool

const (
	asWritten  spacing = false
	anySpacing spacing = true
)

// needles finds whole-word occurrences of many values in one pass.
type needles struct {
	// splits maps a value's letters and digits to a set of word counts, as bits.
	splits map[string]uint64
	// longest maps a value's first bytes to the most bytes that such a value has.
	longest map[[minNeedle]byte]int
}

func newNeedles(room int) needles {
	return needles{make(map[string]uint64, room), map[[minNeedle]byte]int{}}
}

func countBit(words int) uint64 { return 1 << min(words, 63) }

func (n needles) add(value string, how spacing, s *scanner) {
	s.scan(value)
	count := len(s.words)
	for count > 1 && s.words[count-2].to >= maxNeedle {
		count--
	}
	if count == 0 || s.words[count-1].to < minNeedle {
		return
	}
	key := string(s.folded[:s.words[count-1].to])
	switch {
	case how == anySpacing && len(key) >= minAnySpacing:
		n.splits[key] = ^uint64(0)
	case how == anySpacing:
		n.splits[key] |= countBit(count) | countBit(1)
	default:
		n.splits[key] |= countBit(count)
	}
	head := [minNeedle]byte(s.folded)
	if n.longest[head] < len(key) {
		n.longest[head] = len(key)
	}
}

// in yields the start and end of each occurrence.
func (n needles) in(text string, s *scanner) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		s.scan(text)
		for i, first := range s.words {
			if len(s.folded)-first.from < minNeedle {
				return
			}
			limit := first.from + n.longest[[minNeedle]byte(s.folded[first.from:])]
			for j := i; j < len(s.words) && s.words[j].to <= limit && (j == i || s.words[j].from-first.from < maxNeedle); j++ {
				last := s.words[j]
				if n.splits[string(s.folded[first.from:last.to])]&countBit(j-i+1) != 0 &&
					!isAmount(text, first.start, last.end) && !yield(first.start, last.end) {
					return
				}
			}
		}
	}
}

// isAmount reports whether the digits from start to end are a decimal number, or part of one.
func isAmount(text string, start, end int) bool {
	return isDecimal(text[start:end]) ||
		start >= 2 && isDecimal(text[start-2:end]) || end+2 <= len(text) && isDecimal(text[start:end+2])
}

func isDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && isDigits(fraction)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// scanner splits a text into folded words. Its buffers are reused.
type scanner struct {
	folded []byte
	words  []word
}

// word is at start:end in the text, and at from:to in the folded bytes.
type word struct{ start, end, from, to int }

func (s *scanner) scan(text string) {
	if s.scanASCII(text) {
		return
	}
	s.folded, s.words = s.folded[:0], s.words[:0]
	start := -1
	end := func(at int) {
		if start >= 0 {
			from := len(s.folded)
			s.folded = appendFolded(s.folded, text[start:at])
			s.words, start = append(s.words, word{start, at, from, len(s.folded)}), -1
		}
	}
	unspaced := false
	for i, r := range text {
		switch {
		case r >= utf8.RuneSelf && (unicode.IsMark(r) || unicode.Is(unicode.Cf, r)): // part of the letter before
		case !fold.IsWordRune(r):
			end(i)
		default:
			was := unspaced
			if unspaced = fold.IsUnspaced(r); was || unspaced {
				end(i)
			}
			if start < 0 {
				start = i
			}
		}
	}
	end(len(text))
}

// scanASCII is scan for most texts, and gives up on the others.
func (s *scanner) scanASCII(text string) bool {
	folded, words := slices.Grow(s.folded[:0], max(len(text), 256)), slices.Grow(s.words[:0], max(len(text)/6, 48))
	for i := 0; i < len(text); i++ {
		start, from := i, len(folded)
		for ; i < len(text) && fold.IsWordByte(text[i]); i++ {
			folded = append(folded, text[i]|0x20)
		}
		if i < len(text) && text[i] >= utf8.RuneSelf {
			return false
		} else if i > start {
			words = append(words, word{start, i, from, len(folded)})
		}
	}
	s.folded, s.words = folded, words
	return true
}

func appendFolded(out []byte, word string) []byte {
	mark := len(out)
	for i := range len(word) {
		b := word[i]
		if b >= utf8.RuneSelf {
			return append(out[:mark], fold.String(word)...)
		}
		out = append(out, b|0x20) // lowers a letter, and leaves a digit as it is
	}
	return out
}
