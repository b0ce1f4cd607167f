package dates

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Shift returns the date moved by days, written as it was: the same order,
// separators, padding, time, zone and precision. A month or a year moves as
// its middle day does.
func (d Date) Shift(days int) string {
	from := d.Civil
	switch d.Precision {
	case Year:
		from = from.AddDate(0, 6, 1)
	case Month:
		from = from.AddDate(0, 0, 14)
	case Day:
	}
	year, month, day := time.Unix(from.Unix()+int64(days)*24*60*60, 0).UTC().Date()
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
		{d.year, strconv.Itoa(year)},
		{d.month, d.spellMonth(month)},
		{d.day, d.spellNumber(day)},
		{d.ordinal, ordinalSuffix(day)},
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

// spellNumber pads n unless the original shows that its writer does not.
func (d Date) spellNumber(n int) string {
	unpadded := len(d.part(d.day)) == 1 || len(d.part(d.month)) == 1 ||
		d.number(d.month) == 0 && !strings.HasPrefix(d.part(d.day), "0") && !strings.Contains(d.text[:d.year.end], "-")
	if n < 10 && !unpadded {
		return "0" + strconv.Itoa(n)
	}
	return strconv.Itoa(n)
}

func (d Date) spellMonth(m time.Month) string {
	was := d.part(d.month)
	if was == "" || d.number(d.month) != 0 {
		return d.spellNumber(int(m))
	}
	name := m.String()
	if !strings.EqualFold(was, d.Civil.Month().String()) {
		name = name[:3]
	}
	switch was {
	case strings.ToUpper(was):
		return strings.ToUpper(name)
	case strings.ToLower(was):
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
