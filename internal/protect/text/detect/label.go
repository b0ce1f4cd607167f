package detect

import (
	"strings"
	"unicode/utf8"
)

// labels finds the values that a label introduces, as in "Passport no. X1234567" and "пароль: sliva44".
// It reads a bounded stretch after each label, or else goes on from the end of what it read.
func (s *scan) labels() {
	trie := sharedLabels()
	t := s.source
	for i := 0; i < len(t); {
		if t[i] < utf8.RuneSelf && classes[t[i]]&letter == 0 {
			i++
			continue
		}
		end := t.partEnd(i)
		found := trie.longestAt(t, i)
		if found.shape == noLabel && end > i {
			found = trie.endingKey(t, i, end)
		}
		if found.shape != noLabel {
			s.labelled(found)
		}
		if end == i {
			_, size := t.letterAt(i)
			end += size
		}
		// What was read as a value may end in the next label, as in "secret":[{"password":"x"}].
		i = max(end, s.valueEnd-maxWord)
	}
}

// endingKey returns the label that ends the word at [start, end), if the word is a key such as PGPASSWORD.
func (trie labelTrie) endingKey(t source, start, end int) label {
	const maxBlanks = 8
	mayGoOn := t.isAny(end, "_-") // as in myapi_key
	if !mayGoOn && !t.is(t.skipUpTo(end, blank, maxBlanks), keyCloser) {
		return label{}
	}
	for i := max(start+1, end-maxWord); i < end; i++ {
		if found := trie.longestAt(t, i); found.mayEndKey {
			return found
		}
	}
	return label{}
}

// lead is what stands between a label and a place where its value may start.
type lead struct {
	label
	words        int
	hasOtherWord bool // one that links.txt does not list
	saysNumber   bool
	isLinked     bool // the last word leads to a value, as "is" does
	sign         byte // the ':', '=' or '>' after the last word, or 0
}

// isAssigned reports whether the text says outright that the label's value comes next.
func (l lead) isAssigned() bool { return l.sign != 0 && !l.hasOtherWord }

// isIntroduced reports whether the next word is likelier the value than a word about it.
func (l lead) isIntroduced() bool { return l.sign != 0 || l.isLinked || !l.hasOtherWord }

// maxLeadWords is the most words between a label and its value: "passport number of her husband is".
const maxLeadWords = 5

// labelled tries each place after a label for its value, up to the end of the clause.
func (s *scan) labelled(found label) {
	isFolder := s.isAny(found.start-1, slashes) && s.isAny(found.end, slashes)
	if found.shape == likelyHandleLabel && isFolder { // as in C:\Benutzer\
		found.shape = homeFolderLabel
	}
	switch found.shape {
	case homeFolderLabel, profileLabel:
		s.pathSegment(found)
		return
	case birthDateBeforeLabel:
		s.birthDateBefore(found)
		return
	}
	keyStart := s.skipBack(found.start, urlSafe, maxWord)
	if s.has(keyStart-len("://"), "://") { // the user of a URL, whose password urlPassword reads
		return
	}

	l := lead{label: found}
	isTag := s.at(keyStart-1) == '<'
	for i := found.end; l.words <= maxLeadWords; l.words++ {
		i, l.sign = s.afterSign(i, isTag)
		if s.readValue(l, i) {
			return
		}
		// What follows key= is that key's value, whatever it is.
		if l.sign == '=' || l.sign == '>' {
			return
		}
		start := s.afterOpeners(i)
		i = s.leadWordEnd(start)
		if i == start || !l.take(s.slice(start, i)) {
			return
		}
	}
}

// take adds a word to the lead. It is false if the word says that something else follows, as "order" does.
func (l *lead) take(word string) bool {
	role := lookUp(linkRoles, word)
	if role&saysNumber != 0 {
		l.saysNumber = true
		return true
	}
	if cueOf(word)&(cueOther|cueUnrelated|cuePhone) != 0 {
		return false
	}
	// Where words are not spaced, those that link cannot be told from the rest.
	first, _ := source(word).letterAt(0)
	l.isLinked = role&leadsToValue != 0 || first >= firstUnspaced
	l.hasOtherWord = l.hasOtherWord || !l.isLinked
	return true
}

// readValue adds the label's value if it starts at i. It reports whether the search for it is over.
func (s *scan) readValue(l lead, i int) bool {
	switch l.shape {
	case numberLabel, nearNumberLabel:
		return s.labelledNumber(l, s.afterOpeners(i))
	case birthDateLabel:
		return s.addValue(s.dateAt(s.afterOpeners(i)), BirthDate)
	case handleLabel, likelyHandleLabel:
		return s.labelledHandle(l, s.afterOpeners(i))
	case degreesLabel, positionLabel:
		return s.labelledCoordinates(l, s.afterOpeners(i))
	default:
		return s.labelledSecret(l, i)
	}
}

// extent is the bytes from start up to end. The zero value stands for none.
type extent struct{ start, end int }

// addValue reports whether there was a value to add.
func (s *scan) addValue(e extent, t Type) bool {
	if e.end <= e.start {
		return false
	}
	s.add(e.start, e.end, t)
	s.valueEnd = e.end
	return true
}

// afterSign skips what closes the word that ends at i, and any sign with the spaces around it.
func (t source) afterSign(i int, isTag bool) (next int, sign byte) {
	const maxBlanks = 16
	if t.at(i) == '.' && t.isAbbreviation(i) {
		i++
	}
	if numbered := t.skipUpTo(i, digit, 2); t.isAny(numbered, `=:"`) { // password2=
		i = numbered
	}
	closed := i
	for closed < i+3 && t.isAny(closed, `"'\])*`) {
		closed++
	}
	at := t.skipUpTo(closed, blank, maxBlanks)
	isSign := t.isAny(at, ":=") || (isTag && t.at(at) == '>')
	switch {
	case isSign:
	case t.has(at, "- "), t.has(at, "| "):
		return at + 2, 0
	case at == closed && t.isAny(i, "_-"):
		return i + 1, 0
	case at == closed:
		return i, 0
	default:
		return at, 0
	}

	sign = t[at]
	next = at + 1
	if sign != '>' && t.isAny(next, "=>") {
		next++
	}
	if t.has(next, "** ") { // the end of bold type
		next += len("**")
	}
	// Key=value has no spaces, or has them on both sides: "password= user=x" is empty.
	if sign == '=' && at == closed && t.is(next, blank) && t.startsPair(next+1) {
		return next, sign
	}
	return t.skipUpTo(next, blank, maxBlanks), sign
}

// isAbbreviation reports whether the full stop at i may end a short form such as "no." and not a sentence.
func (t source) isAbbreviation(i int) bool {
	const maxLetters = 3
	word := i
	for n := 0; n <= maxLetters && t.wordRuneBefore(word) > 0; n++ {
		word -= t.wordRuneBefore(word)
	}
	return utf8.RuneCountInString(t.slice(word, i)) <= maxLetters || t.hasFold(i-2, "nr") || t.hasFold(i-4, "acct")
}

// afterOpeners skips the quotes, brackets and number signs that may stand before a value, and one line break.
func (t source) afterOpeners(i int) int {
	if t.at(i-1) == ':' || t.has(i-2, ": ") {
		i = t.skipUpTo(t.skipUpTo(i, newline, 2), blank, 8)
	}
	for range 4 {
		r, size := utf8.DecodeRuneInString(t.slice(i, i+utf8.UTFMax))
		isInAddress := r == '@' && t.is(i-1, alnum)
		if isInAddress || !strings.ContainsRune("\"'`\\([*#@№°«「", r) {
			break
		}
		i += size
		if strings.ContainsRune("#№°«", r) {
			i, _ = t.afterSign(i, false)
		}
	}
	return i
}

// leadWordEnd returns the end of the word at start, or of a few characters of a script without spaces.
func (t source) leadWordEnd(start int) int {
	const maxCharacters = 6
	end := t[:min(len(t), start+2*maxWord)].partEnd(start)
	if end > start {
		return end
	}
	for range maxCharacters {
		if letter, size := t.letterAt(end); letter >= firstUnspaced {
			end += size
		}
	}
	if letter, _ := t.letterAt(end); letter >= firstUnspaced {
		return start
	}
	return end
}
