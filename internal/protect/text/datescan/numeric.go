package datescan

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// separators are the signs that a date in digits is usually written with.
const separators = `-/.\`

// appendReading adds a date, if the numbers can be its year, month and day.
func appendReading(readings []Reading, year, month, day number) []Reading {
	isYear := year.isFullYear() || year.isShortYear()
	if !isYear || !month.isMonth() || !day.isDay() {
		return readings
	}
	return append(readings, Reading{year.year(), month.value, day.value})
}

// unbrokenDigits reads 19840312 with or without a time, 12031984, 120384 and epochs.
func (t *tokens) unbrokenDigits(first int) candidate {
	digits := t.written(first)
	found := candidate{last: first, isBare: true}
	if !t.isNumber(first) || t.hasNumberWord(first, first) || len(digits) < 6 {
		return found
	}
	part := func(from, to int) number { return numberOf(digits[from:to]) }

	if len(digits) == 8 || len(digits) == 12 || len(digits) == 14 {
		found.readings = appendReading(nil, part(0, 4), part(4, 6), part(6, 8))
	}
	if len(found.readings) > 0 {
		next := t.written(first + 1)
		found.isCertain = !t.touchesLetter(first+1) || next[0] == 'T' || next[0] == 'Z'
		hasClock := next == "T" && t.touchesLetter(first+1) && t.touchesLetter(first+2)
		found.isBare = len(digits) > 8 || !hasClock
		return found
	}

	if len(digits) == 6 {
		found.readings = appendReading(found.readings, part(0, 2), part(2, 4), part(4, 6))
	}
	if len(digits) == 6 || len(digits) == 8 {
		year := part(4, len(digits))
		found.readings = appendReading(found.readings, year, part(2, 4), part(0, 2))
		found.readings = appendReading(found.readings, year, part(0, 2), part(2, 4))
	} else if epoch, ok := dates.Read(digits, dates.Unknown); ok {
		year, month, day := epoch.Civil.Date()
		found.readings = []Reading{{year, int(month), day}}
	}
	return found
}

// threeNumbers reads a day, a month and a year in any usual order: 12/03/1984, 12. 3. 84 and 1984年3月12日.
func (t *tokens) threeNumbers(first int) candidate {
	second, hasSecond := t.nextNumber(first)
	if !hasSecond {
		return candidate{}
	}
	third, hasThird := t.nextNumber(second)
	isVersion := t.areNumbersAround(second, ".") && t.areNumbersAround(third+1, ".")
	if !hasThird || isVersion {
		return candidate{}
	}

	a, b, c := t.number(first), t.number(second), t.number(third)
	found := candidate{last: t.withMark(third)}
	found.readings = appendReading(found.readings, c, b, a)
	found.readings = appendReading(found.readings, c, a, b)
	mayEndWithYear := len(found.readings) > 0
	found.readings = appendReading(found.readings, a, b, c)

	hasFullYear := a.isFullYear() || c.isFullYear()
	hasMarks := third-first == 4
	hasSeparators := t.areNumbersAround(second, separators) && t.areNumbersAround(third, separators)
	switch {
	case hasMarks:
		found.isCertain = hasFullYear
	case !hasSeparators:
		if t.areNumbersAround(third+1, separators+":") { // the last number starts another date, or a time
			return candidate{}
		}
	case hasFullYear:
		found.isCertain = true
	default:
		isEven := t.gap(second) == t.gap(third)
		mayBeVersion := t.gap(second) == "." && b.digits == 1
		found.isCertain = mayEndWithYear && isEven && !mayBeVersion && !t.isSeries(first, third)
	}
	return found
}

// nextNumber returns the number that follows another within a date, past a mark such as 年.
func (t *tokens) nextNumber(i int) (int, bool) {
	if !t.isNumber(i) {
		return 0, false
	}
	next := t.withMark(i) + 1
	return next, t.isNumber(next) && t.isJoinedClosely(next)
}

// withMark returns the mark that follows a number, or else the number.
func (t *tokens) withMark(i int) int {
	if t.isJoinedClosely(i+1) && marks[t.word(i+1)] {
		return i + 1
	}
	return i
}

// twoNumbers reads a month with its year or with its day: 2024-03, 03/2024, 3/14, 14.3. and 3月14日.
func (t *tokens) twoNumbers(first int) candidate {
	second, ok := t.nextNumber(first)
	if !ok {
		return candidate{}
	}
	a, b := t.number(first), t.number(second)
	if second-first == 2 {
		return t.twoMarkedNumbers(first, second)
	}
	separator := t.gap(second)
	isInLongerRun := t.areNumbersAround(first, separator) || t.areNumbersAround(second+1, separator)
	if !isOneSignOf(separator, separators) || isInLongerRun || t.touchesLetter(second+1) {
		return candidate{}
	}

	found := candidate{last: second}
	switch {
	case separator == ".":
		if strings.HasPrefix(t.gap(second+1), ".") { // without the second dot, it is a decimal
			found.readings = dayAndMonth(a, b)
		}
	case a.isFullYear() && b.isMonth() && b.digits == 2:
		found.readings = []Reading{{Year: a.value, Month: b.value}}
		found.isCertain = true
	case a.isMonth() && b.isFullYear() && (separator == "/" || a.digits == 2):
		found.readings = []Reading{{Year: b.value, Month: a.value}}
		found.isCertain = !t.isRatio(first)
	case separator == "/" && t.isQuantity(first) && !t.follows(first, dateCues):
		// It is no date even if it spells a known one. To redact it would tell the reader which that is.
	case separator == "/":
		found.readings = append(dayAndMonth(a, b), dayAndMonth(b, a)...)
		found.isCertain = len(found.readings) > 0 && t.isDayAndMonth(first)
	case a.isPadded() || b.isPadded(): // without a zero, 3-12 is a range
		found.readings = append(dayAndMonth(a, b), dayAndMonth(b, a)...)
	}
	return found
}

func (t *tokens) twoMarkedNumbers(first, second int) candidate {
	a, b := t.number(first), t.number(second)
	found := candidate{last: t.withMark(second), isCertain: true}
	isMonthMark := func(i int) bool { return slices.Contains([]string{"月", "월"}, t.written(i)) }
	switch {
	case isMonthMark(first + 1):
		found.readings = dayAndMonth(b, a)
	case isMonthMark(second+1) && a.isFullYear() && b.isMonth():
		found.readings = []Reading{{Year: a.value, Month: b.value}}
	}
	return found
}

func dayAndMonth(day, month number) []Reading {
	if !day.isDay() || !month.isMonth() {
		return nil
	}
	return []Reading{{Month: month.value, Day: day.value}}
}
