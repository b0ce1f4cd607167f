package source

import "testing"

func TestNoTextRidesOnAnOutcome(t *testing.T) {
	for reported, want := range map[[2]string]Outcome{
		{"ANSWERED", "Ada"}:             {Answered, ""},
		{"FAILED", "NOT_JSON"}:          {Failed, NotJSON},
		{"REFUSED", "TOO_MANY_RECORDS"}: {Refused, TooManyRecords},
		{"FAILED", "Ada"}:               {Failed, Internal},
		{"Ada", ""}:                     {Failed, Internal},
	} {
		if got := ParseOutcome(reported[0], reported[1]); got != want {
			t.Errorf("%q: got %v, want %v", reported, got, want)
		}
	}
}
