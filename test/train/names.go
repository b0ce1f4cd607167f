package main

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

func latinNames(lists []nameList) []nameList {
	var kept []nameList
	for _, list := range lists {
		latin := nameList{people: list.people}
		for _, name := range list.names {
			first, _ := utf8.DecodeRuneInString(name)
			if unicode.Is(unicode.Latin, first) && len(name) > 1 {
				latin.names = append(latin.names, name)
			}
		}
		if len(latin.names) > 0 {
			kept = append(kept, latin)
		}
	}
	return kept
}

// particles join the parts of a name, and stay when the parts are swapped.
var particles = regexp.MustCompile(`^(?i:van|von|der|den|de|del|della|di|da|das|do|dos|du|la|le|ten|ter|al|el|bin|y|e)$`)

// swapName replaces each word of a name. The last of several is a surname, and a lone one is either.
func (a *augmenter) swapName(name string) string {
	words := len(letters.FindAllString(name, -1))
	position := 0
	return letters.ReplaceAllStringFunc(name, func(word string) string {
		position++
		if utf8.RuneCountInString(word) == 1 || particles.MatchString(word) {
			return word
		}
		isGiven := position == 1 && (words > 1 || a.chance(0.5))
		if isGiven {
			return inCaseOf(word, a.name(a.given))
		}
		return inCaseOf(word, a.name(a.surnames))
	})
}

// name returns a new name. The lists have many that are far more common as words, and most of those are passed over.
func (a *augmenter) name(lists []nameList) string {
	for {
		name := a.anyName(lists)
		t := a.vocabulary[spellingOf(name)]
		if t == nil || !t.isMostlyAWord() || a.chance(wordsAsNames) {
			return name
		}
	}
}

// anyName returns a name from the lists, or one that is in none of them, spliced from two.
func (a *augmenter) anyName(lists []nameList) string {
	// The first list is from the United States, and has names from everywhere.
	list := lists[0]
	if a.chance(0.6) {
		list = pick(a.random, lists)
	}
	if a.chance(splicedNames) {
		head := []rune(pick(a.random, list.names))
		tail := []rune(pick(a.random, list.names))
		return string(head[:(len(head)+1)/2]) + string(tail[len(tail)/2:])
	}
	if list.people == 0 {
		return pickRanked(a.random, list.names)
	}
	return pick(a.random, list.names)
}

// namedThings are what medicine and science name after a person.
var namedThings = strings.Fields(`disease syndrome disorder palsy lymphoma sarcoma tumour tumor cyst ulcer fracture contracture
	thyroiditis encephalopathy anaemia neuroma oesophagus esophagus phenomenon sign reflex test score scale criteria classification
	manoeuvre maneuver procedure catheter stain theorem equation algorithm distribution coefficient`)

// eponym makes up the name of a thing that is named after a person, which identifies nobody.
func (a *augmenter) eponym() string {
	name := a.surname()
	switch a.random.IntN(3) {
	case 0:
		name += "'s"
	case 1:
		name += "-" + a.surname()
	}
	return name + " " + pick(a.random, namedThings)
}

func (a *augmenter) surname() string { return inCaseOf("Name", a.name(a.surnames)) }
