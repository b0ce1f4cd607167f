package datescan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

const (
	// wordReach is how many words from a date its weekday may stand, as in "1 July, which was a Monday".
	wordReach = 4
	// tokenReach counts the numbers of a time of day too.
	tokenReach = 10
	// maxWeekdayTokens is the length of 月曜日, in which each character is a token.
	maxWeekdayTokens = 3
)

func (t *tokens) cluesAround(first, last int) []Span {
	clues := append(t.weekCluesFrom(first, -1), t.weekCluesFrom(last, +1)...)
	if day, isRange := t.rangeStart(first); isRange {
		clues = append(clues, Span{t.all[day].Start, t.all[t.withEnding(day)].End})
	}
	return clues
}

// rangeStart returns the lone day before a date that starts with its own day, as in "1-3 July" and "1st to the 3rd of July".
func (t *tokens) rangeStart(first int) (int, bool) {
	isRange := false
	for i := first - 1; i >= first-wordReach && t.isJoinedClosely(i+1); i-- {
		word := t.word(i)
		isRange = isRange || rangeWords[word] || strings.ContainsAny(t.gap(i+1), "-/")
		if t.isNumber(i) {
			isLoneDay := t.number(i).isDay() && !t.areNumbersAround(i, separators+":")
			return i, isRange && isLoneDay && t.number(first).isDay()
		}
		if !rangeWords[word] && !particles[word] && !weekdays[word] && !shortWeekdays[word] {
			break
		}
	}
	return 0, false
}

// weekCluesFrom returns the weekdays and week numbers on one side of a date, within its sentence. It walks
// away from the date's first or last token, a step at a time.
func (t *tokens) weekCluesFrom(edge, step int) []Span {
	var found []Span
	words := 0
	for i := edge + step; t.has(i) && words < wordReach && (i-edge)*step <= tokenReach; i += step {
		isInOtherSentence := t.startsSentence(max(i, i-step))
		if isInOtherSentence && i != edge+step {
			break
		}
		name, isFullName := t.weekdayAt(i)
		isShortName := shortWeekdays[t.word(i)] && (t.isInBrackets(i) || (words == 0 && t.isUsedAsWeekday(i, edge)))
		week, isWeek := t.weekNumberBeside(i)
		switch {
		case isWeek:
			found = append(found, week)
		case isFullName:
			found = append(found, name)
		case isShortName:
			found = append(found, t.all[i].Span)
		}
		if isInOtherSentence {
			break
		}
		if !t.isNumber(i) && !particles[t.word(i)] {
			words++
		}
	}
	return found
}

// weekNumberBeside returns the number that goes with a word for "week", as in "week no. 27",
// 2024-W27-1, "27th week", "27. KW" and 第27周. In "1 week" the number is a length of time.
func (t *tokens) weekNumberBeside(word int) (Span, bool) {
	if !weekWords[t.word(word)] {
		return Span{}, false
	}
	before := word - 1
	isOrdinal := t.gap(word) == ". " || t.gap(word) == "." || t.written(before-1) == "第"
	if t.isParticle(before) && t.gap(before) == "" {
		before--
		isOrdinal = true
	}
	after := word + 1
	if slices.Contains([]string{"no", "nr", "number"}, t.word(after)) {
		after++
	}

	switch {
	case t.number(after).isWeek() && strings.Trim(t.gap(after), " .:#-") == "":
		last := after
		if t.areNumbersAround(after+1, "-/") && t.number(after+1).isWeek() { // its weekday, or the end of a range
			last++
		}
		return Span{t.all[after].Start, t.all[last].End}, true
	case t.number(before).isWeek() && isOrdinal:
		return t.all[before].Span, true
	default:
		return Span{}, false
	}
}

func (t *tokens) startsSentence(i int) bool {
	gap := t.gap(i)
	followsOrdinal := t.isNumber(i-1) && weekWords[t.word(i)] // as in "27. KW"
	followsFullStop := strings.Contains(gap, ". ") && !followsOrdinal
	return strings.ContainsAny(gap, "!?。") || (followsFullStop && unicode.IsUpper(t.initial(i)))
}

func (t *tokens) initial(i int) rune {
	initial, _ := utf8.DecodeRuneInString(t.written(i))
	return initial
}

// weekdayAt returns the longest full name of a weekday that starts at a token.
func (t *tokens) weekdayAt(i int) (Span, bool) {
	for last := i + maxWeekdayTokens - 1; last >= i; last-- {
		isUnbroken := last == i || (t.has(last) && t.gap(i+1) == "" && t.gap(last) == "")
		if !isUnbroken {
			continue
		}
		name := Span{t.all[i].Start, t.all[last].End}
		if weekdays[fold.String(t.text[name.Start:name.End])] {
			return name, true
		}
	}
	return Span{}, false
}

func (t *tokens) isInBrackets(i int) bool {
	after := strings.TrimPrefix(t.gap(i+1), ".")
	return strings.HasSuffix(t.gap(i), "(") && strings.HasPrefix(after, ")")
}

// isUsedAsWeekday reports whether an abbreviation next to a date's edge is a weekday there,
// and not another word such as "to", "so" or "sat".
func (t *tokens) isUsedAsWeekday(i, edge int) bool {
	word := t.word(i)
	isCapitalised := unicode.IsUpper(t.initial(i))
	switch {
	case classOf(t.initial(i)) == character: // it may be the start of any word
		return false
	case i > edge:
		return utf8.RuneCountInString(word) > 2 && (isCapitalised || !isOrdinary(word))
	case word == "to":
		return strings.HasPrefix(t.gap(i+1), ".")
	default:
		return isCapitalised || i == edge-1
	}
}
