package detect

import (
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// maxStreetWords bounds the words of a street's own name.
const maxStreetWords = 4

// address looks for a street line around the house number at word i.
func (p *prose) address(i int) {
	w := p.words[i]
	if w.end-w.start > 6 || p.isAny(w.start-1, "$:") && !p.is(w.start-2, letter) || p.fits(w.end, ":9") || p.fits(w.end, ".9") || p.fits(w.end, ",99") {
		return
	}
	first, last := i, i
	switch {
	case p.says(i-1, "box") && p.says(i-2, "po", "o", "office"):
		if first = i - 2; !p.says(first, "po") {
			first = max(0, first-1)
		}
	case p.says(i-1, "postfach", "postbus"):
		first = i - 1
	default:
		if last = p.streetAfter(i); last == i {
			first = p.streetBefore(i)
		}
		if first == last {
			first, last = p.streetByUnit(i)
		}
	}
	if first == last {
		return
	}
	if first == i && p.word(i-1).shape == numeric && (p.gap(i) == "-" || p.gap(i) == "/") {
		first--
	}
	if p.word(first-1).shape == numeric && p.word(first-2).has(isUnit) && p.inLine(first) {
		first -= 2
	}
	if p.word(last+1).shape == numeric && (p.gap(last+1) == "-" || p.gap(last+1) == "/") {
		last++
	}
	for n := 0; n < 2 && p.word(last+1).has(isUnit) && p.inLine(last+1) && p.inLine(last+2) && p.isUnitNumber(last+2); n++ {
		last += 2
	}
	p.add(p.words[first].start, p.words[last].end, StreetAddress)
}

// inLine reports whether word i goes on with the address that the last one is in.
func (p *prose) inLine(i int) bool {
	switch p.gap(i) {
	case " ", "  ", ", ", ",", ". ", ".", "., ", " #", ". #", "\n", "\n ", ".\n", "+":
		return i < len(p.words)
	}
	return false
}

func (p *prose) isUnitNumber(i int) bool {
	w := p.word(i)
	return w.shape == numeric || w.shape == initial || w.shape == mixed && w.end-w.start <= 4
}

// isProper reports whether word i could be part of a street's name.
func (p *prose) isProper(i int) bool {
	w := p.word(i)
	return w.shape == initial || (w.shape == capitalised || w.shape == capitals) && (!w.has(isFunction) || w.has(isParticle|isName))
}

// streetAfter returns the last word of the street that follows the number at i, or i.
func (p *prose) streetAfter(i int) int {
	if !p.follows(i+1) && p.gap(i+1) != ", " {
		return i
	}
	last := i
	if p.word(i + 1).has(isStreetStart) { // 12 rue de la Paix
		for k := i + 2; k <= i+2+maxStreetWords && p.followsAbbreviation(k); k++ {
			if p.isProper(k) && (k == i+2 || p.follows(k)) {
				last = k
			} else if !p.isLink(k) {
				break
			}
		}
		if p.says(i+1, "via", "route") && p.word(i+1).shape == small {
			return i
		}
		return last
	}
	for k := i + 1; k <= i+1+maxStreetWords && (p.follows(k) || k > i+1 && p.word(k-1).end-p.word(k-1).start <= 2 && p.followsAbbreviation(k) && last < k-1); k++ {
		w := p.words[k]
		switch {
		case k > i+1 && w.has(isStreet) && (w.shape != small && p.word(k-1).shape != small || p.isPlainStreetWord(k)):
			last = k
		case p.isProper(k), w.shape == numeric && p.is(w.end-1, letter), w.shape == small && k <= i+2 && !w.has(isFunction|isCalendar):
		default:
			return p.withCompass(i, last)
		}
	}
	return p.withCompass(i, last)
}

// isPlainStreetWord reports whether word i means a street even without a capital.
func (p *prose) isPlainStreetWord(i int) bool {
	before := p.word(i - 1)
	return p.says(i, "street", "st", "road", "rd", "avenue", "ave", "boulevard", "blvd", "terrace", "crescent") && !p.says(i-1, "mile", "km", "lane") ||
		p.says(i, "lane", "drive", "close", "court") && before.end-before.start > 3 && (before.has(isName) || p.couldBeName(i-1))
}

func (p *prose) withCompass(number, last int) int {
	if last > number && p.follows(last+1) && p.word(last+1).shape != small && p.says(last+1, "nw", "ne", "sw", "se", "north", "south", "east", "west") {
		return last + 1
	}
	return last
}

func (p *prose) isLink(i int) bool {
	return p.word(i).has(isParticle) || p.says(i, "des", "dei", "degli", "delle", "los", "las")
}

// streetBefore returns the first word of the street that the number at i follows, or i.
func (p *prose) streetBefore(i int) int {
	if !p.followsAbbreviation(i) && p.gap(i) != ", " {
		return i
	}
	name := p.word(i - 1)
	if (name.has(isStreetEnd) || p.says(i-1, "u")) && p.follows(i-1) && p.isProper(i-2) && !p.word(i-2).has(isOrdinary) { // Berliner Straße 5
		if p.follows(i-2) && p.isProper(i-3) && !p.word(i-3).has(isOrdinary) {
			return i - 3
		}
		return i - 2
	}
	if p.isStreetCompound(i - 1) {
		return i - 1
	}
	if !p.isProper(i - 1) {
		return i
	}
	for k := i - 2; k >= i-2-maxStreetWords && p.followsAbbreviation(k+1); k-- { // Via del Corso 12
		if w := p.word(k); w.has(isStreetStart) && (w.shape != small || !w.has(isOrdinary)) {
			return k
		} else if !p.isProper(k) && !p.isLink(k) {
			break
		}
	}
	return i
}

// isStreetCompound reports whether word i is a street's name in one, as Hauptstraße is.
func (p *prose) isStreetCompound(i int) bool {
	w := p.word(i)
	if w.shape != capitalised && w.shape != capitals || w.has(isOrdinary|isGiven|isPlace) {
		return false
	}
	folded := fold.String(p.text(i))
	return !strings.HasSuffix(folded, "ring") && !strings.HasSuffix(folded, "ut") && p.lexicon.hasEnding(folded, isStreetEnd)
}

// streetByUnit finds a street in no known form from the flat's number after it,
// on either side of the house number at i; or that number alone.
func (p *prose) streetByUnit(i int) (first, last int) {
	isFlat := func(k int) bool {
		return p.says(k, "apt", "apartment", "suite") && p.inLine(k+1) && p.isUnitNumber(k+1)
	}
	if isFlat(i - 1) {
		return i - 1, i
	}
	for last = i; last < i+maxStreetWords && p.follows(last+1) && !isFlat(last+1) && (p.isProper(last+1) || p.isLink(last+1)); {
		last++
	}
	if !isFlat(last+1) || !p.inLine(last+1) {
		return i, i
	}
	for first = i; last == i && first > i-maxStreetWords && p.followsAbbreviation(first) && p.isProper(first-1); {
		first--
	}
	return first, last
}
