package main

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// targets are the probabilities that the spelling model should give for a word. Each is near 0
// if the word lacks the trait, a little over a half if it is rare, and near 1 if it is common.
type targets [tagger.TraitCount]float32

// isMostlyAWord reports whether a word is more common as an ordinary word than as a name.
func (t *targets) isMostlyAWord() bool {
	return max(t[tagger.EnglishWord], t[tagger.GermanWord], t[tagger.OtherWord]) > max(t[tagger.GivenName], t[tagger.Surname])
}

// vocabulary holds the targets of every word in the lists, by its tagger.Spelling.
type vocabulary map[string]*targets

// strength turns a rank in a list into a target.
func strength(rank float64) float32 {
	const rarest = 150_000
	logOdds := 0.45 * math.Log(rarest/min(rank, rarest))
	return float32(1 / (1 + math.Exp(-logOdds)))
}

// spellingOf returns the spelling of an entry that is one word, and otherwise nothing.
func spellingOf(entry string) string {
	if strings.ContainsFunc(entry, isNoLetter) {
		return ""
	}
	return tagger.Spelling(entry)
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }

func (v vocabulary) raise(word string, trait tagger.Trait, target float32) {
	if word == "" {
		return
	}
	if v[word] == nil {
		v[word] = &targets{}
	}
	v[word][trait] = max(v[word][trait], target)
}

func newVocabulary(l *lists, corpora []corpus) vocabulary {
	v := vocabulary{}
	v.addNames(l.given, tagger.GivenName)
	v.addNames(l.surnames, tagger.Surname)
	for _, name := range l.places {
		v.raise(spellingOf(name), tagger.PlaceName, strength(3000))
	}

	isProper := map[string]bool{}
	for _, entry := range l.dictionary {
		word := spellingOf(entry)
		if entry == strings.ToLower(entry) {
			v.raise(word, tagger.EnglishWord, strength(50_000))
		} else {
			isProper[word] = true
		}
	}
	v.addRankedWords(l.ranks, isProper)
	v.addCorpora(corpora)
	return v
}

// addNames ranks a name by its frequency in all the lists together.
func (v vocabulary) addNames(lists []nameList, trait tagger.Trait) {
	frequencies := map[string]float64{} // by Zipf's law
	for _, list := range lists {
		for i, name := range list.names {
			rank := list.people
			if rank == 0 {
				rank = i + 1
			}
			frequencies[spellingOf(name)] += 1 / float64(rank)
		}
	}
	for word, frequency := range frequencies {
		v.raise(word, trait, strength(1/frequency))
	}
}

// minorLanguages have less of the model's room: only their more frequent words are taught.
var minorLanguages = []string{"cs", "fi", "pl", "ro", "ru", "tr"}

const minorWords = 10_000

// addRankedWords adds the ordinary words of each language.
//
// The ranks were counted in film subtitles, in lower case, so they have names among them. The
// films are the same in every language. So a name is about as frequent in one list as in the
// others, and only what a language has beyond that is its use as an ordinary word.
func (v vocabulary) addRankedWords(ranks map[string][]string, isProper map[string]bool) {
	frequencies := map[string][]float64{} // of each word in each language, by Zipf's law
	for l, language := range rankedLanguages {
		for i, entry := range ranks[language] {
			word := spellingOf(entry)
			if frequencies[word] == nil {
				frequencies[word] = make([]float64, len(rankedLanguages))
			}
			frequencies[word][l] += 1 / float64(i+1)
		}
	}

	for word, inEach := range frequencies {
		var asName float64
		if isProper[word] || v.isCommonName(word) {
			asName = 3 * slices.Sorted(slices.Values(inEach))[len(inEach)/2]
		}
		for l, language := range rankedLanguages {
			asWord := inEach[l] - asName
			if language != "en" { // some lines are left in English
				asWord -= inEach[slices.Index(rankedLanguages, "en")] / 50
			}
			isTooRare := asWord <= 0 || (slices.Contains(minorLanguages, language) && asWord < 1.0/minorWords)
			if isTooRare {
				continue
			}
			v.raise(word, traitOf(language), strength(1/asWord))
		}
	}
}

func (v vocabulary) isCommonName(word string) bool {
	t := v[word]
	return t != nil && max(t[tagger.GivenName], t[tagger.Surname]) >= strength(10_000)
}

func traitOf(language string) tagger.Trait {
	switch language {
	case "en":
		return tagger.EnglishWord
	case "de":
		return tagger.GermanWord
	}
	return tagger.OtherWord
}

// A word of the labelled texts is taught if minUses of them have it. A rarer one is left out, since
// the context model is trained on the same texts, and has to meet unknown words there.
const minUses = 3

// use is a word with one trait.
type use struct {
	word  string
	trait tagger.Trait
}

// addCorpora adds the words of the labelled texts, with each trait that a quarter of their uses have.
func (v vocabulary) addCorpora(corpora []corpus) {
	counts := map[use]int{}
	totals := map[string]int{}
	for _, c := range corpora {
		for _, e := range c.examples {
			for u := range usesIn(e, c.language) {
				counts[u]++
				totals[u.word]++
			}
		}
	}
	for u, count := range counts {
		if count >= minUses && 4*count > totals[u.word] {
			rank := max(100_000/float64(count), 2000)
			v.raise(u.word, u.trait, strength(rank))
		}
	}
}

func usesIn(e example, language string) map[use]bool {
	uses := map[use]bool{}
	for _, p := range e {
		words := letters.FindAllString(p.text, -1)
		for i, word := range words {
			u := use{word: tagger.Spelling(word)}
			switch {
			case p.labels == ordinary:
				u.trait = traitOf(language)
			case p.labels == place:
				u.trait = tagger.PlaceName
			case p.labels == person && i == 0 && len(words) > 1:
				u.trait = tagger.GivenName
			case p.labels == person:
				u.trait = tagger.Surname
			default:
				continue
			}
			uses[u] = true
		}
	}
	return uses
}
