package textview

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	wordStarts = byteRange('a', 'z') + byteRange('A', 'Z') + multibyteStarts

	// spokenNumbers writes a dictated number as one run of digits, and spokenDigits with a space between its words.
	spokenNumbers = newDecoder(wordStarts, readSpoken(""))
	spokenDigits  = newDecoder(wordStarts, readSpoken(" "))
)

// A dictated number has at least this many digits and groups, and starts with a word. Shorter runs are common in prose.
const (
	minSpokenDigits = 6
	minSpokenGroups = 4
	// maxSpokenGroups bounds memory. A longer run is read as several.
	maxSpokenGroups = 256
)

// languages is a set with one bit for each paragraph of numbers.txt.
type languages uint32

// numberWord is a word of a dictated number. It has a value, unless one of the other fields is set.
type numberWord struct {
	languages languages
	value     int
	repeats   int
	// written is a sign, or digits that stand among the words.
	written  string
	isJoiner bool
}

//go:embed numbers.txt
var numberList string

var (
	numberWords = parseNumberWords(numberList)
	spokenWords = filterOfSpokenWords()
)

func parseNumberWords(list string) map[string]numberWord {
	words := map[string]numberWord{}
	paragraphs := strings.Split(list, "\n\n")
	for i, language := range paragraphs[1:] {
		for entry := range strings.FieldsSeq(language) {
			meaning, spellings, _ := strings.Cut(entry, "=")
			for spelling := range strings.SplitSeq(spellings, ",") {
				word, isListed := words[spelling]
				if !isListed {
					word = parseMeaning(meaning)
				}
				word.languages |= 1 << i
				words[spelling] = word
			}
		}
	}
	return words
}

func parseMeaning(meaning string) numberWord {
	digits, isRepeat := strings.CutPrefix(meaning, "x")
	number, err := strconv.Atoi(digits)
	switch {
	case meaning == "&":
		return numberWord{isJoiner: true}
	case err != nil, meaning == "00":
		return numberWord{written: meaning}
	case isRepeat:
		return numberWord{repeats: number}
	}
	return numberWord{value: number}
}

func filterOfSpokenWords() *wordFilter {
	var filter wordFilter
	for word := range numberWords {
		filter.add(word)
	}
	for _, word := range atWords {
		filter.add(word)
	}
	return &filter
}

// numberWordAt returns the end of the word at an offset, and its meaning. Any other word has no languages.
func numberWordAt(s string, at int) (numberWord, int) {
	end := skip(s, at, isLetter)
	if byteAt(s, end) >= utf8.RuneSelf {
		end = endOfWord(s, at)
	}
	if !spokenWords.mayHave(s[at:end]) {
		return numberWord{}, end
	}
	return numberWords[strings.ToLower(s[at:end])], end
}

// endOfWord takes each Chinese character, and each character that is no letter, for a word.
func endOfWord(s string, at int) int {
	const firstChinese = '〇'
	for i, r := range s[at:] {
		if r < firstChinese && unicode.IsLetter(r) {
			continue
		}
		if i > 0 {
			return at + i
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		return at + size
	}
	return len(s)
}

// spokenGroup is the words that make one digit or a few, such as "double five" or "forty-two".
type spokenGroup struct {
	Span
	numberWord
}

func (g spokenGroup) digits() string {
	if g.written != "" {
		return g.written
	}
	return strings.Repeat(strconv.Itoa(g.value), max(g.repeats, 1))
}

// readSpoken returns a readFunc for a run of number words in one language, and for a dictated email address.
func readSpoken(separator string) readFunc {
	return func(changes []change, s string, at int) ([]change, int) {
		at = spokenWords.skipOthers(s, at)
		word, end := numberWordAt(s, at)
		if word.languages == 0 || word.isJoiner {
			return appendSpokenAddress(changes, s, Span{at, end}), end
		}
		if !mayGoOn(s, end) {
			return changes, end
		}
		groups := spokenRun(make([]spokenGroup, 0, minSpokenGroups), s, at)
		if separator == "" { // a stray digit would become part of the number
			groups = withoutStrayEnd(groups, s)
		}
		if len(groups) < minSpokenGroups {
			return changes, end
		}

		before := len(changes)
		digits := 0
		for i, g := range groups {
			if i > 0 && end < g.Start {
				changes = append(changes, replacement(end, g.Start, separator))
			}
			changes = append(changes, replacement(g.Start, g.End, g.digits()))
			digits += len(g.digits())
			end = g.End
		}
		if digits < minSpokenDigits {
			return changes[:before], end
		}
		return changes, end
	}
}

// mayGoOn reports whether digits or a number word follow an offset. In prose, most number words stand alone.
func mayGoOn(s string, at int) bool {
	at = afterPause(s, at)
	next, _ := numberWordAt(s, at)
	return next.languages != 0 || isDigit(byteAt(s, at))
}

// spokenRun appends the groups of the number that starts at an offset.
func spokenRun(groups []spokenGroup, s string, at int) []spokenGroup {
	possible := ^languages(0)
	for len(groups) < maxSpokenGroups {
		g, ok := spokenGroupAt(s, at, possible)
		if !ok || (g.written == "+" && len(groups) > 0) {
			break
		}
		groups = append(groups, g)
		possible = g.languages
		at = afterPause(s, g.End)
	}
	return groups
}

// withoutStrayEnd drops a last group that starts a new clause, as in "…five one eight. One moment".
func withoutStrayEnd(groups []spokenGroup, s string) []spokenGroup {
	last := len(groups) - 1
	if last < 2 {
		return groups
	}
	followsStop := func(i int) bool { return strings.ContainsAny(s[groups[i-1].End:groups[i].Start], ",.") }
	if followsStop(last) && !followsStop(last-1) && len(groups[last].digits()) == 1 {
		return groups[:last]
	}
	return groups
}

// afterPause skips the spaces and punctuation between two words of a number.
func afterPause(s string, at int) int {
	const maxPause = 4
	return skip(s[:min(at+maxPause, len(s))], at, func(c byte) bool { return isSpace(c) || c == ',' || c == '.' || c == '-' })
}

func spokenGroupAt(s string, at int, possible languages) (spokenGroup, bool) {
	digitsEnd := skip(s, at, isDigit)
	if digitsEnd > at {
		return spokenGroup{Span{at, digitsEnd}, numberWord{languages: possible, written: s[at:digitsEnd]}}, true
	}
	word, end := numberWordAt(s, at)
	word.languages &= possible
	if word.languages == 0 || word.isJoiner {
		return spokenGroup{}, false
	}
	g := spokenGroup{Span{at, end}, word}
	if g.written != "" {
		return g, true
	}
	if g.repeats > 0 {
		digit, end := numberWordAt(s, afterPause(s, end))
		g.value = digit.value
		g.languages &= digit.languages
		g.End = end
		return g, g.languages != 0 && digit.isNumber()
	}
	for {
		longer, ok := g.extended(s)
		if !ok {
			return g, true
		}
		g = longer
	}
}

func (w numberWord) isNumber() bool { return w.repeats == 0 && w.written == "" && !w.isJoiner }

// extended returns the group with the next word, if the two make one number.
func (g spokenGroup) extended(s string) (spokenGroup, bool) {
	if byteAt(s, g.End) == ',' || byteAt(s, g.End) == '.' {
		return g, false
	}
	next, end := numberWordAt(s, afterPause(s, g.End))
	if next.isJoiner {
		next, end = numberWordAt(s, afterPause(s, end))
	}
	g.languages &= next.languages
	g.End = end
	if g.languages == 0 || !next.isNumber() || next.value == 0 {
		return g, false
	}

	const french languages = 1 << 1
	isFrench := g.languages == french
	isTens := g.value%10 == 0 && (g.value >= 20 || (isFrench && g.value == 10))
	takesTeens := isFrench && (g.value == 60 || g.value == 80)
	switch {
	case isFrench && g.value == 4 && next.value == 20:
		g.value = 80
	case isTens && next.value < 10, takesTeens && next.value < 20:
		g.value += next.value
	default:
		return g, false
	}
	return g, true
}
