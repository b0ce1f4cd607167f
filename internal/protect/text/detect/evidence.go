package detect

import "strings"

// evidence is how strongly the words around a place say that a name stands there.
type evidence uint8

const (
	none     evidence = iota
	weak              // enough for a word that is a name as well as a word
	good              // enough for any word that is not ordinary
	decisive          // enough for any capitalised word
)

// evidenceBefore weighs titles, greetings, labels and verbs that lead to word i.
func (p *prose) evidenceBefore(i int) evidence {
	last, gap := p.word(i-1), p.gap(i)
	if i == 0 || len(gap) > 8 {
		return none
	}
	if last.has(isTitle) && (p.follows(i) || p.followsAbbreviation(i) && last.end-last.start <= 4) {
		return p.evidenceOfTitle(i - 1)
	}
	var introduced bool
	switch mark := strings.Trim(gap, " \t\r\n\"'"); mark {
	case "":
		introduced = p.leadsToName(i - 1)
	case ",":
		signOff := strings.Contains(gap, "\n") && p.says(i-1, "best", "yours", "love", "you", "warmly")
		introduced = last.has(isIntroducer) || signOff || p.endsName(i-1)
	case ":", "=":
		introduced = last.has(isLabel|isIntroducer) || p.saysNameIs(i)
	case "&":
		introduced = p.endsName(i - 1)
	}
	switch {
	case introduced:
		return good
	case p.follows(i) && p.says(i-1, "to", "with", "by", "from", "for", "and", "is"):
		return weak
	}
	return none
}

// evidenceOfTitle doubts the titles that are nouns, verbs and units as well.
func (p *prose) evidenceOfTitle(i int) evidence {
	title, next := p.word(i), p.word(i+1)
	if title.end-title.start > 4 || title.shape == capitals || p.says(i, "sir", "lady", "lord") && next.shape == small ||
		title.shape == small && p.says(i, "ms", "miss", "rev", "col") ||
		next.has(isFunction) && !next.has(isName) && next.shape != initial && !p.follows(i+1) {
		return good
	}
	return decisive
}

// leadsToName reports whether the phrase that ends with word i usually has a person next.
func (p *prose) leadsToName(i int) bool {
	before := p.word(i - 1)
	switch {
	case p.word(i).has(isIntroducer), p.saysNameIs(i + 1):
		return true
	case p.says(i, "to", "with"):
		return before.has(isTalk)
	case p.says(i, "by"):
		return strings.HasSuffix(p.text(i-1), "ed") || p.says(i-1, "written", "sent", "made", "seen", "paid")
	case p.says(i, "am", "m"):
		return p.says(i-1, "i")
	case p.says(i, "me", "him", "her"):
		return before.has(isIntroducer)
	}
	return p.says(i, "and", "or") && p.endsName(i-1)
}

// saysNameIs reports whether "name is", or the like, stands before word i.
func (p *prose) saysNameIs(i int) bool {
	return p.says(i-1, "is", "was", "s", "ist") && p.says(i-2, "name", "surname") || p.says(i-1, "named", "appelle", "llamo", "chiamo")
}

// endsName reports whether the last name found ends with word i.
func (p *prose) endsName(i int) bool {
	if len(p.spans) == 0 || i < 0 {
		return false
	}
	last := p.spans[len(p.spans)-1]
	return last.Type == Person && last.End == p.word(i).end
}

// evidenceAfter weighs what follows a name, from word i on.
func (p *prose) evidenceAfter(i int) evidence {
	next := p.word(i)
	var personal bool
	switch p.gap(i) {
	case " ":
		personal = next.shape == small && next.has(isVerb) || next.has(isSuffix) && next.shape == capitalised ||
			p.says(i, "was") && p.says(i+1, "born") || p.says(i, "and") && (p.says(i+1, "i", "his", "her") || p.isClearName(i+1))
	case ", ":
		addressed := p.says(i, "please") || p.says(i, "can", "could", "would", "will", "do", "are", "thank") && p.says(i+1, "you", "i", "we")
		personal = addressed || p.says(i, "who", "whose", "aged") || p.isClearName(i)
	case "'":
		if p.says(i, "s") && (!p.word(i+1).has(isIntroducer) || p.word(i+1).has(isVerb)) {
			return weak
		}
		personal = p.says(i, "s")
	}
	if personal {
		return good
	}
	return none
}

func (p *prose) isClearName(i int) bool {
	w := p.word(i)
	return w.shape == capitalised && w.has(isName) && !w.has(isOrdinary|isPlace)
}
