package scrub

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
	"github.com/dataprism-go/dataprism/internal/protect/text/placeholder"
)

// maxNameWords bounds the words of a name for which other orders are indexed.
const maxNameWords = 8

func isName(kind Kind) bool { return kind == FullName || kind == FirstName || kind == LastName }

// namesNobody reports whether a protected name is a placeholder, such as "Deleted User". A text
// uses the same words in their own sense, and the leak check does not seek them either.
func (k *Known) namesNobody() bool {
	if !isName(k.Kind) || k.Keep || !placeholder.Is(k.Value) {
		return false
	}
	return k.Kind == FullName || !placeholder.MayBeName(k.Value)
}

func (x *index) addName(k Known, s standIn) {
	whole := keyOf(k.Value)
	words := nameWords(k.Value)
	if len(words) == 0 {
		return
	}
	size := utf8.RuneCountInString(whole)
	if countWords(k.Value) > 1 && size > 1 && (k.Kind == FullName || len(words) > 1) || k.Kind == FullName && size >= distinctive {
		asWritten := fold.Words(k.Value)
		x.addOrders(k.Kind, asWritten, s)
		if givenFirst := keysOf(words); !slices.Equal(givenFirst, asWritten) {
			x.addOrders(k.Kind, givenFirst, s)
		}
	}
	first, last := s, s
	if k.Kind == FullName && len(words) > 1 {
		first.shown, last.shown = cmp.Or(k.First, s.shown), cmp.Or(k.Last, s.shown)
	}
	initials := initialsOf(words)
	for i, w := range words {
		part := entry{standIn: last, rule: namePart, kind: k.Kind, detail: initials}
		if i == 0 {
			part.standIn = first
		}
		if i < len(words)-1 && detect.LookUp(w).Particle() && (i > 0 || k.Kind == LastName) {
			// "van der Berg" is a part, and "van" is none.
			part.words = len(words) - i
			x.add(strings.Join(keysOf(words[i:]), ""), part)
			continue
		}
		x.addPart(w, part)
	}
}

// nameWords returns a name's words, given names first, without titles and suffixes.
func nameWords(name string) []string {
	split := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool {
			return !fold.IsWordRune(r) && r != '-' && r != '\''
		})
	}
	before, after, _ := strings.Cut(name, ",")
	family, given := split(before), split(after)
	for _, words := range []*[]string{&family, &given} {
		for len(*words) > 0 && len(family)+len(given) > 2 && detect.LookUp((*words)[len(*words)-1]).Suffix() {
			*words = (*words)[:len(*words)-1]
		}
	}
	words := slices.DeleteFunc(append(given, family...), func(w string) bool { return countWords(w) == 0 })
	for len(words) > 1 && detect.LookUp(words[0]).Title() && (len(words) > 2 || len(words[0]) <= 3) {
		words = words[1:]
	}
	return words
}

func keysOf(words []string) []string {
	keys := make([]string, len(words))
	for i, w := range words {
		keys[i] = keyOf(w)
	}
	return keys
}

func initialsOf(words []string) string {
	var b strings.Builder
	for _, w := range words {
		r, _ := utf8.DecodeRuneInString(w)
		b.WriteString(fold.String(string(r)))
	}
	return b.String()
}

// addOrders indexes a name as given, surname first, backwards, and without its middle.
func (x *index) addOrders(kind Kind, words []string, s standIn) {
	add := func(words ...string) {
		e := entry{standIn: s, kind: kind, rule: wholeName, words: len(words)}
		text := strings.Join(words, "")
		if len(words) > 1 && len(text) > distinctive && !detect.LookUp(text).Ordinary() {
			e.rule = anywhere
		}
		x.add(text, e)
	}
	add(words...)
	n := len(words)
	if kind != FullName || n < 2 {
		return
	}
	for i := 1; i < n; i++ {
		if n <= maxNameWords || i == 1 || i == n-1 {
			add(slices.Concat(words[i:], words[:i])...)
		}
	}
	if n > 2 {
		if len(words[0]) > 1 && len(words[n-1]) > 1 {
			add(words[0], words[n-1])
			add(words[n-1], words[0])
		}
		backwards := slices.Clone(words)
		slices.Reverse(backwards)
		add(backwards...)
	}
}

// addPart indexes one word of a name, and the halves of a double-barrelled one.
func (x *index) addPart(word string, e entry) {
	add := func(part string) {
		if text := keyOf(part); utf8.RuneCountInString(part) > 1 && !allDigits(text) || len(text) > 2 && !allDigits(text) {
			e.words = countWords(part)
			x.add(text, e)
		}
	}
	add(word)
	if letters := strings.TrimRightFunc(word, unicode.IsDigit); letters != word {
		add(letters)
	}
	if strings.Contains(word, "-") {
		for half := range strings.SplitSeq(word, "-") {
			if len(half) > 2 && !detect.LookUp(half).Particle() {
				add(half)
			}
		}
	}
}
