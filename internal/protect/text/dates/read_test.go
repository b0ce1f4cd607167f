package dates

import (
	"strconv"
	"testing"
	"time"
)

func TestFurtherFormsAreShiftedInTheirOwnLayout(t *testing.T) {
	layouts := []string{
		time.RFC1123, time.RFC1123Z, time.RFC850, time.RFC822, time.RubyDate,
		"02-Jan-06", "02-Jan-06 03.04.05.000000 PM", "02Jan2006", "02Jan06:15:04:05", "02/Jan/2006:15:04:05 -0700", "2006-Jan-02",
		"Mon Jan 02 15:04:05 MST 2006", "Mon Jan 02 2006 15:04:05 GMT-0700 (Central European Summer Time)",
		"2006-01-02 15:04:05 -0700 MST", "2006-01-02T15:04:05-07:00[Europe/Paris]", "2006:01:02 15:04:05", "20060102150405.0Z",
		"Mon, 02 Jan 2006 15:04:05 -0700 (MST)", "Mon, 02 Jan 2006 15:04:05 -0700 (GMT-07:00)",
		"Monday, January 2, 2006", "Monday 2 January 2006", "Mon 02.01.2006", "02/01/06", "02.01.06 15:04", "2006年01月02日",
	}
	first := time.Date(2023, time.December, 1, 9, 30, 0, 0, time.FixedZone("CEST", 2*60*60))
	for _, layout := range layouts {
		for days := range 400 {
			from := first.AddDate(0, 0, days)
			d, ok := Read(from.Format(layout), DayFirst)
			if !ok {
				t.Fatalf("%q was not read", from.Format(layout))
			}
			if got, want := d.Shift(-200), from.AddDate(0, 0, -200).Format(layout); got != want {
				t.Fatalf("%q became %q, want %q", from.Format(layout), got, want)
			}
		}
	}
}

func TestPaddingDoesNotShowTheTrueDay(t *testing.T) {
	for text, days := range map[string]int{"Mon Jul  1 09:30:00 2024": 35, "Mon Jul 15 09:30:00 2024": 21} {
		d, _ := Read(text, Unknown)
		if got := d.Shift(days); got != "Mon Aug 05 09:30:00 2024" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// An epoch may go unread, but seldom. Only in the first months of 1970 is it read in the wrong unit.
func TestEpochsAreReadInTheirUnit(t *testing.T) {
	for _, write := range []func(time.Time) int64{time.Time.Unix, time.Time.UnixMilli, time.Time.UnixMicro} {
		all, unread := 0, 0
		for day := midnight(1930, 1, 1); day.Year() < 2060; day = day.AddDate(0, 0, 1) {
			if day.Year() == 1970 && day.Month() <= time.April {
				continue
			}
			all++
			text := strconv.FormatInt(write(day), 10)
			d, ok := Read(text, Unknown)
			if !ok || d.IsPlaceholder() {
				unread++
				continue
			}
			if d.IsEpoch() && d.Shift(9) != strconv.FormatInt(write(day.AddDate(0, 0, 9)), 10) {
				t.Fatalf("%s, which is %s, became %s", text, day, d.Shift(9))
			}
			if !d.IsEpoch() && (day.Year() < 1970 || day.Year() > 1976) {
				t.Fatalf("%s, which is %s, was taken for YYYYMMDD", text, day)
			}
		}
		if unread > all*6/100 {
			t.Errorf("%d of %d days were not read", unread, all)
		}
	}
}

func TestReadDoesNotGuess(t *testing.T) {
	for _, text := range []string{
		"17/07/24", "1/2/24", "17 Jul 09:30:00", "2024-07-01 ANN", "2024-07-01 09:30 (Ann Rowe)", "2024-07-01 09:30 (ANN)", "Monica 1 July 2024",
		"45474", "240701", "2024070109", "20240701093000123", "638554230000000000", "0447897600", "/Date()/",
	} {
		if _, ok := Read(text, Unknown); ok {
			t.Errorf("%q was read as a date", text)
		}
	}
}

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		"/Date(447894000000+0100)/": "1984-03-12", "447894000000": "1984-03-11", "198403120930": "1984-03-12",
		"3/17/84": "1984-03-17", "March 1984": "1984-03", "12-MAR-44": "",
	} {
		if got, _ := Canonical(text, Unknown); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryDatesAreNoPlaceholders(t *testing.T) {
	for _, text := range []string{"1902-06-01", "1970-01-02", "1970", "2020-01-01", "01-JAN-24", "2024-12-31", "2060-05-17"} {
		if d, ok := Read(text, Unknown); !ok || d.IsPlaceholder() {
			t.Errorf("%q would not be shifted", text)
		}
	}
}

func TestRoundEpochsAreShifted(t *testing.T) {
	for text, want := range map[string]string{"1728000000": "1728086400", "1728000000000": "1728086400000", "1700000000": "1700086400"} {
		if d, ok := Read(text, Unknown); !ok || d.Shift(1) != want {
			t.Errorf("%s was not shifted to %s", text, want)
		}
	}
}

func TestDatesOfRepeatedDigitsArePlaceholders(t *testing.T) {
	for _, text := range []string{"1911-11-11", "1111-11-11", "2222-02-22", "11-NOV-11", "22-FEB-22", "1999-09-09"} {
		if d, ok := Read(text, Unknown); !ok || !d.IsPlaceholder() {
			t.Errorf("%q is no placeholder", text)
		}
	}
}
