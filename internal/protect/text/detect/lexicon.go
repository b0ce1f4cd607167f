package detect

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// trait is a set of the lists that a word is in.
type trait uint32

const (
	isGiven trait = 1 << iota
	isSurname
	isNameEnding
	isWord
	isFunction
	isArticle
	isCalendar
	isTitle
	isIntroducer
	isLabel
	isTalk
	isVerb
	isParticle
	isSuffix
	isThing
	isPlaceStart
	isPlace
	isStreet
	isStreetStart
	isStreetEnd
	isUnit

	isName     = isGiven | isSurname
	isOrdinary = isWord | isFunction | isArticle | isCalendar | isTitle | isIntroducer | isLabel | isTalk | isVerb |
		isThing | isPlaceStart | isStreet | isUnit
)

var (
	//go:embed words/names.txt
	nameList string
	//go:embed words/context.txt
	contextList string
	//go:embed words/ordinary.txt
	ordinaryList string
)

// lexicon maps folded words to their traits.
type lexicon struct {
	words map[string]trait

	// Every word of a text is looked up, so words of up to sixteen bytes are also in
	// an open-addressed table, where two integers stand for the string.
	slots [1 << slotBits]slot
}

const slotBits = 15

type slot struct {
	word   packed
	traits trait
}

// packed is the bytes of a short word, the last in the lowest place.
type packed struct{ high, low uint64 }

const maxPacked = 16

func (w packed) with(c byte) packed { return packed{w.high<<8 | w.low>>56, w.low<<8 | uint64(c)} }

// slot returns the word's slot, or the empty one where it would be.
func (l *lexicon) slot(w packed) *slot {
	const golden = 0x9E3779B97F4A7C15
	for i := (w.low ^ w.high) * golden >> (64 - slotBits); ; i++ {
		if s := &l.slots[i%(1<<slotBits)]; s.word == w || s.traits == 0 {
			return s
		}
	}
}

var sharedLexicon = sync.OnceValue(func() *lexicon {
	traits := map[string]trait{
		"given": isGiven, "surname": isSurname, "ending": isNameEnding, "word": isWord, "function": isFunction,
		"article": isArticle, "calendar": isCalendar, "title": isTitle, "introducer": isIntroducer, "label": isLabel,
		"talk": isTalk, "verb": isVerb, "particle": isParticle, "suffix": isSuffix, "thing": isThing,
		"placestart": isPlaceStart, "place": isPlace, "street": isStreet, "streetstart": isStreetStart,
		"streetend": isStreetEnd, "unit": isUnit,
	}
	l := &lexicon{words: map[string]trait{}}
	for _, list := range []string{nameList, contextList, ordinaryList} {
		for section, word := range sections(list) {
			l.words[fold.String(word)] |= traits[section]
		}
	}
	for word, t := range l.words {
		var w packed
		for i := range len(word) {
			w = w.with(word[i])
		}
		if len(word) <= maxPacked {
			*l.slot(w) = slot{w, t}
		}
	}
	return l
})

// inflections pairs an ending with what may stand in its place in the stem.
var inflections = [...]struct{ ending, stem string }{
	{"s", ""}, {"es", ""}, {"ies", "y"}, {"ed", ""}, {"ed", "e"}, {"ied", "y"}, {"ing", ""}, {"ing", "e"}, {"ly", ""},
	{"ily", "y"}, {"ly", "le"}, {"er", ""}, {"er", "e"}, {"est", ""}, {"ment", ""}, {"ness", ""}, {"ion", ""}, {"ion", "e"},
	{"ation", ""}, {"ation", "e"}, {"al", ""}, {"ful", ""}, {"less", ""}, {"able", ""}, {"able", "e"}, {"ive", ""},
	{"ity", ""}, {"ance", ""}, {"ship", ""},
}

// isDerived reports whether a folded word is made from an ordinary one by up to
// depth endings and prefixes.
func (l *lexicon) isDerived(word string, depth int) bool {
	if depth == 0 || word == "" || len(word) > maxWord {
		return false
	}
	ordinary := func(stem string) bool {
		return len(stem) >= 3 && (l.words[stem]&(isOrdinary&^isCalendar) != 0 || l.isDerived(stem, depth-1))
	}
	for _, in := range &inflections {
		if word[len(word)-1] != in.ending[len(in.ending)-1] {
			continue
		}
		stem, ok := strings.CutSuffix(word, in.ending)
		if !ok || len(stem) < 2 {
			continue
		}
		doubled := in.stem == "" && len(in.ending) > 1 && stem[len(stem)-1] == stem[len(stem)-2]
		if ordinary(stem+in.stem) || doubled && ordinary(stem[:len(stem)-1]) {
			return true
		}
	}
	for _, prefix := range [...]string{"un", "re", "pre", "non", "dis", "mis", "over", "under", "sub", "in", "auto"} {
		if stem, ok := strings.CutPrefix(word, prefix); ok && len(stem) >= 4 && ordinary(stem) {
			return true
		}
	}
	return false
}

// hasEnding reports whether a folded word is a stem and an ending with the trait.
func (l *lexicon) hasEnding(word string, t trait) bool {
	for size := 2; size <= 8 && size+3 <= len(word); size++ {
		if l.words[word[len(word)-size:]]&t != 0 {
			return true
		}
	}
	return false
}

// Word is what the built-in lists know of one word.
type Word struct{ traits trait }

// LookUp returns what is known of a word, in any case and with or without accents.
func LookUp(word string) Word {
	l := sharedLexicon()
	t := lookUp(l.words, word)
	if t&(isOrdinary|isName) == 0 && l.isDerived(fold.String(word), 1) {
		t |= isWord
	}
	return Word{t}
}

// Ordinary reports whether the word is in everyday use as something other than a name.
func (w Word) Ordinary() bool { return w.traits&isOrdinary != 0 }

// Function reports whether it is a pronoun, preposition, auxiliary or the like.
func (w Word) Function() bool { return w.traits&(isFunction|isArticle) != 0 }

// Calendar reports whether it names a month or a day.
func (w Word) Calendar() bool { return w.traits&isCalendar != 0 }

// Name reports whether it is a common given name or surname.
func (w Word) Name() bool { return w.traits&isName != 0 }

// Title reports whether it is a form of address, such as Mrs.
func (w Word) Title() bool { return w.traits&isTitle != 0 }

// Suffix reports whether it follows a name, as Jr does.
func (w Word) Suffix() bool { return w.traits&isSuffix != 0 }

// Particle reports whether it joins the parts of a name, as van does.
func (w Word) Particle() bool { return w.traits&isParticle != 0 }

// PersonVerb reports whether its subject is usually a person, as that of "said" is.
func (w Word) PersonVerb() bool { return w.traits&isVerb != 0 }

// Talk reports whether it leads to a person through "to" or "with", as "spoke" does.
func (w Word) Talk() bool { return w.traits&isTalk != 0 }
