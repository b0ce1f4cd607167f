package scrub

import (
	"regexp"
	"strings"
	"time"
)

// Many systems store a day as its local midnight in UTC, so that a birth on 12 March in
// Paris is 1984-03-11T23:00:00Z. Any quarter of an hour in UTC may be such a midnight.

// quarterHourInUTC matches the end of such a time, and captures the hour. A time with no zone may be in UTC.
var quarterHourInUTC = regexp.MustCompile(`[T ](\d\d):(?:00|15|30|45)(?::00(?:\.0+)?)? ?(?:Z|UTC|GMT|\+00(?::?00)?)?$`)

// firstEasternMidnight is the hour in UTC at which the next day starts in the easternmost zone.
const firstEasternMidnight = "10"

func mayBeMidnight(timestamp string) bool {
	return strings.Contains(timestamp, "00:00:00") || quarterHourInUTC.MatchString(timestamp)
}

// addEasternDay indexes the day after a time's own, if the time may be that day's midnight.
func (x *index) addEasternDay(timestamp string) {
	clock := quarterHourInUTC.FindStringSubmatch(timestamp)
	if clock == nil || clock[1] < firstEasternMidnight {
		return
	}
	if date, isDate := parseDate(timestamp); isDate {
		nextDay := date.Civil.AddDate(0, 0, 1)
		x.addDate(Known{Kind: Date, Value: nextDay.Format(time.DateOnly)}, redaction)
	}
}
