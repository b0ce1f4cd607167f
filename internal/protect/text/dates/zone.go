package dates

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// zoneHours has the offsets of the names that are common and mean one zone. It lacks those
// that mean several: AST, CST and IST. A place such as Europe/Paris is not looked up, since
// the result would depend on the machine's own tables.
var zoneHours = map[string]float64{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
	"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
	"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3,
	"PKT": 5, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10,
}

var numericOffset = regexp.MustCompile(`([+-])(\d{1,2})(?::?(\d{2}))?\b`)

// zoneOffset returns how far ahead of UTC a zone is, or false if that is not known. No zone is UTC.
func zoneOffset(zone string, isMailDate bool) (time.Duration, bool) {
	zone, place, _ := strings.Cut(strings.TrimSpace(zone), "[")
	if zone == "" {
		return 0, place == "" || place == "UTC]"
	}
	if match := numericOffset.FindStringSubmatch(zone); match != nil {
		offset, isValid := clockTime(match[2], match[3], "", "")
		if match[1] == "-" {
			return -offset, isValid
		}
		return offset, isValid
	}

	name, _, _ := strings.Cut(strings.Trim(zone, "()"), " ")
	if name == "CST" && isMailDate { // RFC 5322 gives it to North America
		return -6 * time.Hour, true
	}
	hours, isKnown := zoneHours[strings.ToUpper(name)]
	return time.Duration(hours * float64(time.Hour)), isKnown
}

// timeInProse is stricter than the time in a field, since other words follow it. It takes an
// offset only after seconds, so that 13:00-14:00 is no zone, and it takes no unknown word for one.
var timeInProse = regexp.MustCompile(`^(?:[Tt_]|,? {1,2}| at )\d{1,2}:\d{2}` +
	`(?::\d{2}(?:[.,]\d{1,9})?(?:[+-]\d{2}(?::?\d{2})?| [+-]\d{4})?)?(?: ?[AaPp][Mm]\b)?` +
	`(?: ?(?:AST|CST|IST|` + strings.Join(slices.Sorted(maps.Keys(zoneHours)), "|") + `)\b(?:[+-]\d{1,2}(?::?\d{2})?)?)?`)

// TimeLength returns the length of the time of day, with its zone, that starts the text after a date. It is 0 if there is none.
func TimeLength(afterDate string) int { return len(timeInProse.FindString(afterDate)) }
