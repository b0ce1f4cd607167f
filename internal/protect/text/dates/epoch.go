package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	secondsPerDay      = 24 * 60 * 60
	millisecondsPerDay = 1000 * secondsPerDay
)

var (
	// bareEpoch is a count of unknown units since 1970.
	bareEpoch = regexp.MustCompile(`^\s*(-?[1-9]\d{8,18})(?:\.\d{1,9})?\s*$`)
	// dotNetEpoch is the /Date(1719826200000+0200)/ of .NET and OData 2, which counts milliseconds.
	dotNetEpoch = regexp.MustCompile(`^\s*\\?/Date\((-?\d{1,15})([+-]\d{4})?\)\\?/\s*$`)
)

// IsEpoch reports whether the date is written as a count of seconds, or of a finer unit, since 1970.
func (d Date) IsEpoch() bool { return d.unitsPerDay != 0 }

func readEpoch(text string) (Date, bool) {
	if isISO(text) { // which spares most dates the patterns
		return Date{}, false
	}
	if match := bareEpoch.FindStringSubmatchIndex(text); match != nil {
		return readBareEpoch(text, span{match[2], match[3]})
	}
	if match := dotNetEpoch.FindStringSubmatchIndex(text); match != nil {
		count := span{match[2], match[3]}
		return epochDate(text, count, millisecondsPerDay, zoneAtStart(text[count.end:]))
	}
	return Date{}, false
}

// zoneAtStart returns the offset that a text starts with, or else UTC.
func zoneAtStart(text string) *time.Location {
	offset, _, _ := strings.Cut(text, ")")
	inZone, err := time.Parse("-0700", offset)
	if err != nil {
		return time.UTC
	}
	_, seconds := inZone.Zone()
	return time.FixedZone("", seconds)
}

// readBareEpoch tells a count's unit by its length. A shift in the wrong unit would
// hardly hide the date, so a count that may well mean something else is not read.
func readBareEpoch(text string, count span) (Date, bool) {
	digits := strings.TrimPrefix(text[count.start:count.end], "-")
	unitsPerDay, isUnitKnown := unitsPerDayOf(len(digits))
	isAllNines := strings.Trim(digits, "9") == ""
	if !isUnitKnown || isAllNines || isCompactDate(digits) {
		return Date{}, false
	}
	d, ok := epochDate(text, count, unitsPerDay, time.UTC)
	if !ok {
		return Date{}, false
	}

	// Today's times have 10, 13 or 16 digits. A round one is far likelier than a midnight early in 1970.
	hasUsualLength := d.units() > 0 && slices.Contains([]int{10, 13, 16}, len(digits))
	isUnitInDoubt := !hasUsualLength && d.mayBeFinerMidnight()
	return d, !d.mayBeCoarserPlaceholder() && !isUnitInDoubt
}

// mayBeCoarserPlaceholder reports whether the count is the turn of a year in the next
// coarser unit. The last second of 9999, taken for milliseconds, is a time in 1978.
func (d Date) mayBeCoarserPlaceholder() bool {
	if d.unitsPerDay == secondsPerDay {
		return false
	}
	coarser := instant(d.units(), d.unitsPerDay/1000)
	return 0 <= coarser.Year() && coarser.Year() <= 10000 && isTurnOfYear(coarser)
}

// mayBeFinerMidnight reports whether the count is a midnight in the next finer unit. Close
// to 1970, such a count is as short as those of other years are in this unit.
func (d Date) mayBeFinerMidnight() bool { return d.units()%(d.unitsPerDay*1000) == 0 }

// unitsPerDayOf returns the unit of a count with so many digits. One of 17 or 18 digits
// has none: it may be nanoseconds, or the ticks of .NET or Windows.
func unitsPerDayOf(digits int) (int64, bool) {
	switch digits {
	case 9, 10:
		return secondsPerDay, true
	case 11, 12, 13:
		return millisecondsPerDay, true
	case 14, 15, 16:
		return 1000 * millisecondsPerDay, true
	case 19:
		return 1000 * 1000 * millisecondsPerDay, true
	default:
		return 0, false
	}
}

// isCompactDate reports whether digits are likelier to be YYYYMMDD and a time than a count.
func isCompactDate(digits string) bool {
	day, err := time.Parse("20060102", digits[:8])
	if err != nil {
		return false
	}
	hasMinutesOrSeconds := len(digits) == 12 || len(digits) == 14
	return isInLivingYears(day) || (hasMinutesOrSeconds && isTurnOfYear(day))
}

func epochDate(text string, count span, unitsPerDay int64, zone *time.Location) (Date, bool) {
	units, err := strconv.ParseInt(text[count.start:count.end], 10, 64)
	if err != nil {
		return Date{}, false
	}
	year, month, day := instant(units, unitsPerDay).In(zone).Date()
	civil := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return Date{Civil: civil, Precision: Day, text: text, count: count, unitsPerDay: unitsPerDay}, isReadableYear(year)
}

// instant returns the time that a count stands for, to the second.
func instant(units, unitsPerDay int64) time.Time {
	unitsPerSecond := unitsPerDay / secondsPerDay
	return time.Unix(units/unitsPerSecond, 0).UTC()
}

// epochTime returns the time that an epoch stands for, with its fraction of a second.
func (d Date) epochTime() time.Time {
	unitsPerSecond := d.unitsPerDay / secondsPerDay
	unit := time.Second / time.Duration(unitsPerSecond)
	units := d.units()
	rest := time.Duration(units%unitsPerSecond) * unit

	decimals, hasDecimals := strings.CutPrefix(strings.TrimSpace(d.text[d.count.end:]), ".")
	if hasDecimals {
		fraction := fractionOfSecond(decimals) / time.Duration(unitsPerSecond)
		if units < 0 {
			fraction = -fraction
		}
		rest += fraction
	}
	return instant(units, d.unitsPerDay).Add(rest)
}

func (d Date) units() int64 {
	units, _ := strconv.ParseInt(d.part(d.count), 10, 64) // epochDate has read it
	return units
}

func (d Date) shiftEpoch(days int) string {
	shifted := d.units() + int64(days)*d.unitsPerDay
	return d.text[:d.count.start] + strconv.FormatInt(shifted, 10) + d.text[d.count.end:]
}
