package scrub

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/namematch"
)

// A word that resembles a known name may be another word, or another person's name. So it
// is redacted, and never gets the name's stand-in.

// maxWordUnits is the most units that are read as one word.
const maxWordUnits = 12

// similarName is the type of a span that resembles a known name. It is resolved as a secondaryMatch is.
const similarName detect.Type = "SIMILAR_NAME"

// maxEscapeLetters is the most letters that an escape ends with.
const maxEscapeLetters = 2

// isEscapeAndName reports whether a span is a known value and the end of an escape before it.
// Undecoded, the n of \nRowe looks like an initial.
func isEscapeAndName(span hit, under []hit) bool {
	return len(under) == 1 && under[0].end >= span.end && under[0].start-span.start <= maxEscapeLetters
}

// addSimilar indexes a name for the tolerant match.
func (x *index) addSimilar(name string) {
	var words []string
	for _, word := range nameWords(name) {
		if detect.LookUp(word).Particle() {
			continue
		}
		words = append(words, keyOf(word))
		if spelt := umlautsSpelt.Replace(word); spelt != word {
			words = append(words, keyOf(spelt))
		}
		if strings.ContainsAny(word, "-'") {
			words = append(words, fold.Words(word)...)
		}
	}
	if isUnspacedName(name) {
		words = append(words, x.addUnspacedParts([]rune(name))...)
	}
	x.similar.Add(slices.DeleteFunc(words, hasDigit))
}

// appendSimilar appends the words that resemble a known name.
func (m matcher) appendSimilar(hits []hit) []hit {
	var joined []byte
	for first, last := 0, 0; first < len(m.units); first = last + 1 {
		last = m.endOfWord(first)
		if last > first || m.followsLostLetter(first) {
			joined = m.appendJoined(joined[:0], first, last)
			if m.isSimilar(joined, first, last) {
				hits = append(hits, hit{start: m.units[first].start, end: m.units[last].end, standIn: redaction, role: resemblance})
				continue
			}
		}
		for i := first; i <= last; i++ { // a question mark may be just that
			if u := &m.units[i]; m.isSimilar(m.flat[u.from:u.to], i, i) {
				hits = append(hits, hit{start: u.start, end: u.end, standIn: redaction, role: resemblance})
			}
		}
	}
	return hits
}

// isSimilar judges the folded word that units [first, last] make.
func (m matcher) isSimilar(word []byte, first, last int) bool {
	if len(word) == 0 || isDigit(word[0]) || !m.similar.MayMatch(word) {
		return false
	}
	if r, _ := utf8.DecodeRune(word); first == last && fold.IsUnspaced(r) {
		return false // one character, which sounds like too many names
	}
	written := m.caseOf(first, last)
	listed := detect.LookUp(string(word))
	if listed.Ordinary() || len(word) <= 2 {
		standsAlone := m.jointAt(first) == apart && m.jointAt(last+1) == apart
		return standsAlone && m.similar.Equals(word, written) && m.usedAsName(listed, first, last)
	}
	return m.similar.Resembles(word, written)
}

func (m matcher) caseOf(first, last int) namematch.Case {
	written := m.text[m.units[first].start:m.units[last].end]
	initial, _ := utf8.DecodeRuneInString(written)
	switch {
	case !unicode.IsUpper(initial), m.jointAt(first) != apart: // inside a code, a capital is chance
		return namematch.Lower
	case strings.ContainsFunc(written, unicode.IsLower):
		return namematch.Capitalised
	default:
		return namematch.Upper
	}
}

// endOfWord returns the last unit of the word that starts at a unit. A word goes on across
// lost letters, and through a run of katakana, in which Japanese spells foreign names.
func (m matcher) endOfWord(first int) int {
	last := first
	for last+1 < len(m.units) && last+1-first < maxWordUnits && m.continuesWord(last+1) {
		last++
	}
	return last
}

func (m matcher) continuesWord(i int) bool {
	if c := m.text[m.units[i-1].end-1]; c < utf8.RuneSelf && at(m.text, m.units[i-1].end) == ' ' {
		return false // as after most words
	}
	gap := m.gap(i)
	if gap == "" {
		return isKatakana(m.word(i-1)) && isKatakana(m.word(i))
	}
	startsSentence := isSmall(m.word(i-1)) && !isSmall(m.word(i)) // as in "who?Ann"
	return strings.TrimLeft(gap, lostLetters) == "" && !startsSentence
}

func isKatakana(unit string) bool {
	r, _ := utf8.DecodeRuneInString(unit)
	return unicode.Is(unicode.Katakana, r) || r == 'ー'
}

// lostLetters are what programs write for a letter that they cannot encode or decode.
const lostLetters = "?\uFFFD"

// followsLostLetter reports whether a word's first letter is lost, as in "?berg".
func (m matcher) followsLostLetter(i int) bool {
	before := m.text[:m.units[i].start]
	return strings.HasSuffix(before, "?") || strings.HasSuffix(before, "\uFFFD")
}

// appendJoined appends units [first, last] as one folded word.
func (m matcher) appendJoined(word []byte, first, last int) []byte {
	for i := first; i <= last; i++ {
		if m.followsLostLetter(i) {
			word = append(word, namematch.Lost)
		}
		word = append(word, m.flat[m.units[i].from:m.units[i].to]...)
	}
	return word
}
