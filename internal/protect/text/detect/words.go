package detect

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// shape is how a word is written.
type shape uint8

const (
	absent      shape = iota // before the first word or after the last
	small                    // word
	capitalised              // Word, McWord, O'Word
	capitals                 // WORD
	initial                  // W
	numeric                  // 12, 12b
	mixed                    // w0rd, WordWord
)

// word is a run of letters and digits, with any hyphens and apostrophes that
// join the parts of a name.
type word struct {
	start, end int
	traits     trait
	shape      shape
}

func (w word) has(t trait) bool { return w.traits&t != 0 }

// prose is a text as words, for the detectors that go by context.
type prose struct {
	*scan
	lexicon *lexicon
	words   []word
}

func (p *prose) word(i int) word {
	if i < 0 || i >= len(p.words) {
		return word{}
	}
	return p.words[i]
}

func (p *prose) text(i int) string {
	w := p.word(i)
	return string(p.source[w.start:w.end])
}

// says reports whether word i is one of the given words, which are in lower case.
func (p *prose) says(i int, words ...string) bool {
	at := p.word(i)
	for _, w := range words {
		if len(w) == at.end-at.start && strings.EqualFold(string(p.source[at.start:at.end]), w) {
			return true
		}
	}
	return false
}

// gap returns what stands between word i and the one before it.
func (p *prose) gap(i int) string {
	if i >= len(p.words) {
		return p.slice(p.word(i-1).end, len(p.source))
	}
	return p.slice(p.word(i-1).end, p.word(i).start)
}

// follows reports whether word i is parted from the last by a space alone.
func (p *prose) follows(i int) bool {
	gap := p.gap(i)
	return i > 0 && i < len(p.words) && (gap == " " || gap == "  " || gap == "+")
}

// followsAbbreviation is follows where the last word may end in a full stop.
func (p *prose) followsAbbreviation(i int) bool {
	return p.follows(i) || i > 0 && i < len(p.words) && (p.gap(i) == ". " || p.gap(i) == ".")
}

func (p *prose) startsSentence(i int) bool {
	return i == 0 || strings.ContainsAny(p.gap(i), ".!?:\n\"*>|")
}

func (p *prose) split() {
	t, words := p.source, p.words
	for i := 0; i < len(t); {
		c := classes[t[i]]
		if c&alnum == 0 && (t[i] < utf8.RuneSelf || t.wordRuneAt(i) == 0) {
			i++
			continue
		}
		// Most words are a few ASCII letters, all small after the first.
		w, key := word{start: i, shape: small}, packed{low: uint64(t[i] | 0x20)}
		i++
		if len(t)-i >= 8 { // most end within the next eight bytes, which are judged at once
			next := binary.LittleEndian.Uint64([]byte(t[i : i+8]))
			n := min(leadingSmall(next), 7)
			key.low, i = key.low<<(8*n)|bits.ReverseBytes64(next)>>(64-8*n), i+n
		}
		for ; i < len(t) && t[i]-'a' < 26; i++ {
			key = key.with(t[i])
		}
		w.end = i
		simple := c&letter != 0 && i-w.start <= maxPacked &&
			(i == len(t) || t[i] == ' ' || t[i] < utf8.RuneSelf && classes[t[i]]&urlSafe == 0 && t[i] != '\'')
		if simple && (c&lower != 0 || i-w.start > 1) {
			if w.traits = p.lexicon.slot(key).traits; c&upper != 0 {
				w.shape = capitalised
			}
		} else if w = p.readWord(w.start); w.shape < numeric {
			w.traits = lookUp(p.lexicon.words, string(t[w.start:w.end]))
		}
		if w.shape != small && w.shape < numeric && !w.has(isOrdinary|isName|isPlace) {
			w.traits |= p.guess(string(t[w.start:w.end]))
		}
		words, i = append(words, w), w.end
	}
	p.words = words
}

// leadingSmall counts the small ASCII letters at the start of eight bytes, the first lowest.
func leadingSmall(eight uint64) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	low := eight &^ tops
	fromA, pastZ := low+(0x80-'a')*ones, low+(0x80-'z'-1)*ones // each byte's top bit says so
	return bits.TrailingZeros64((^fromA|pastZ|eight)&tops) / 8
}

// readWord reads a word of any form.
func (p *prose) readWord(start int) word {
	var letters, uppers, digits, humps int
	i, part, firstUpper, lastLower := start, start, false, false
	for {
		size := p.wordRuneAt(i)
		if size == 0 {
			next, _ := utf8.DecodeRuneInString(p.slice(i+1, i+1+utf8.UTFMax))
			joins := p.at(i) == '-' && firstUpper && unicode.IsUpper(next) ||
				p.at(i) == '\'' && i-part == 1 && oneOf(p.at(part), "ODL") && unicode.IsLetter(next) && !fold.IsUnspaced(next)
			if digits > 0 || !joins {
				break
			}
			i++
			part, lastLower = i, false
			continue
		}
		r, _ := utf8.DecodeRuneInString(string(p.source[i:]))
		switch {
		case unicode.IsUpper(r):
			if lastLower && i-part > len("Mac") {
				humps++
			}
			letters, uppers, firstUpper, lastLower = letters+1, uppers+1, firstUpper || i == start, false
		case unicode.IsDigit(r):
			digits++
		case unicode.IsLetter(r):
			letters, lastLower = letters+1, true
		}
		i += size
	}
	w := word{start: start, end: i}
	switch {
	case digits > 0 && letters <= 2 && p.is(start, digit):
		w.shape = numeric
	case digits > 0 || humps > 0:
		w.shape = mixed
	case !firstUpper:
		w.shape = small
	case letters == 1:
		w.shape = initial
	case uppers == letters:
		w.shape = capitals
	default:
		w.shape = capitalised
	}
	return w
}

// guess gives traits to a capitalised word that is in no list.
func (p *prose) guess(text string) trait {
	if len(text) > 2*maxWord {
		return isWord
	}
	folded := fold.String(text)
	if first, rest, ok := strings.Cut(folded, "-"); ok {
		a, b := p.lexicon.words[first], p.lexicon.words[rest]
		if a&isOrdinary != 0 && b&isOrdinary != 0 {
			return isWord
		}
		if a&isOrdinary != 0 {
			a = 0
		}
		return a&isName | b&isStreetEnd
	}
	switch {
	case p.lexicon.isDerived(folded, 2):
		return isWord
	case strings.HasPrefix(folded, "mc"), strings.HasPrefix(folded, "o'"), p.lexicon.hasEnding(folded, isNameEnding):
		return isSurname
	}
	return 0
}
