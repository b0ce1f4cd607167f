package dates

import "testing"

func TestShiftKeepsTheWrittenForm(t *testing.T) {
	for _, c := range []struct {
		in    string
		order Order
		days  int
		want  string
	}{
		{"2024-02-28", Unknown, 2, "2024-03-01"},
		{"1976-01-19T22:58:16-05:00", Unknown, -19, "1975-12-31T22:58:16-05:00"},
		{"2021-01-01 00:00:00.250Z", Unknown, 31, "2021-02-01 00:00:00.250Z"},
		{"20240131", Unknown, 1, "20240201"},
		{"31.01.2024", Unknown, 1, "01.02.2024"},
		{"31/01/2024", Unknown, 1, "01/02/2024"},
		{"1/31/2024 9:05 PM", Unknown, 1, "2/1/2024 9:05 PM"},
		{"01/02/2024", DayFirst, 1, "02/02/2024"},
		{"01/02/2024", MonthFirst, 1, "01/03/2024"},
		{"March 31st, 2024", Unknown, 2, "April 2nd, 2024"},
		{"31-JAN-2024", Unknown, 1, "01-FEB-2024"},
		{"30 June 2024", Unknown, 1, "1 July 2024"},
		{"2024-03", Unknown, 40, "2024-04"},
		{"2024", Unknown, -200, "2023"},
	} {
		d, ok := Parse(c.in, c.order)
		if !ok {
			t.Errorf("%q was not read", c.in)
		} else if got := d.Shift(c.days); got != c.want {
			t.Errorf("%q %+d days = %q, want %q", c.in, c.days, got, c.want)
		}
	}
}

func TestParseDoesNotGuess(t *testing.T) {
	for _, in := range []string{
		"", "01/02/2024", "2024-02-30", "2024-13-01", "13/13/2024", "Maybe 2024", "1790345612", "0001-01-01",
		"2024-01-01 called Ann", "1/2/24",
	} {
		if _, ok := Parse(in, Unknown); ok {
			t.Errorf("%q was read as a date", in)
		}
	}
}
