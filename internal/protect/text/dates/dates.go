// Package dates reads a date in the common ways that systems and people write
// one, and writes another date in the same way.
package dates

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Order says how to read a date such as 01/02/2024.
type Order uint8

// With Unknown, a date that both orders could mean is not read at all.
const (
	Unknown Order = iota
	DayFirst
	MonthFirst
)

// OrderOf returns the order that a catalogue states for a source.
func OrderOf(stated catalog.DateOrder) Order {
	switch stated {
	case catalog.DayFirst:
		return DayFirst
	case catalog.MonthFirst:
		return MonthFirst
	default:
		return Unknown
	}
}

// Precision is the smallest calendar unit that a date states.
type Precision uint8

// The precisions, coarsest first.
const (
	Year Precision = iota
	Month
	Day
)

// Date is a calendar date together with the way it was written.
type Date struct {
	// Civil is midnight UTC of the date as written; a missing month or day is 1.
	Civil     time.Time
	Precision Precision

	text                               string
	year, month, day, ordinal, weekday span
	// An epoch has none of those parts, but a count of units of which unitsPerDay make a day.
	count       span
	unitsPerDay int64
}

// span locates one part of a date in its text. The zero span is an absent part.
type span struct{ start, end int }

const (
	maxLength = 64
	clock     = `(?:(?:[T_ ]|, | at )\d{1,2}[:.]\d{2}(?:[:.]\d{2}(?:[.,]\d{1,9})?)?(?: ?[AaPp][Mm])?)?` +
		`(?: ?(?:Z|UTC|GMT|[+-]\d{2}(?::?\d{2})?))?`
	namedMonth = `(?P<m>[A-Za-z]{3,9})\.?`
	ordinalDay = `(?P<d>\d{1,2})(?P<o>st|nd|rd|th)?`
)

// In a form, a and b are the day and month in an order yet to be decided.
var basicForms = compile(
	`(?P<y>\d{4})[-/.](?P<m>\d{1,2})[-/.](?P<d>\d{1,2})`+clock,
	`(?P<y>\d{4})(?P<m>\d{2})(?P<d>\d{2})(?:T?\d{4}(?:\d{2})?(?:Z|[+-]\d{4})?)?`,
	`(?P<d>\d{1,2})\.(?P<m>\d{1,2})\.(?P<y>\d{4})`+clock,
	`(?P<a>\d{1,2})[-/](?P<b>\d{1,2})[-/](?P<y>\d{4})`+clock,
	ordinalDay+`(?: of |[- /])`+namedMonth+`,?[- /](?P<y>\d{4})`+clock,
	namedMonth+` `+ordinalDay+`,? (?P<y>\d{4})`+clock,
	`(?P<y>\d{4})-(?P<m>\d{2})`,
	namedMonth+` (?P<y>\d{4})`,
	`(?P<y>\d{4})`,
)

func compile(patterns ...string) []*regexp.Regexp {
	out := make([]*regexp.Regexp, len(patterns))
	for i, p := range patterns {
		out[i] = regexp.MustCompile(`^\s*` + p + `\s*$`)
	}
	return out
}

// Parse reads text that is one date in a basic form, with or without a time and zone.
// Tokens are keyed on what it reads, so it is part of pseudonym algorithm 1 and must not
// change. A further form belongs in Read.
func Parse(text string, order Order) (Date, bool) {
	if len(text) > maxLength {
		return Date{}, false
	}
	if isISO(text) {
		d := Date{text: text, year: span{0, 4}, month: span{5, 7}, day: span{8, 10}}
		ok := d.resolve()
		return d, ok
	}
	return parseAs(basicForms, text, order)
}

// isISO recognises most of the dates that systems write, without an expression.
// It is true only of what the first form matches.
func isISO(text string) bool {
	rest, ok := cutShape(text, "0000-00-00")
	if !ok || rest == "" {
		return ok
	}
	if rest[0] != 'T' && rest[0] != ' ' {
		return false
	}
	if rest, ok = cutShape(rest[1:], "00:00:00"); !ok {
		return false
	}
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		if rest = strings.TrimLeft(fraction, "0123456789"); len(rest) == len(fraction) || len(fraction)-len(rest) > 9 {
			return false
		}
	}
	if rest == "" || rest == "Z" {
		return true
	}
	after, ok := cutShape(rest[1:], "00:00")
	return ok && after == "" && (rest[0] == '+' || rest[0] == '-')
}

// cutShape cuts off a prefix in which each 0 stands for any digit.
func cutShape(text, shape string) (string, bool) {
	if len(text) < len(shape) {
		return "", false
	}
	for i := range len(shape) {
		if shape[i] == '0' && text[i]-'0' > 9 || shape[i] != '0' && text[i] != shape[i] {
			return "", false
		}
	}
	return text[len(shape):], true
}

func parseAs(forms []*regexp.Regexp, text string, order Order) (Date, bool) {
	for _, form := range forms {
		match := form.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		part := func(name string) span {
			if i := form.SubexpIndex(name); i > 0 && match[2*i] >= 0 {
				return span{match[2*i], match[2*i+1]}
			}
			return span{}
		}
		d := Date{text: text, year: part("y"), month: part("m"), day: part("d"), ordinal: part("o"), weekday: part("w")}
		if a := part("a"); a != (span{}) && !d.decide(a, part("b"), order) {
			return Date{}, false
		}
		ok := d.resolve()
		return d, ok
	}
	return Date{}, false
}

// decide settles which of a and b is the day.
func (d *Date) decide(a, b span, order Order) bool {
	first, second := d.number(a), d.number(b)
	mayStartWithYear := !d.hasCentury() // as 17/07/24 may
	switch {
	case order == DayFirst, order == Unknown && first > 12 && !mayStartWithYear:
		d.day, d.month = a, b
	case order == MonthFirst, second > 12:
		d.month, d.day = a, b
	default:
		return false
	}
	return true
}

func (d *Date) resolve() bool {
	year, month, day := d.number(d.year), 1, 1
	if !d.hasCentury() {
		year = likeliestYear(year)
	}
	if d.month != (span{}) {
		d.Precision = Month
		if month = d.number(d.month); month == 0 {
			month = monthByName(d.part(d.month))
		}
	}
	if d.day != (span{}) {
		d.Precision, day = Day, d.number(d.day)
	}
	d.Civil = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, civilMonth, civilDay := d.Civil.Date()
	return isReadableYear(year) && int(civilMonth) == month && civilDay == day
}

// isReadableYear reports whether a year still has four digits after any shift.
func isReadableYear(year int) bool { return 1002 <= year && year <= 9997 }

func (d *Date) part(s span) string { return d.text[s.start:s.end] }

func (d *Date) number(s span) int {
	n, _ := strconv.Atoi(strings.TrimLeft(d.part(s), " ")) // not a number: 0, which is no day or month
	return n
}

func monthByName(name string) int {
	for m := time.January; m <= time.December; m++ {
		full := m.String()
		if strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) || m == time.September && strings.EqualFold(name, "sept") {
			return int(m)
		}
	}
	return 0
}
