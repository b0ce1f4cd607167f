package bucket

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/text/dates"
)

// calendar is a scale of true dates that are cut to a unit, in UTC. A date that is
// written less finely than the unit keeps its own, so that no precision is made up.
type calendar policy.Unit

// Calendar returns the scale that cuts dates to a unit.
func Calendar(unit policy.Unit) Scale { return calendar(unit) }

// layouts holds how the label of each unit but the quarter is written.
var layouts = map[policy.Unit]string{
	policy.Minute: "2006-01-02T15:04",
	policy.Hour:   "2006-01-02T15",
	policy.Day:    time.DateOnly,
	policy.Month:  "2006-01",
	policy.Year:   "2006",
}

func (c calendar) Generalize(text string, order dates.Order) (string, bool) {
	moment, isDate := dates.ReadMoment(text, order)
	if !isDate {
		return "", false
	}
	return labelOf(moment.Instant, max(policy.Unit(c), unitOf(moment))), true
}

func (c calendar) Range(label string) (Range, bool) {
	start, unit, ok := readLabel(label)
	if !ok || unit < policy.Unit(c) {
		return Range{}, false
	}
	return Range{Low: Seconds(start), High: Seconds(next(start, unit))}, true
}

// Edge takes a label, or a time in ISO 8601, at which a bucket starts.
func (c calendar) Edge(typed string) (Edge, bool) {
	start, _, ok := readLabel(typed)
	if !ok {
		moment, _ := dates.ReadMoment(typed, dates.Unknown)
		start = moment.Instant
		ok = moment.HasTime
	}
	bucketStart, _, isInCalendar := readLabel(labelOf(start, policy.Unit(c)))
	if !ok || !isInCalendar || !bucketStart.Equal(start) {
		return Edge{}, false
	}
	// A source that compares dates as text puts 2026-12-24 before 2026-12-24T00:00:00Z.
	sent := strings.TrimSuffix(start.Format(time.RFC3339), "T00:00:00Z")
	return Edge{At: Seconds(start), Sent: sent}, true
}

func (c calendar) EdgeWords() []string {
	unit := policy.Unit(c)
	example := labelOf(time.Date(2026, time.December, 24, 13, 5, 0, 0, time.UTC), unit)
	return []string{fmt.Sprintf("the start of any %s in UTC, written as %s is", unit, example)}
}

// Coarsen returns the label, under a unit, of the bucket that holds a finer one.
func Coarsen(label string, unit policy.Unit) (string, bool) {
	start, own, ok := readLabel(label)
	if !ok {
		return "", false
	}
	return labelOf(start, max(unit, own)), true
}

// Seconds returns where an instant lies on the line of a calendar.
func Seconds(instant time.Time) *big.Rat {
	seconds := big.NewRat(instant.Unix(), 1)
	if instant.Nanosecond() == 0 {
		return seconds
	}
	return seconds.Add(seconds, big.NewRat(int64(instant.Nanosecond()), int64(time.Second)))
}

func unitOf(moment dates.Moment) policy.Unit {
	switch {
	case moment.HasTime:
		return policy.Minute
	case moment.Precision == dates.Day:
		return policy.Day
	case moment.Precision == dates.Month:
		return policy.Month
	default:
		return policy.Year
	}
}

func labelOf(instant time.Time, unit policy.Unit) string {
	if unit == policy.Quarter {
		return fmt.Sprintf("%04d-Q%d", instant.Year(), (instant.Month()+2)/3)
	}
	return instant.Format(layouts[unit])
}

// readLabel returns where a bucket starts, and its unit.
func readLabel(label string) (time.Time, policy.Unit, bool) {
	if year, quarter, isQuarter := strings.Cut(label, "-Q"); isQuarter {
		start, yearErr := time.Parse(layouts[policy.Year], year)
		number, numberErr := strconv.Atoi(quarter)
		start = start.AddDate(0, 3*(number-1), 0)
		isValid := yearErr == nil && numberErr == nil && labelOf(start, policy.Quarter) == label
		return start, policy.Quarter, isValid
	}
	for unit, layout := range layouts {
		if len(layout) == len(label) {
			start, err := time.Parse(layout, label)
			return start, unit, err == nil
		}
	}
	return time.Time{}, policy.NoUnit, false
}

// next returns the start of the bucket after the one that starts at an instant.
func next(start time.Time, unit policy.Unit) time.Time {
	switch unit {
	case policy.Minute:
		return start.Add(time.Minute)
	case policy.Hour:
		return start.Add(time.Hour)
	case policy.Day:
		return start.AddDate(0, 0, 1)
	case policy.Month:
		return start.AddDate(0, 1, 0)
	case policy.Quarter:
		return start.AddDate(0, 3, 0)
	default:
		return start.AddDate(1, 0, 0)
	}
}
