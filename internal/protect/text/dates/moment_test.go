package dates

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// spellMoment writes all that a moment claims to know.
func spellMoment(m Moment, ok bool) string {
	switch {
	case !ok:
		return ""
	case m.Instant.Location() != time.UTC:
		return "not in UTC"
	case m.HasTime:
		return m.Instant.Format(time.RFC3339Nano)
	default:
		return m.Instant.Format([]string{"2006", "2006-01", time.DateOnly}[m.Precision])
	}
}

func TestReadMoment(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-07-01T09:30:00Z": {
			"2024-07-01T09:30:00Z", "2024-07-01t09:30:00z", "2024-07-01T09:30", " 2024-07-01 09:30:00 ", "2024-07-01_09.30.00",
			"2024-07-01 11:30:00+02", "2024-07-01 15:00:00+05:30", "2024-06-30T23:30:00-1000", "2024-07-01 15:00 +530",
			"2024-07-01 11:30:00 +0200 CEST", "2024-07-01T11:30:00+02:00[Europe/Paris]", "2024-07-01T09:30:00[UTC]",
			"2024-07-01T07:30:00-02:00[Etc/GMT+2]", "2024:07:01 09:30:00", "2024-07-01 19:00 ACST", "2024-07-01 11:30 (CEST)",
			"20240701T0930", "202407010930", "20240701113000+0200", "20240701093000.0Z",
			"01.07.2024 11:30:00.00 CEST", "7/1/24 9:30 AM", "07/01/2024 6:30pm JST", "7/1/2024 12:30 AM AKST",
			"Mon, 01 Jul 2024 09:30:00 GMT", "Mon, 1 Jul 2024 11:30 +0200 (CEST)", "1 Jul 2024 03:30 CST", "1 Jul 2024 09:30 UT",
			"Monday, 01-Jul-24 05:30:00 EDT", "1st of July 2024 at 9:30", "July 1st, 2024, 9:30", "01JUL24:09:30:00",
			"01/Jul/2024:11:30:00 +0200", "Jul  1 2024  9:30AM", "Mon Jul  1 11:30:00 CEST 2024", "Mon Jul 1 09:30:00 2024",
			"Mon Jul 01 2024 11:30:00 GMT+0200 (Central European Summer Time)", "2024-Jul-01 09:30", "2024年7月1日 9:30",
			"1719826200", "1719826200000", "1719826200000000", "1719826200000000000", "/Date(1719826200000+0200)/",
		},
		"2024-07-01T09:30:00.25Z": {
			"2024-07-01T09:30:00.250", "2024-07-01 11:30:00,25+02", "Jul 1 2024 9:30:00:250AM", "1719826200.25", "1719826200250", "1719826200250.0",
		},
		"1960-03-12T23:59:59.75Z": {"-309398400250", "-309398400.25"},
		"2024-07-01T12:05:00Z":    {"7/1/2024 12:05 PM"},
		"2024-07-02T00:00:00Z":    {"2024-07-01T24:00:00Z"},
		"2016-12-31T23:59:59Z":    {"2016-12-31T23:59:60Z"},
		// The time in UTC is not known.
		"2024-07-01": {
			"2024-07-01", "20240701", "01-JUL-24", "2024-07-01Z", "2024-07-01+02:00", "1 July 2024 -05:00", "2024-07-01 25:00:00", "7/1/24 13:00 PM",
			"2024-07-01 09:30 IST", "Mon Jul 1 09:30:00 CST 2024", "2024-07-01T09:30:00[Europe/Paris]", "2024-07-01 09:30 +99",
		},
		"2024-07": {"2024-07", "July 2024"},
		"2024":    {"2024"},
		// Placeholders.
		"1900-01-01":           {"1900-01-01"},
		"0001-01-01":           {"0001-01-01", "0001-01-01T00:00:00+01:00"},
		"9999-12-31":           {"9999-12-31", "12/31/9999", "9999-12-31T23:59:59-05:00"},
		"9999-12-31T23:59:59Z": {"9999-12-31 23:59:59", "9999-12-31 23:59:59+00"},
		"": {
			"", "soon", "infinity", "0", "0000-00-00", "0001-00-32", "2024-02-30T09:30:00Z", "2024-07-01 BC", "12-MAR-44", "31-DEC-99", "01-JAN-00",
		},
	} {
		for _, text := range texts {
			if got := spellMoment(ReadMoment(text, MonthFirst)); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
	if _, ok := ReadMoment("01/02/2024 09:30", Unknown); ok {
		t.Error("the order of day and month was guessed")
	}
}

func TestAnInstantIsReadBackFromEveryLayout(t *testing.T) {
	layouts := []string{
		time.RFC3339, time.RFC1123Z, time.RubyDate, "2006-01-02 15:04:05-0700", "01/02/2006 3:04:05 PM -07:00", "20060102T150405-0700",
	}
	random := rand.New(rand.NewPCG(16, 16))
	for range 300 {
		zone := time.FixedZone("", (random.IntN(105)-48)*15*60)
		instant := time.Unix(1_000_000_000+random.Int64N(900_000_000), 0).In(zone)
		texts := []string{fmt.Sprint(instant.UnixMilli()), instant.UTC().Format(time.UnixDate)}
		for _, layout := range layouts {
			texts = append(texts, instant.Format(layout))
		}
		for _, text := range texts {
			if got, _ := ReadMoment(text, MonthFirst); !got.HasTime || !got.Instant.Equal(instant) {
				t.Errorf("%q: got %+v, want %s", text, got, instant.UTC())
			}
		}
	}
}

func TestTimeLength(t *testing.T) {
	for after, want := range map[string]string{
		"T13:05:22.5+02:00, then": "T13:05:22.5+02:00",
		"T13:05:22Z.":             "T13:05:22Z",
		" at 1:05 pm CET and":     " at 1:05 pm CET",
		", 13:05 GMT+2 and":       ", 13:05 GMT+2",
		" 13:00-14:00":            " 13:00",
		" 13:05 SENT by":          " 13:05",
		" 13:05 amended":          " 13:05",
		" 13 items":               "",
	} {
		if got := after[:TimeLength(after)]; got != want {
			t.Errorf("%q: got %q", after, got)
		}
	}
}

func BenchmarkReadMoment(b *testing.B) {
	for _, text := range []string{"2024-07-01T09:30:00.25Z", "2024-07-01T09:30:00", "2024-07-01", "1719826200000", "2024-07-01 11:30:00+02"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				ReadMoment(text, Unknown)
			}
		})
	}
}
