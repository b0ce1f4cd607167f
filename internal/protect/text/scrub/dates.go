package scrub

import (
	"strconv"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// civil is a date as far as it is written: a part that is left out is 0, and a
// year of two digits is negative, from -100 for 00.
type civil struct{ year, month, day int }

func shortYear(year int) int { return year%100 - 100 }

func (x *index) addDate(k Known, s standIn) {
	parsed := false
	for _, order := range [...]dates.Order{dates.DayFirst, dates.MonthFirst} {
		d, ok := dates.Read(k.Value, order)
		if !ok {
			continue
		}
		parsed = true
		c := civil{d.Civil.Year(), int(d.Civil.Month()), d.Civil.Day()}
		switch d.Precision {
		case dates.Year:
			x.addValue(k, s)
			return
		case dates.Month:
			c.day = 0
		case dates.Day:
			remember(x.dates, civil{shortYear(c.year), c.month, c.day}, s)
		}
		remember(x.dates, c, s)
		if len(k.Value) > 4 && allDigits(k.Value[:4]) {
			break // the year comes first, so there is one order
		}
	}
	// With its time of day, a value is told apart from others of the same date.
	if !parsed || strings.ContainsAny(k.Value, ":(") || allDigits(k.Value) && len(k.Value) > 8 {
		x.addValue(k, s)
	}
}

// writtenDate is a date in a text, with each way to read it.
type writtenDate struct {
	end      int
	readings [2]civil
}

// appendDates finds the known dates and, with all, the others too.
func (x *index) appendDates(hits []hit, text string, all bool) []hit {
	for i := 0; i < len(text); i++ {
		var d writtenDate
		switch {
		case isDigit(text[i]) && !isDigit(at(text, i-1)):
			d = dateFromDigits(text, i)
		case isLetter(text[i]) && !isLetter(at(text, i-1)):
			d = dateFromMonth(text, i)
		}
		if d.end == 0 {
			continue
		}
		h, known := hit{start: i, end: d.end, kind: Date}, false
		for _, c := range d.readings {
			if s, ok := x.dates[c]; ok && known {
				h.standIn = h.or(s)
			} else if ok {
				h.standIn, known = s, true
			}
		}
		if !known {
			h.role, h.standIn = unknownDate, standIn{shown: text[i:d.end], known: nobody}
		}
		if known || all {
			hits = append(hits, h)
		}
		i = d.end - 1
	}
	return hits
}

// field is a run of digits.
type field struct{ value, size, end int }

func fieldAt(text string, i int) field {
	end := skipDigits(text, i)
	n, _ := strconv.Atoi(text[min(i, len(text)):min(end, i+8, len(text))]) // no digits: 0, which no part of a date is
	return field{n, end - i, end}
}

func (f field) isDay() bool   { return f.size <= 2 && 1 <= f.value && f.value <= 31 }
func (f field) isMonth() bool { return f.size <= 2 && 1 <= f.value && f.value <= 12 }
func (f field) isYear() bool  { return f.size == 4 && 1800 <= f.value && f.value < 2200 }

func (f field) year() int {
	if f.size == 2 {
		return shortYear(f.value)
	}
	return f.value
}

func dateFromDigits(text string, i int) writtenDate {
	a := fieldAt(text, i)
	if before := at(text, i-1); isLetter(before) && a.size != 4 || strings.IndexByte(".:", before) >= 0 && isDigit(at(text, i-2)) {
		return writtenDate{}
	}
	if a.size == 8 || a.size == 12 || a.size == 14 { // 20240131, with or without a time
		y, m, d := fieldAt(text[:i+4], i), fieldAt(text[:i+6], i+4), fieldAt(text[:i+8], i+6)
		next := at(text, a.end)
		if y.isYear() && m.isMonth() && d.isDay() && (!isLetter(next) || next == 'T' || next == 'Z') {
			return writtenDate{i + 8, [2]civil{{y.value, m.value, d.value}}}
		}
	}
	if d := dateFromDay(text, a); d.end > 0 {
		return d
	}
	separator := at(text, a.end)
	if strings.IndexByte("-/.", separator) < 0 {
		return writtenDate{}
	}
	b := fieldAt(text, a.end+1)
	if c := fieldAt(text, b.end+1); c.size > 0 && strings.IndexByte("-/.", at(text, b.end)) >= 0 {
		return dateOfThree(text, a, b, c)
	}
	switch {
	case separator == '.' || isLetter(at(text, b.end)) || at(text, i-1) == separator:
	case a.isYear() && b.isMonth() && b.size == 2:
		return writtenDate{b.end, [2]civil{{a.value, b.value, 0}}}
	case a.isMonth() && b.isYear() && (separator == '/' || a.size == 2):
		return writtenDate{b.end, [2]civil{{b.value, a.value, 0}}}
	case separator == '/' && isDayAndMonth(a, b) && (a.size+b.size == 4 || followsPreposition(text, i)):
		return writtenDate{end: b.end} // without these signs it is a fraction, or 24/7
	}
	return writtenDate{}
}

func isDayAndMonth(a, b field) bool { return a.isDay() && b.isMonth() || a.isMonth() && b.isDay() }

func followsPreposition(text string, i int) bool {
	before := strings.TrimRight(text[max(0, i-10):i], " :")
	return isOneOf(before[strings.LastIndexAny(before, " \n(")+1:], "on", "since", "until", "till", "by", "from", "before", "after", "due", "dated", "date", "dob")
}

func dateOfThree(text string, a, b, c field) writtenDate {
	if at(text, c.end) == '.' && at(text, a.end) == '.' && isDigit(at(text, c.end+1)) {
		return writtenDate{}
	}
	switch {
	case a.isYear() && b.isMonth() && c.isDay():
		return writtenDate{c.end, [2]civil{{a.value, b.value, c.value}}}
	case !isDayAndMonth(a, b):
	case c.isYear(), c.size == 2 && at(text, a.end) == at(text, b.end) && (at(text, a.end) != '.' || b.size == 2):
		return writtenDate{c.end, [2]civil{{c.year(), b.value, a.value}, {c.year(), a.value, b.value}}}
	}
	return writtenDate{}
}

// dateFromDay reads "3rd of March, 2024", "3 March" and "03-MAR-24".
func dateFromDay(text string, day field) writtenDate {
	if !day.isDay() {
		return writtenDate{}
	}
	i := skipOrdinal(text, day.end)
	if strings.HasPrefix(text[i:], " of ") {
		i += len(" of")
	} else if strings.HasPrefix(text[i:], ". ") {
		i++
	}
	if strings.IndexByte(" -/", at(text, i)) >= 0 {
		i++
	}
	month, end := monthAt(text, i)
	if month == 0 {
		return writtenDate{}
	}
	if year, ok := yearAfter(text, end, true); ok {
		return writtenDate{year.end, [2]civil{{year.year(), month, day.value}}}
	}
	if isVerb(text[i:end]) {
		return writtenDate{}
	}
	return writtenDate{end: end}
}

// dateFromMonth reads "March 3rd, 2024", "March 3" and "March 2024".
func dateFromMonth(text string, i int) writtenDate {
	month, end := monthAt(text, i)
	if month == 0 {
		return writtenDate{}
	}
	if year, ok := yearAfter(text, end, false); ok {
		return writtenDate{year.end, [2]civil{{year.value, month, 0}}}
	}
	next := end
	if at(text, next) == '.' && end-i <= 4 {
		next++
	}
	if strings.IndexByte(" -/", at(text, next)) < 0 {
		return writtenDate{}
	}
	day := fieldAt(text, next+1)
	last := skipOrdinal(text, day.end)
	if !day.isDay() || isLetter(at(text, last)) || at(text, last) == ':' && isDigit(at(text, last+1)) {
		return writtenDate{}
	}
	if year, ok := yearAfter(text, last, true); ok {
		return writtenDate{year.end, [2]civil{{year.year(), month, day.value}}}
	}
	if isVerb(text[i:end]) {
		return writtenDate{}
	}
	return writtenDate{end: last}
}

func isVerb(month string) bool { return month == "may" }

// yearAfter reads the year that follows at i. One of two digits counts only if
// short allows it and it cannot be an hour or a quantity.
func yearAfter(text string, i int, short bool) (field, bool) {
	from := i
	for _, signs := range [...]string{".", ",", " -/", "'"} {
		if strings.IndexByte(signs, at(text, i)) >= 0 {
			i++
		}
	}
	year := fieldAt(text, i)
	next := at(text, year.end)
	quantity := (text[from:i] == " " || text[from:i] == ", ") && next == ' ' && year.value <= 31
	isTime := (next == ':' || next == '.') && isDigit(at(text, year.end+1))
	return year, year.isYear() || short && year.size == 2 && !quantity && !isTime && !isLetter(next) && text[from:i] != ". "
}

func skipOrdinal(text string, i int) int {
	if i+2 <= len(text) && isOneOf(text[i:i+2], "st", "nd", "rd", "th") {
		return i + 2
	}
	return i
}

func monthAt(text string, i int) (month, end int) {
	if strings.IndexByte("jfmasond", at(text, i)|0x20) < 0 {
		return 0, 0
	}
	for end = i; isLetter(at(text, end)); {
		end++
	}
	word := text[i:end]
	for m := time.January; m <= time.December && len(word) >= 3; m++ {
		name := m.String()
		if (len(word) == 3 || len(word) == len(name) || m == time.September && len(word) == 4) && strings.EqualFold(word, name[:len(word)]) {
			return int(m), end
		}
	}
	return 0, 0
}
