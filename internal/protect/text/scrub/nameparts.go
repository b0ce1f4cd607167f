package scrub

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// acceptsPart decides whether units [first, last] are a name's part or only look like one.
func (m matcher) acceptsPart(e entry, first, last int) bool {
	text := string(m.flat[m.units[first].from:m.units[last].to])
	if r, size := utf8.DecodeRuneInString(m.word(first)); fold.IsUnspaced(r) {
		// One character is in too many words to be taken for a name inside a sentence.
		isOneCharacter := last == first && len(m.word(first)) == size
		standsAlone := (first == 0 || m.gap(first) != "") && (last+1 == len(m.units) || m.gap(last+1) != "")
		return !isOneCharacter || standsAlone || m.isAddressed(last)
	}
	words := m.wordsIn(first, last)
	if words > max(e.words, 1) && len(text) < 8 {
		return false
	}
	word := detect.LookUp(text)
	doubtful := word.Ordinary() || len(text) <= 2
	if m.jointAt(first) == digitEdge || m.jointAt(last+1) == digitEdge {
		return !doubtful && (len(text) > 3 || m.jointAt(first) == apart && m.jointAt(last+2) == apart) // ann84, but not a hash
	}
	return !doubtful || words > 1 || m.usedAsName(word, first, last)
}

// usedAsName judges a part that is also an ordinary word, by its case and its neighbours.
func (m matcher) usedAsName(word detect.Word, first, last int) bool {
	written, gapBefore, gapAfter := m.word(first), m.gap(first), m.gap(last+1)
	previous, next := m.word(first-1), m.word(last+1)
	before, after := detect.LookUp(previous), detect.LookUp(next)
	switch {
	case gapAfter == "'" && strings.EqualFold(next, "t"): // don't
		return false
	case before.Title() && len(previous) <= 4 && (gapBefore == " " || gapBefore == ". ") && (!word.Function() || !isSmall(written)):
		return true
	case word.Calendar() && (gapAfter == " " && allDigits(next) || gapBefore == " " && (allDigits(previous) || isOneOf(previous, "in", "of", "since", "until", "last", "next"))):
		return false
	case word.Function() && isSmall(written):
		return false
	case isSmall(written):
		inUserName := strings.HasSuffix(gapBefore, "@") || gapAfter == "@" ||
			(gapBefore == "." || gapBefore == "_") && previous != "" && !before.Ordinary() && !allDigits(previous) ||
			(gapAfter == "." || gapAfter == "_") && len(next) > 3 && !after.Ordinary() && !allDigits(next)
		spokenTo := gapBefore == " " && (isOneOf(previous, "hi", "hello", "dear", "thanks") || isOneOf(previous, "to", "with") && detect.LookUp(m.word(first-2)).Talk())
		return inUserName || spokenTo || gapAfter == " " && after.PersonVerb() && !before.Function()
	}
	// A capital says nothing at the start of a sentence or among other capitals.
	shouted := written == strings.ToUpper(written) && next != "" && next == strings.ToUpper(next)
	startsSentence := first == 0 || strings.ContainsAny(gapBefore, ".!?:\n\"")
	capitalMarksAName := !shouted && !startsSentence
	endsPhrase := gapAfter != " " || next == ""
	if capitalMarksAName || endsPhrase {
		return true
	}
	if !after.Ordinary() || after.PersonVerb() || isOneOf(next, "is", "was", "has", "had", "and", "from", "will", "can", "does", "did") {
		return true
	}
	if word.Function() {
		return hasVerbEnding(next) && !after.Function()
	}
	return hasVerbEnding(next) && !after.Function() || after.Function() && !isOneOf(next, "the", "a", "an", "as", "it", "this", "that", "them", "all", "your", "my") ||
		!isSmall(next) && !shouted || shouted && before.Function()
}

func hasVerbEnding(word string) bool {
	word = strings.ToLower(word)
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss")
}

func isSmall(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsLower(r)
}

func isOneOf(word string, words ...string) bool {
	for _, w := range words {
		if strings.EqualFold(word, w) {
			return true
		}
	}
	return false
}

// maxInitials is how many initials may stand in or beside one name.
const maxInitials = 2

// joinNames makes one match of the parts and initials of one mention of a name.
func (m matcher) joinNames(matches []match) []match {
	out := matches[:0]
	for _, found := range matches {
		if n := len(out); n > 0 && found.initials != "" && out[n-1].initials != "" {
			if joined, ok := m.join(out[n-1], found); ok {
				out[n-1] = joined
				continue
			}
		}
		out = append(out, found)
	}
	for i, found := range out {
		if found.initials != "" && found.role == fragment && found.known != nobody {
			out[i] = m.withInitials(found)
		}
	}
	return out
}

// join reads "Corwin T. Ashgrove" and "Corwin Thaddeus" as one name.
func (m matcher) join(a, b match) (match, bool) {
	if b.first <= a.last || b.first-a.last > maxInitials+1 || b.last-a.first >= 2*maxNameWords {
		return match{}, false
	}
	for i := a.last + 1; i <= b.first; i++ {
		gap := m.gap(i)
		if i < b.first && !m.isInitial(i) || gap != " " && gap != "+" && (i == a.last+1 || gap != ". " && gap != ".") {
			return match{}, false
		}
	}
	text := string(m.flat[m.units[a.first].from:m.units[a.last].to]) + string(m.flat[m.units[b.first].from:m.units[b.last].to])
	s, ok := m.fullName(text)
	if !ok && a.known != nobody && b.known != nobody && a.name == b.name {
		s, ok = m.whole(a.name), true
	}
	a.standIn, a.last, a.end, a.role = s, b.last, b.end, value
	return a, ok
}

func (m matcher) isInitial(i int) bool {
	word := m.word(i)
	r, size := utf8.DecodeRuneInString(word)
	return size == len(word) && unicode.IsLetter(r) && m.jointAt(i) == apart && m.jointAt(i+1) == apart
}

// withInitials reads "C. Ashgrove" and "Corwin A." as the whole name, if the
// initials are that name's.
func (m matcher) withInitials(found match) match {
	own := func(i int) bool {
		return m.isInitial(i) && strings.Contains(found.initials, fold.String(m.word(i)))
	}
	first, last := found.first, found.last
	for n := 0; n < maxInitials && own(first-1) && !strings.HasSuffix(m.gap(first-1), "'"); n++ {
		gap, word := m.gap(first), m.word(first-1)
		if gap != "." && (isSmall(word) || gap != ". " && (gap != " " || isOneOf(word, "a", "i"))) {
			break
		}
		first--
	}
	if gap := m.gap(last + 1); (gap == " " || gap == ", ") && own(last+1) && !isSmall(m.word(last+1)) && strings.HasPrefix(m.gap(last+2), ".") {
		last++
	}
	if first < found.first || last > found.last {
		found.start, found.end, found.standIn = m.units[first].start, m.units[last].end, m.whole(found.name)
	}
	return found
}
