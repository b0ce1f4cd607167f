package scrub

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chinese, Japanese and Korean names are written without a space, so nothing says where the
// surname ends. Each way to part such a name is sought, and what it finds is only redacted.

const (
	// maxUnspacedName is the most characters of a name that is parted.
	maxUnspacedName = 8
	// usualGivenName is the characters of most given names.
	usualGivenName = 2
)

// honorifics follow a name: forms of address, and job titles that are used as such.
var honorifics = strings.Fields(honorificList)

//go:embed words/honorifics.txt
var honorificList string

func isUnspacedName(name string) bool {
	isOfAnotherScript := func(r rune) bool {
		return r < utf8.RuneSelf || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Lm)
	}
	if strings.ContainsFunc(name, isOfAnotherScript) {
		return false
	}
	size := utf8.RuneCountInString(name)
	return size >= 2 && size <= maxUnspacedName
}

// addUnspacedParts indexes the possible surnames and given names. It returns, folded, the
// words that the name usually has in Latin letters.
func (x *index) addUnspacedParts(name []rune) (words []string) {
	usual := max(1, len(name)-usualGivenName)
	isKorean := unicode.Is(unicode.Hangul, name[0]) // then the usual split is all but certain
	for split := 1; split < len(name); split++ {
		if split == usual || !isKorean {
			isInsideKana := isKana(name[split-1]) && isKana(name[split])
			x.addUnspacedPart(name[:split], isInsideKana)
			x.addUnspacedPart(name[split:], isInsideKana)
		}
	}
	words = append(words, keyOf(string(name[:usual])), keyOf(string(name[usual:])))
	for _, syllable := range name[usual:] { // as in Min-jun
		words = append(words, keyOf(string(syllable)))
	}
	return words
}

func isKana(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Katakana) }

// addUnspacedPart indexes a part. One character, or a piece of a run of kana, is in too many
// words to be a name by itself.
func (x *index) addUnspacedPart(part []rune, isInsideKana bool) {
	e := entry{standIn: redaction, rule: namePart, kind: LastName, words: len(part)}
	if len(part) == 1 || isInsideKana {
		e.rule = addressed
	}
	x.add(keyOf(string(part)), e)
}

// isAddressed reports whether an honorific follows a unit, or a familiar 老 or 小 comes before it.
func (m matcher) isAddressed(i int) bool {
	after := strings.TrimPrefix(m.text[m.units[i].end:], " ")
	if slices.ContainsFunc(honorifics, func(honorific string) bool { return strings.HasPrefix(after, honorific) }) {
		return true
	}
	return m.gap(i) == "" && isOneOf(m.word(i-1), "老", "小")
}
