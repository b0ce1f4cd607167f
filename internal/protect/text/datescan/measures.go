package datescan

import "strings"

// This file tells a date from a score, a fraction or a dose that is written like one.

// cueReach is how many tokens before a measure its cue may stand, as in "pain is down from 8/10 to 3/10".
const cueReach = 8

// isQuantity reports whether the two numbers around a slash, from first on, are a small
// fraction of a unit, as in "1/2 tablet", or are the 24/7 of "24/7 support".
func (t *tokens) isQuantity(first int) bool {
	a, b := t.number(first), t.number(first+1)
	isSmallFraction := a.value < b.value && b.value <= 10
	isAllHours := a.value == 24 && b.value == 7
	return (isSmallFraction || isAllHours) && !a.isPadded() && !b.isPadded() && t.isBeforeUnit(first+1)
}

// isDayAndMonth reports whether the two numbers around a slash, from first on, are a date
// even if they spell no known one.
func (t *tokens) isDayAndMonth(first int) bool {
	a, b := t.number(first), t.number(first+1)
	isTwoDigitsEach := a.digits == 2 && b.digits == 2
	isPartOfWhole := a.value <= b.value
	switch {
	case t.isQuantity(first):
		return false
	case t.follows(first, dateCues), t.follows(first, weekdays):
		return true
	case a.isPadded() || b.isPadded(): // no measure is written with a leading zero
		return isTwoDigitsEach || t.follows(first, weakDateCues)
	case isPartOfWhole && t.isInMeasureClause(first):
		return false
	case t.follows(first, weakDateCues):
		return true
	default:
		isFullMarks := a.value == b.value
		isCount := isPartOfWhole && t.isBeforeUnit(first+1)
		return isTwoDigitsEach && !isFullMarks && !isCount
	}
}

// isSeries reports whether three numbers are doses or scores, as in 5/10/20 mg and Apgar 9/10/10.
func (t *tokens) isSeries(first, third int) bool {
	if t.follows(first, dateCues) {
		return false
	}
	a, b, c := t.number(first), t.number(first+1), t.number(third)
	hasZero := a.isPadded() || b.isPadded() || c.isPadded()
	areScores := max(a.value, b.value, c.value) <= 10 && t.follows(first, measureCues)
	areDoses := a.value <= b.value && b.value <= c.value && t.isBeforeUnit(third)
	return !hasZero && (areScores || areDoses)
}

// isRatio reports whether what reads as a month and a year is one part in so many, as in 1/2000.
func (t *tokens) isRatio(first int) bool {
	return t.written(first) == "1" && t.number(first+1).value%100 == 0 && !t.follows(first, dateCues)
}

// follows reports whether a token comes straight after one of the words.
func (t *tokens) follows(i int, words map[string]bool) bool {
	return strings.Trim(t.gap(i), " :,") == "" && words[t.word(i-1)]
}

func (t *tokens) isInMeasureClause(i int) bool {
	for before := i - 1; before >= max(0, i-cueReach); before-- {
		if strings.ContainsAny(t.gap(before+1), ".;!?\n") || dateCues[t.word(before)] {
			return false
		}
		if measureCues[t.word(before)] {
			return true
		}
	}
	return false
}

// isBeforeUnit reports whether a unit follows a number, as in "1/2 tablet", "1/2 a tablet" and "1/2 to 1 tablet".
func (t *tokens) isBeforeUnit(i int) bool {
	unit := i + 1
	switch t.word(unit) {
	case "a", "an":
		unit++
	case "to", "or":
		if t.isNumber(unit + 1) {
			unit += 2
		}
	}
	return t.gap(i+1) == " " && units[t.word(unit)]
}
