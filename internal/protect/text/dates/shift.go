package dates

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Shift returns the date moved by days, written as it was: the same order,
// separators, padding, time, zone and precision. A month or a year moves as
// its middle day does. A weekday becomes that of the new date.
func (d Date) Shift(days int) string {
	if d.IsEpoch() {
		return d.shiftEpoch(days)
	}
	from := d.Civil
	switch d.Precision {
	case Year:
		from = from.AddDate(0, 6, 1)
	case Month:
		from = from.AddDate(0, 0, 14)
	case Day:
	}
	to := time.Unix(from.Unix()+int64(days)*secondsPerDay, 0).UTC()
	year, month, day := to.Date()
	if d.year.start == 0 && d.month == (span{5, 7}) && d.day == (span{8, 10}) { // the year first, and all of it padded
		out := make([]byte, 0, maxLength)
		out = append(strconv.AppendInt(out, int64(year), 10), d.text[4], digits[month/10], digits[month%10], d.text[7], digits[day/10], digits[day%10])
		return string(append(out, d.text[10:]...))
	}

	type edit struct {
		span
		text string
	}
	edits := []edit{
		{d.year, d.spellYear(year)},
		{d.month, d.spellMonth(month)},
		{d.day, d.spellNumber(day)},
		{d.ordinal, ordinalSuffix(day)},
		{d.weekday, d.spellWeekday(to.Weekday())},
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var b strings.Builder
	done := 0
	for _, e := range edits {
		if e.span != (span{}) {
			b.WriteString(d.text[done:e.start])
			b.WriteString(e.text)
			done = e.end
		}
	}
	b.WriteString(d.text[done:])
	return b.String()
}

const digits = "0123456789"

func (d Date) spellYear(year int) string {
	full := strconv.Itoa(year)
	if d.hasCentury() {
		return full
	}
	return full[2:]
}

// spellNumber pads n unless the original shows that its writer does not.
func (d Date) spellNumber(n int) string {
	day := d.part(d.day)
	hasLoneDigit := len(day) == 1 || len(d.part(d.month)) == 1
	isProse := d.hasMonthName() && !strings.HasPrefix(day, "0")
	isPadded := d.isFixedWidth() || (!hasLoneDigit && !isProse)
	if n < 10 && isPadded {
		return "0" + strconv.Itoa(n)
	}
	return strconv.Itoa(n)
}

func (d Date) hasMonthName() bool { return d.month != (span{}) && d.number(d.month) == 0 }

// isFixedWidth reports whether a date with a month's name is in a form that programs write,
// such as RFC 1123 or 17-JUL-24. Such a form always has two digits for the day and three
// letters for the month, although 17-MAY-24 shows neither habit.
func (d Date) isFixedWidth() bool {
	if !d.hasMonthName() || len(d.part(d.month)) != 3 {
		return false
	}
	isJoined := !strings.ContainsAny(d.text[d.month.end:d.month.end+1], " .,") // a day or a year follows every name
	return isJoined || !d.hasCentury() || len(d.part(d.weekday)) == 3
}

func (d Date) spellMonth(m time.Month) string {
	if !d.hasMonthName() {
		return d.spellNumber(int(m))
	}
	was := d.part(d.month)
	isInFull := strings.EqualFold(was, d.Civil.Month().String()) && !d.isFixedWidth()
	return spellLike(was, m.String(), isInFull)
}

func (d Date) spellWeekday(w time.Weekday) string {
	was := d.part(d.weekday)
	isInFull := len(was) >= len("Monday")
	return spellLike(was, w.String(), isInFull)
}

// spellLike writes a name, or its first three letters, in the case of another.
func spellLike(other, name string, inFull bool) string {
	if !inFull {
		name = name[:3]
	}
	switch other {
	case strings.ToUpper(other):
		return strings.ToUpper(name)
	case strings.ToLower(other):
		return strings.ToLower(name)
	}
	return name
}

func ordinalSuffix(day int) string {
	switch day {
	case 1, 21, 31:
		return "st"
	case 2, 22:
		return "nd"
	case 3, 23:
		return "rd"
	}
	return "th"
}
