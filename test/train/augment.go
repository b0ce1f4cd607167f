package main

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// The chance of each change. The model sees each text differently in each epoch, and so
// learns what stands around a name, and not which names the corpora happen to have.
const (
	// For a text.
	newNames          = 0.35
	newNamesInOwn     = 0.7
	lowerCaseNames    = 0.02
	lowerCased        = 0.14
	upperCased        = 0.12
	titleCased        = 0.02
	recordsInCapitals = 0.3
	madeUpLanguages   = 0.04
	recased           = 0.5

	// For a piece of a text.
	newAddresses      = 0.65
	placesAsAddresses = 0.08
	newEponyms        = 0.015
	newCodes          = 0.06

	// For a word.
	newWords     = 0.2
	splicedNames = 0.2
	wordsAsNames = 0.15 // that a new name is taken although it is mostly an ordinary word
)

// addressRepeats is how many times as often one of the project's own texts is seen if it has an address.
const addressRepeats = 2

// surnameAllowance counts a word as ordinary although it is a little more common as a surname. Most short nouns are surnames too.
const surnameAllowance = 0.05

// records is how many made-up records an epoch has.
const records = 24_000

// lesson is an example as the model sees it once.
type lesson struct {
	example
	isIncomplete bool
}

// augmenter varies examples.
type augmenter struct {
	random     *rand.Rand
	lists      *lists
	vocabulary vocabulary
	// given and surnames have only the names in the Latin script.
	given, surnames []nameList
	// words has each language's ordinary words that are no names, the most frequent first.
	words    map[string][]string
	ownWords map[string][]string
	// addresses has those of the project's own texts, by language. They have forms that the made-up ones lack.
	addresses map[string][]string
}

func newAugmenter(l *lists, v vocabulary, corpora []corpus, random *rand.Rand) *augmenter {
	a := &augmenter{random: random, lists: l, vocabulary: v, given: latinNames(l.given), surnames: latinNames(l.surnames), words: map[string][]string{}}
	a.addresses = ownAddresses(corpora)
	a.ownWords = ownWords(corpora)
	for language, ranked := range l.ranks {
		for _, word := range ranked {
			t := v[spellingOf(word)]
			if t != nil && t[traitOf(language)] > max(t[tagger.GivenName], t[tagger.Surname]-surnameAllowance, t[tagger.PlaceName]) {
				a.words[language] = append(a.words[language], word)
			}
		}
	}
	return a
}

func (a *augmenter) chance(p float64) bool { return a.random.Float64() < p }

func pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

// pickRanked prefers the first values, though less than real text does.
func pickRanked(random *rand.Rand, values []string) string {
	const flatHead = 50
	rank := flatHead*math.Pow(float64(len(values)+flatHead)/flatHead, random.Float64()) - flatHead
	return values[min(int(rank), len(values)-1)]
}

// epoch returns a fresh variation of each example, as often as its corpus's weight says, shuffled.
func (a *augmenter) epoch(corpora []corpus) []lesson {
	var lessons []lesson
	for _, c := range corpora {
		for _, e := range c.examples {
			weight := c.weight
			if c.isOwn && e.has(address) {
				weight *= addressRepeats
			}
			for ; a.chance(weight); weight-- {
				lessons = append(lessons, lesson{example: a.vary(e, c), isIncomplete: c.isIncomplete})
			}
		}
	}
	for range records {
		lessons = append(lessons, lesson{example: a.record()})
	}
	shuffle(a.random, lessons)
	return lessons
}

func (a *augmenter) vary(original example, c corpus) example {
	text := original.text()
	isLowerCase := text == strings.ToLower(text)
	isUpperCase := text == strings.ToUpper(text)
	swapsNames := a.chance(newNames)
	if c.isOwn {
		swapsNames = a.chance(newNamesInOwn)
	}
	lowersNames := a.chance(lowerCaseNames)

	e := make(example, len(original))
	for i, p := range original {
		switch {
		case c.language == "ru": // the lists are in the Latin script
		case p.labels == person && swapsNames:
			p.text = a.swapName(p.text)
		case p.labels == address && c.isOwn && a.chance(newAddresses):
			p.text = a.address(c.language)
		case p.labels == place && a.chance(placesAsAddresses):
			p = piece{text: a.address(c.language), labels: address}
		case p.labels == ordinary && c.isOwn:
			p.text = a.swapWords(p.text, c.language)
		}
		if p.labels == ordinary && a.chance(newCodes) {
			p.text = a.insert(p.text, a.code())
		}
		if p.labels == ordinary && c.language == "en" && a.chance(newEponyms) {
			p.text = a.insert(p.text, a.eponym())
		}
		if p.labels == person && lowersNames {
			p.text = strings.ToLower(p.text)
		}
		e[i] = p
	}

	if a.chance(madeUpLanguages) {
		e = a.inMadeUpLanguage(e)
	}

	draw := a.random.Float64()
	switch {
	case isUpperCase || draw < upperCased:
		return e.mapText(strings.ToUpper)
	case c.canBeRecased && a.chance(recased):
		return recase(e)
	case isLowerCase || draw < upperCased+lowerCased:
		return e.mapText(strings.ToLower)
	case draw < upperCased+lowerCased+titleCased:
		return e.mapText(capitaliseWords)
	}
	return e
}

var letters = regexp.MustCompile(`[\pL\pM]+`)

// swapWords replaces some words by others of the language, written in the same case.
func (a *augmenter) swapWords(text, language string) string {
	return letters.ReplaceAllStringFunc(text, func(word string) string {
		if len(word) < 4 || !a.chance(newWords) {
			return word
		}
		return inCaseOf(word, pick(a.random, a.words[language]))
	})
}

// inMadeUpLanguage swaps some letters for like ones throughout the ordinary words. The
// result stands for the many languages that the model has no text in.
func (a *augmenter) inMadeUpLanguage(e example) example {
	var pairs []string
	for _, letters := range []string{"aeiou", "aeiou", "bdgkpt", "fhsvz", "jlmnr"} {
		from := pick(a.random, strings.Split(letters, ""))
		to := pick(a.random, strings.Split(letters, ""))
		pairs = append(pairs, from, to, to, from)
	}
	swap := strings.NewReplacer(pairs...)
	for i, p := range e {
		if p.labels.has(int(tagger.None)) {
			e[i].text = swap.Replace(p.text)
		}
	}
	return e
}
