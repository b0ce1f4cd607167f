package dates

import "time"

const (
	maxReadLength = 128

	weekdayFirst = `(?:(?P<w>(?i:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?i:day)?)\.?,? )?`
	anyYear      = `(?P<y>\d{4}|\d{2})`

	// What follows a date is shown as it is, so a zone's name must not be just any word.
	zoneName  = `(?:[Zz]|UTC|MSK|[A-Z]{1,4}T)`
	zoneTitle = `(?:\[(?:UTC|[A-Za-z]+/[\w/+-]+)\]| \([A-Za-z ]+ Time\)| \(` + zoneName + `(?:[+-]\d{1,2}(?::?\d{2})?)?\))`
	anyZone   = `(?: ?` + zoneName + `)?(?: ?[+-]\d{1,2}(?::?\d{2})?)?(?: ` + zoneName + `)?` + zoneTitle + `?`
	timeOfDay = `\d{1,2}[:.]\d{2}(?:[:.]\d{2}(?:[.,:]\d{1,9})?)?(?: ?[AaPp][Mm])?` + anyZone
	anyClock  = `(?:(?:[Tt_]|,? {1,2}| at )` + timeOfDay + `)?`
)

// furtherForms are the forms that Read knows and Parse does not.
var furtherForms = compile(
	// 2024-07-01 09:30:00 +0000 UTC, and EXIF's 2024:07:01 09:30:00
	weekdayFirst+`(?P<y>\d{4})[-/.:](?P<m>\d{1,2})[-/.:](?P<d>\d{1,2})`+anyClock,
	// LDAP's and HL7's 20240701093000.0Z
	`(?P<y>\d{4})(?P<m>\d{2})(?P<d>\d{2})T?\d{6}\.\d{1,9}(?:Z|[+-]\d{4})?`,
	// Mon 01.07.2024
	weekdayFirst+`(?P<d>\d{1,2})\.(?P<m>\d{1,2})\.(?P<y>\d{4})`+anyClock,
	// 7/17/24
	weekdayFirst+`(?P<a>\d{1,2})[-/.](?P<b>\d{1,2})[-/.]`+anyYear+anyClock,
	// RFC 1123, RFC 850 and Oracle's 17-JUL-24
	weekdayFirst+ordinalDay+`(?: of |[- /])`+namedMonth+`,?[- /]`+anyYear+anyClock,
	// SAS's 17JUL24:09:30:00, and 17/Jul/2024:09:30:00 +0000 in a web server's log
	`(?P<d>\d{1,2})[-/]?(?P<m>[A-Za-z]{3})[-/]?`+anyYear+`(?:[: ]`+timeOfDay+`)?`,
	// JavaScript's Mon Jul 01 2024 09:30:00 GMT+0200, and SQL Server's Jul  1 2024  9:30AM
	weekdayFirst+namedMonth+`[- /]`+paddedDay+`,?[- /](?P<y>\d{4})`+anyClock,
	// C's and Java's Mon Jul  1 09:30:00 CEST 2024
	weekdayFirst+namedMonth+` `+paddedDay+` `+timeOfDay+` (?P<y>\d{4})`,
	// 2024-Jul-17
	`(?P<y>\d{4})[- /]`+namedMonth+`[- /](?P<d>\d{1,2})`+anyClock,
	// Chinese, Japanese and Korean
	`(?P<y>\d{4})[年년] ?(?P<m>\d{1,2})[月월] ?(?P<d>\d{1,2})[日일]`+anyClock,
)

// paddedDay takes in a space that pads the day, which would show that the true day has one digit.
const paddedDay = `(?P<d> ?\d{1,2})(?P<o>st|nd|rd|th)?`

// Read reads text that is one date in any known form: those of Parse, epochs, and
// forms with a weekday, a zone's name or a year of two digits.
func Read(text string, order Order) (Date, bool) {
	if len(text) > maxReadLength {
		return Date{}, false
	}
	if d, ok := readEpoch(text); ok {
		return d, true
	}
	if d, ok := Parse(text, order); ok {
		return d, true
	}
	return parseAs(furtherForms, text, order)
}

// Canonical returns a date as 2024-07-01, 2024-07 or 2024, for comparing it with another.
// It is false if the text is no date, or leaves its century in doubt.
func Canonical(text string, order Order) (string, bool) {
	d, ok := Read(text, order)
	if !ok || d.isCenturyInDoubt() {
		return "", false
	}
	layouts := [...]string{Year: "2006", Month: "2006-01", Day: time.DateOnly}
	return d.Civil.Format(layouts[d.Precision]), true
}

// YearOf returns a date's year, even if it is unknown whether its day or its month comes
// first. It is false if the text is no date, or leaves its century in doubt.
func YearOf(text string) (int, bool) {
	if d, ok := Read(text, Unknown); ok {
		return d.Civil.Year(), !d.isCenturyInDoubt()
	}
	d, ok := Parse(text, DayFirst)
	return d.Civil.Year(), ok
}

func (d Date) hasCentury() bool { return d.year.end-d.year.start != 2 }

// likeliestYear puts a year of two digits between 1950 and 2049, as Oracle and X.509 do.
func likeliestYear(short int) int {
	if short < 50 {
		return 2000 + short
	}
	return 1900 + short
}

// isCenturyInDoubt reports whether the year is as likely a birth in the last century as a
// term in this one. A shift is the same in both.
func (d Date) isCenturyInDoubt() bool { return !d.hasCentury() && d.Civil.Year() >= 2030 }

// PossibleYears returns the date's year or, if that is written with two digits, the two years that it may be.
func (d Date) PossibleYears() []int {
	year := d.Civil.Year()
	if d.hasCentury() {
		return []int{year}
	}
	return []int{1900 + year%100, 2000 + year%100}
}
