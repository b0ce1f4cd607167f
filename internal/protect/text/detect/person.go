package detect

import (
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// maxNameWords bounds one name, with its initials and particles.
const maxNameWords = 7

// people finds names, then the other mentions of their words.
func (p *prose) people() {
	var (
		found map[string]bool
		sizes uint64 // the lengths of the words in found
	)
	for i := 0; i < len(p.words); i++ {
		if w := &p.words[i]; w.shape == small && w.traits&isName == 0 && (w.traits&isOrdinary != 0 || i == 0 || p.words[i-1].traits&(isTitle|isFunction) == 0) {
			continue // most words end here
		}
		end := p.name(i)
		if end == i {
			continue
		}
		p.add(p.words[i].start, p.words[end-1].end, Person)
		for ; i < end; i++ {
			if w := p.words[i]; w.shape != initial && !w.has(isOrdinary|isParticle|isGiven) {
				if found == nil {
					found = map[string]bool{}
				}
				found[fold.String(p.text(i))] = true
				sizes |= 1 << min(w.end-w.start, 63)
			}
		}
		i--
	}
	if found == nil {
		return
	}
	for i, w := range p.words {
		if w.shape < initial && w.traits&^isSurname == 0 && sizes>>min(w.end-w.start, 63)&1 != 0 && lookUp(found, p.text(i)) {
			p.add(w.start, w.end, Person)
		}
	}
}

// name returns the word after the name that starts at word i, or i.
func (p *prose) name(i int) int {
	w := p.words[i]
	switch {
	case w.shape >= numeric, w.has(isOrdinary) && !w.has(isName) && !p.word(i-1).has(isTitle) && w.shape != initial:
		return i
	case w.shape == small:
		return p.smallName(i)
	case w.has(isTitle), p.inCode(i):
		return i
	}
	before := p.evidenceBefore(i)
	if w.has(isFunction) && !w.has(isName) && w.shape != initial && before < decisive {
		return i
	}
	end := p.nameEnd(i, before)
	if end == i || before == decisive || p.isPerson(i, end, max(before, p.evidenceAfter(end))) {
		return end
	}
	return i
}

// inCode reports whether word i is part of a path, a host name or a longer code.
func (p *prose) inCode(i int) bool {
	w := p.words[i]
	return !w.has(isGiven) && (p.isAny(w.start-1, `/\_#<`) || p.isAny(w.end, "_=") || p.fits(w.end, "-9"))
}

// nameEnd returns the word after the longest run from i that could be one name.
func (p *prose) nameEnd(i int, before evidence) int {
	end := i
	for k := i; k < i+maxNameWords; k++ {
		w, last := p.word(k), p.word(k-1)
		afterInitial := last.shape == initial && p.followsAbbreviation(k) && (w.shape == initial || !w.has(isFunction))
		if k > i && !p.follows(k) && !afterInitial {
			break
		}
		switch {
		case w.shape == initial:
			// A last initial needs its full stop, and I and A are words.
			if end > i && (p.at(w.end) == '.' || !w.has(isFunction) && !p.follows(k+1) && !p.isAny(w.end, "-'/&")) {
				end = k + 1
			}
		case k > i && w.has(isParticle) && (w.shape == small || w.has(isOrdinary)) && p.follows(k+1) &&
			(p.word(k+1).has(isParticle) || p.word(k+1).shape == capitalised && !p.word(k+1).has(isOrdinary)):
			// A particle counts once a word of the name follows it.
		case w.shape != capitalised && w.shape != capitals, k > i && w.has(isSuffix|isTitle):
			return end
		case k > i && w.shape == capitals && last.shape == capitalised && w.end-w.start <= 3:
			return end
		case k == i || !w.has(isOrdinary) || p.canBeSurname(i, k, before):
			end = k + 1
		default:
			return end
		}
	}
	return end
}

// canBeSurname decides for an ordinary word at k in a name that starts at i.
func (p *prose) canBeSurname(i, k int, before evidence) bool {
	w, last := p.words[k], p.words[k-1]
	switch {
	case w.has(isName):
		return !w.has(isCalendar) || p.word(k+1).shape != numeric
	case w.has(isFunction | isCalendar | isThing | isIntroducer | isLabel):
		return false
	case last.shape == initial:
		return k-1 > i || before >= good
	}
	return k == i+1 && w.shape == capitalised && (last.has(isGiven) && !last.has(isOrdinary) || before == decisive)
}

// isPerson judges the run of words [i, end).
func (p *prose) isPerson(i, end int, context evidence) bool {
	var names, ambiguous, unknown, places, initials int
	for _, w := range p.words[i:end] {
		switch {
		case w.shape == initial:
			initials++
		case w.shape == small:
		case w.has(isName) && w.has(isOrdinary|isPlace):
			ambiguous++
		case w.has(isName):
			names++
		case w.has(isPlace):
			places++
		case !w.has(isOrdinary) && (w.shape == capitalised || w.end-w.start > 4):
			unknown++
		}
	}
	first, last, next := p.words[i], p.word(i-1), p.word(end)
	clearGiven := first.has(isGiven) && !first.has(isOrdinary|isPlace)
	switch {
	case p.follows(i) && last.has(isPlaceStart) && last.shape == capitalised && end-i == 1:
		return false
	case p.follows(end) && next.has(isThing) && next.shape != small && (!clearGiven || end-i == 1):
		return false
	case first.shape == initial:
		return p.at(first.end) == '.' && p.at(first.start-1) != '.' && (names > 0 || unknown > 0 && p.words[end-1].shape != capitals || context >= good && ambiguous > 0)
	case end-i == 1:
		return p.isLoneName(i, context, unknown > 0)
	case clearGiven:
		return true
	case first.has(isOrdinary):
		// "Mark Rowe", but not "Will Kubernetes" or "May Report".
		return first.has(isGiven) && (names > 0 || ambiguous > 1 || unknown > 0 && (!first.has(isFunction) || !p.startsSentence(i) || context > none)) ||
			initials > 0 && end-i > 2 || context >= good
	case p.follows(i) && last.has(isArticle) && context < good:
		return false
	case first.shape == capitals && names == 0:
		return context >= good && unknown > 0
	}
	return names > 0 && !first.has(isPlace) || unknown+ambiguous+initials >= 2 && unknown > 0 || context >= good && unknown+ambiguous > 0 && places == 0
}

func (p *prose) isLoneName(i int, context evidence, unknown bool) bool {
	w, last := p.words[i], p.word(i-1)
	switch {
	case w.has(isCalendar | isFunction | isPlace):
		return w.has(isName) && context >= good && !p.says(i-1, "by", "in", "from", "to") && p.word(i+1).shape != numeric && last.shape != numeric &&
			(!p.startsSentence(i) || p.evidenceAfter(i+1) >= good || p.gap(i+1) == "")
	case w.has(isOrdinary):
		return w.has(isName) && w.shape == capitalised && (context >= good || context == weak && !p.startsSentence(i))
	case p.follows(i) && last.has(isArticle) && !w.has(isGiven):
		return false
	case w.has(isGiven):
		return w.shape == capitalised || w.end-w.start > 3 || context >= good
	case w.has(isSurname):
		return !p.says(i-1, "in", "at", "near") && (w.shape == capitalised || context > none)
	}
	return unknown && context >= good
}

// smallName reads a name without capitals, which only a list or its context can tell from a word.
func (p *prose) smallName(i int) int {
	w := p.words[i]
	if w.has(isPlace|isFunction|isCalendar) || !w.has(isName) && !p.word(i-1).has(isTitle) && !p.word(i-2).has(isLabel|isIntroducer) {
		return i
	}
	switch {
	case w.has(isGiven) && !w.has(isOrdinary) && (w.end-w.start > 3 || p.word(i+1).has(isSurname) || p.evidenceBefore(i) >= good):
	case w.has(isGiven) && p.word(i+1).has(isSurname) && !p.word(i+1).has(isOrdinary) && p.follows(i+1):
	case w.has(isSurname) && !w.has(isOrdinary) && p.evidenceBefore(i) >= good:
	case p.word(i-1).has(isTitle) && p.evidenceBefore(i) == decisive && p.couldBeName(i):
	case p.word(i-1).has(isFunction) && p.saysNameIs(i) && p.says(i-3, "my", "his", "her", "last", "first", "full", "maiden") && p.couldBeName(i):
	default:
		return i
	}
	end := i + 1
	if next := p.word(end); next.shape == small && next.end-next.start == 1 && p.follows(end) && p.followsAbbreviation(end+1) && p.couldBeName(end+1) {
		return end + 2
	}
	if (p.follows(end) || p.gap(end) == "." || p.gap(end) == "_") && p.couldBeName(end) {
		end++
	}
	return end
}

func (p *prose) couldBeName(i int) bool {
	w := p.word(i)
	return w.shape == small && w.end-w.start > 2 && !w.has(isFunction) &&
		(w.has(isName) || !w.has(isOrdinary) && p.guess(p.text(i))&isWord == 0)
}
