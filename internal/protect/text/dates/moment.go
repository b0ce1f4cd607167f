package dates

import (
	"strings"
	"time"
)

// Moment is where a date lies in time.
type Moment struct {
	// Instant is in UTC. A time without a zone is taken as UTC, and a date without a time as its first midnight.
	Instant time.Time
	// HasTime is set if the time of day is known. Otherwise Precision is the smallest unit that is.
	HasTime   bool
	Precision Precision
}

var (
	clockLayouts = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	zoneLayouts  = []string{"Z07:00", "", "Z0700", "Z07"}
)

// ReadMoment reads text that is one date in any known form.
func ReadMoment(text string, order Order) (Moment, bool) {
	if instant, ok := readISOTime(text); ok {
		return Moment{Instant: instant.UTC(), HasTime: true, Precision: Day}, true
	}
	date, ok := Read(text, order)
	return Moment{Instant: date.Civil, Precision: date.Precision}, ok
}

func readISOTime(text string) (time.Time, bool) {
	if !strings.Contains(text, ":") {
		return time.Time{}, false
	}
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, clock := range clockLayouts {
		for _, zone := range zoneLayouts {
			instant, err := time.Parse(clock+zone, text)
			if err == nil {
				return instant, true
			}
		}
	}
	return time.Time{}, false
}

// End returns the first instant after the moment.
func (m Moment) End() time.Time {
	switch {
	case m.HasTime:
		return m.Instant.Add(time.Nanosecond)
	case m.Precision == Day:
		return m.Instant.AddDate(0, 0, 1)
	case m.Precision == Month:
		return m.Instant.AddDate(0, 1, 0)
	default:
		return m.Instant.AddDate(1, 0, 0)
	}
}
