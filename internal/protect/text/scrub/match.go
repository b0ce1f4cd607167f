package scrub

import (
	"slices"
	"sort"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// role says how a hit fares against the others that overlap it.
type role uint8

const (
	value       role = iota // a whole known value
	fragment                // a name part or a short value, which may mean something else
	resemblance             // another form of a known name
	unknownDate             // shown holds the date as written
	bareDate                // digits that spell an unknown date, which are redacted unless they are a known value
)

// isUnknown reports whether a hit of this role is no known value, and so yields to one that holds it.
func (r role) isUnknown() bool { return r == unknownDate || r == bareDate }

// hit is a span of text and what it would become.
type hit struct {
	start, end int
	standIn
	role role
	kind Kind
}

// matcher finds the index's keys in one stream.
type matcher struct {
	*index
	*stream
}

// match is a hit that still knows its units, [first, last].
type match struct {
	hit
	first, last int

	// If the match is a part of a full name: that name's index and initials.
	name     int
	initials string
}

func (m matcher) appendHits(hits []hit) []hit {
	var matches []match
	reach := -1 // the last unit of any match so far that nothing inside could override
	for i := range m.units {
		found, ok := m.matchAt(i, reach, len(m.units), true)
		if ok && found.keep {
			hits = append(hits, found.hit)
			found, ok = m.matchAt(i, reach, len(m.units), false)
		}
		// "Rowe, Ann" may be one name, or the end of one and the start of the next.
		if ok && found.kind == FullName && found.last > i && strings.ContainsAny(m.gap(i+1), ",;\n") {
			hits = append(hits, found.hit)
			found, ok = m.matchAt(i, reach, i+1, false)
		}
		if !ok && i > reach {
			found, ok = m.paddedAt(i)
		}
		if ok {
			matches, reach = append(matches, found), found.last
		}
	}
	for _, found := range m.joinNames(matches) {
		hits = append(hits, found.hit)
	}
	return hits
}

// matchAt returns the longest match that starts at unit i and ends past reach
// and before limit. Kept values count only if kept is set.
func (m matcher) matchAt(i, reach, limit int, kept bool) (match, bool) {
	from := m.units[i].from
	if from == len(m.flat) {
		return match{}, false
	}
	for k := m.longest(m.flat[from:]); k >= 0; k = int(m.keys[k].prefix) {
		size := len(m.spelling(&m.keys[k]))
		rest := m.units[i:min(len(m.units), i+size)]
		last := i + sort.Search(len(rest), func(n int) bool { return rest[n].to >= from+size })
		if last <= reach {
			break
		}
		if last >= limit || last == i+len(rest) || m.units[last].to != from+size {
			continue
		}
		found, ok := match{first: i, last: last}, false
		for _, candidate := range m.keysUpTo(k) {
			e := m.entryOf(&candidate)
			if (kept || !e.keep) && m.accepts(e, i, last) {
				found, ok = m.with(found, ok, e), true
			}
		}
		if ok {
			return found, true
		}
	}
	return match{}, false
}

// with adds one more entry that fits a match.
func (m matcher) with(found match, already bool, e entry) match {
	h := hit{start: m.units[found.first].start, end: m.units[found.last].end, standIn: e.standIn, kind: e.kind}
	if e.rule != anywhere && e.rule != wholeName {
		h.role = fragment
	}
	if m.isInWrongCase(e, m.text[h.start:h.end]) {
		h.standIn = redaction
	}
	h.start, h.end = m.withPunctuation(e, h.start, h.end)
	if already {
		h.standIn, h.role = found.or(h.standIn), min(found.role, h.role)
		h.start, h.end = min(found.start, h.start), max(found.end, h.end)
	}
	if found.hit = h; e.rule == namePart && e.kind == FullName && e.keep == h.keep {
		found.name, found.initials = e.known, e.detail
	}
	return found
}

// isInWrongCase reports whether a match differs from a value whose case matters.
func (m matcher) isInWrongCase(e entry, written string) bool {
	if e.known == nobody {
		return false
	}
	known := &m.known[e.known]
	return known.CaseMatters && written != known.Value
}

// withPunctuation widens a match over the signs that belong to the value.
func (m matcher) withPunctuation(e entry, start, end int) (int, int) {
	switch e.kind {
	case Secret:
		if i := strings.IndexFunc(e.detail, fold.IsWordRune); i > 0 && strings.HasSuffix(m.text[:start], e.detail[:i]) {
			start -= i
		}
		tail := e.detail[len(strings.TrimRightFunc(e.detail, func(r rune) bool { return !fold.IsWordRune(r) })):]
		if strings.HasPrefix(m.text[end:], tail) {
			end += len(tail)
		}
	case Phone:
		if at(m.text, start-1) == '+' && !isLetter(at(m.text, start-2)) {
			start--
		}
		if inner := m.text[start:end]; at(m.text, start-1) == '(' && strings.Count(inner, ")") > strings.Count(inner, "(") {
			start--
		}
	default:
	}
	return start, end
}

func (m matcher) accepts(e entry, first, last int) bool {
	// However it is spaced, a name does not borrow its last letter from the next word.
	if (e.kind <= LastName || e.kind == Street) && m.isInitial(last) && m.wordsIn(first, last) == e.words+1 && !allDigits(m.word(last-1)) {
		return false
	}
	if e.rule == anywhere {
		return true
	}
	before, after := m.jointAt(first), m.jointAt(last+1)
	if e.rule == namePart {
		return before != caseEdge && after != caseEdge && m.acceptsPart(e, first, last)
	}
	if before != apart || after != apart {
		return false
	}
	words := m.wordsIn(first, last)
	switch e.rule {
	case wholeName:
		// Joined up, a short name can be another word or name: Al So, Li Na.
		return e.kind > LastName || e.words == 1 || first < last
	case addressed:
		return m.isAddressed(last)
	case sameCase:
		written := m.text[m.units[first].start:m.units[last].end]
		return words <= e.words && (strings.Contains(e.detail, written) || written == strings.ToUpper(e.detail))
	case ownNumber:
		return words <= e.words && !m.inLongerNumber(first, last)
	case labelled:
		return words <= e.words && !m.inLongerNumber(first, last) && m.isLabelled(first, e.detail)
	default:
		return words <= e.words
	}
}

func (m matcher) wordsIn(first, last int) int {
	words := 1
	for _, u := range m.units[first+1 : last+1] {
		if u.joint == apart {
			words++
		}
	}
	return words
}

// inLongerNumber recognises the 2024 of 2024-03-14 and the 7 of 7.50.
func (m matcher) inLongerNumber(first, last int) bool {
	start, end := m.units[first].start, m.units[last].end
	joins := func(sign, beyond, further int) bool {
		c := at(m.text, sign)
		// In 1042,1043 the comma parts a list; in 1,042 and 1042,50 it does not.
		isList := c == ',' && end-start > 3 && isDigit(at(m.text, further))
		return strings.IndexByte(".,:/-", c) >= 0 && isDigit(at(m.text, beyond)) && !isList
	}
	return joins(start-1, start-2, start-5) || joins(end, end+1, end+4)
}

// isLabelled reports whether the number at unit i is introduced as an id of the
// given type: by that type's name, or by a mark that names no other type.
func (m matcher) isLabelled(i int, label string) bool {
	gap := strings.Trim(m.gap(i), ` "':=`)
	if !strings.HasSuffix(gap, "#") && gap != "" && gap != "." && gap != "/" && gap != "-" && gap != "_" && gap != "°" {
		return false
	}
	word := keyOf(m.word(i - 1))
	marked := strings.HasSuffix(gap, "#") && !strings.HasSuffix(gap, "&#")
	if word == "id" && gap != "." || word == "nr" || word == "no" && (gap != "" || m.word(i-1) != "no") || word == "number" && gap == "" {
		marked, word = word != "number", keyOf(m.word(i-2))
	} else if gap == "." {
		return false
	}
	if label != "" && (word == label || word == label+"s" || word == label+"id") {
		return true
	}
	return marked && !m.labelsAnother(i, word)
}

// labelsAnother reports whether the number at unit i is also the id of the type that word names.
func (m matcher) labelsAnother(i int, word string) bool {
	entries := m.entriesOf(string(m.flat[m.units[i].from:m.units[i].to]))
	return word != "" && slices.ContainsFunc(entries, func(e entry) bool { return e.rule == labelled && e.detail == word })
}
