package main

import (
	"slices"
	"strings"
)

// Text fields often hold what a program wrote, and the corpora have none of it.
// Made-up records teach that a key or a tag is no name, and that a value may be.

// layout is how a record is written. In field, KEY and VALUE stand for those of one field.
type layout struct{ start, field, between, end string }

var layouts = []layout{
	{"{", `"KEY":"VALUE"`, ",", "}"},
	{"{", `"KEY": "VALUE"`, ", ", "}"},
	{"{\n  ", `"KEY": VALUE`, ",\n  ", "\n}"},
	{"/a?", "KEY=VALUE", "&", ""},
	{"", "KEY=VALUE", " ", ""},
	{"", "KEY='VALUE'", "; ", ""},
	{"", "KEY: VALUE", "\n", ""},
	{"", "KEY: VALUE", " | ", ""},
	{"", "<KEY>VALUE</KEY>", "", ""},
	{"<p>", `<b class="KEY">VALUE</b>`, "<br>", "</p>"},
	{"", "<td>VALUE</td>", "", ""},
	{"", "VALUE", ",", ""},
	{"", "VALUE", "\n", ""},
	{"", "KEY VALUE", " ", ""},
	{"", "KEY VALUE", " ", ""},
	{"", "VALUE KEY", " ", ""},
	{"", "VALUE KEY", "/", ""},
	{"/", "KEY", "/", ".png"},
}

var recordLanguages = []string{"en", "en", "en", "en", "da", "de", "es", "fr", "it", "nl", "pt"}

// record makes up a record of one to four fields.
func (a *augmenter) record() example {
	language := pick(a.random, recordLanguages)
	l := pick(a.random, layouts)
	keyCase := pick(a.random, []func(string) string{strings.ToLower, strings.ToLower, strings.ToUpper, capitalise})
	e := example{{text: l.start, labels: ordinary}}
	for i := range 1 + a.random.IntN(4) {
		if i > 0 {
			e = append(e, piece{text: l.between, labels: ordinary})
		}
		field := strings.ReplaceAll(l.field, "KEY", keyCase(a.key(language)))
		before, after, hasValue := strings.Cut(field, "VALUE")
		e = append(e, piece{text: before, labels: ordinary})
		if hasValue {
			e = append(e, a.value(language), piece{text: after, labels: ordinary})
		}
	}
	e = append(e, piece{text: l.end, labels: ordinary})
	if a.chance(recordsInCapitals) {
		return e.mapText(strings.ToUpper)
	}
	return e
}

// key returns a common word, two joined, or the start of one.
func (a *augmenter) key(language string) string {
	word := a.word(language)
	switch a.random.IntN(6) {
	case 0:
		return word + "_" + a.word(language)
	case 1:
		letters := []rune(word)
		return string(letters[:1+a.random.IntN(min(len(letters), 4))])
	}
	return word
}

func (a *augmenter) value(language string) piece {
	switch a.random.IntN(12) {
	case 0:
		return piece{text: a.swapName("Given Surname"), labels: person}
	case 1:
		return piece{text: a.swapName(pick(a.random, []string{"Name", "Name", "name", "given.surname"})), labels: person}
	case 2:
		return piece{text: a.address(language), labels: address}
	case 3:
		return piece{text: pick(a.random, a.lists.places), labels: place}
	case 4, 5, 6, 7:
		return piece{text: a.code(), labels: ordinary}
	}
	word := a.word(language)
	return piece{text: inCaseOf(pick(a.random, []string{"word", "word", "Word", "WORD"}), word), labels: ordinary}
}

// word returns an ordinary word, from the ranked list or from the business of the project's own texts.
func (a *augmenter) word(language string) string {
	if own := a.ownWords[language]; len(own) > 0 && a.chance(0.6) {
		return pick(a.random, own)
	}
	return pickRanked(a.random, a.words[language])
}

// ownWords returns each language's words that the project's own texts have at least twice with no label.
func ownWords(corpora []corpus) map[string][]string {
	type inLanguage struct{ word, language string }
	counts := map[inLanguage]int{}
	words := map[string][]string{}
	for _, c := range corpora {
		for _, p := range slices.Concat(c.examples...) {
			if !c.isOwn || p.labels != ordinary {
				continue
			}
			for _, word := range letters.FindAllString(strings.ToLower(p.text), -1) {
				key := inLanguage{word, c.language}
				counts[key]++
				if counts[key] == 2 || counts[key] == 5 || counts[key] == 12 { // so a common word is picked more often
					words[c.language] = append(words[c.language], word)
				}
			}
		}
	}
	return words
}
