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
	isName trait = 1 << iota
	isWord
	isFunction
	isCalendar
	isTitle
	isTalk
	isVerb
	isParticle
	isSuffix

	isOrdinary = isWord | isFunction | isCalendar | isTitle | isTalk | isVerb
)

var (
	//go:embed words/names.txt
	nameList string
	//go:embed words/context.txt
	contextList string
	//go:embed words/ordinary.txt
	ordinaryList string
)

// lexicon maps folded words to their traits. It serves the search for known values and labels,
// which has to tell a name from an ordinary word. The tagger does not use it.
type lexicon map[string]trait

var sharedLexicon = sync.OnceValue(func() lexicon {
	traits := map[string]trait{
		"given": isName, "surname": isName, "word": isWord, "function": isFunction, "calendar": isCalendar,
		"title": isTitle, "talk": isTalk, "verb": isVerb, "particle": isParticle, "suffix": isSuffix,
	}
	l := lexicon{}
	for _, list := range []string{nameList, contextList, ordinaryList} {
		for section, word := range sections(list) {
			l[fold.String(word)] |= traits[section]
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

// isDerived reports whether a folded word is made from an ordinary one by an ending or a prefix.
func (l lexicon) isDerived(word string) bool {
	if word == "" || len(word) > maxWord {
		return false
	}
	ordinary := func(stem string) bool {
		return len(stem) >= 3 && l[stem]&(isOrdinary&^isCalendar) != 0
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

// Word is what the built-in lists know of one word.
type Word struct{ traits trait }

// LookUp returns what is known of a word, in any case and with or without accents.
func LookUp(word string) Word {
	l := sharedLexicon()
	t := lookUp(l, word)
	if t&(isOrdinary|isName) == 0 && l.isDerived(fold.String(word)) {
		t |= isWord
	}
	return Word{t}
}

// Ordinary reports whether the word is in everyday use as something other than a name.
func (w Word) Ordinary() bool { return w.traits&isOrdinary != 0 }

// Function reports whether it is a pronoun, preposition, auxiliary or the like.
func (w Word) Function() bool { return w.traits&isFunction != 0 }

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
