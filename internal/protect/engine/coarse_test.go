package engine

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"
)

// coarse is one source under a profile that cuts dates to a unit, and shows ages.
func coarse(unit, fields, records string) scenario {
	s := one(fields, records)
	s.profile = "actions: {PII/DATE: generalize, BANKING: generalize}, " +
		"buckets: {DATE: {unit: " + unit + "}, OPENED: {unit: " + unit + "}, BIRTH_DATE: {ages: [18, 65]}}"
	s.call = func(_ *Engine, call *Call) { call.Now = time.Date(2026, time.December, 29, 0, 0, 0, 0, time.UTC) }
	return s
}

func TestADateIsCutToItsUnitInUTC(t *testing.T) {
	const held = `{"seen":["2026-12-31T23:05:09-02:00",1798765509000,"2026-12-24","2026-12","soon"]}`
	for unit, want := range map[string]string{
		"minute":  `"2027-01-01T01:05","2027-01-01T01:05","2026-12-24","2026-12"`,
		"hour":    `"2027-01-01T01","2027-01-01T01","2026-12-24","2026-12"`,
		"day":     `"2027-01-01","2027-01-01","2026-12-24","2026-12"`,
		"quarter": `"2027-Q1","2027-Q1","2026-Q4","2026-Q4"`,
	} {
		coarse(unit, seen, held).run(t).want(t, "a", `{"seen":[`+want+`,"[REDACTED]"]}`)
	}
}

func TestALabelMayEqualOrBeginItsOwnValue(t *testing.T) {
	const opened = "opened: {class: BANKING, namespace: OPENED}, " // a class whose values the leak check seeks
	coarse("hour", id+opened, `{"id":1,"opened":["2026-12-24","2026-12-24T13:05:00Z","20261225"]}`).run(t).
		want(t, "a", `{"id":"<id 1>","opened":["2026-12-24","2026-12-24T13","2026-12-25"]}`)
}

func TestDatesInTextGetTheUnit(t *testing.T) {
	const fields = id + seen + birth + note + "paid: {class: PII, namespace: DATE}, old: {drop: not needed}, hid: {class: PHI, namespace: DATE, action: redact}"
	const values = `"id":1,"seen":"2026-12-24T13:00:00Z","paid":"2026-12-24T17:45:10Z","born":"1984-03-11T23:00:00Z","old":"1990-05-17","hid":"2025-02-03"`
	for _, c := range []struct{ unit, text, want string }{
		{"month", "Called on 3 November 2026, and 2026-10-02T08:15:30Z.", "Called on 2026-11, and 2026-10."},
		{"hour", "Called on 3 November 2026 at 9:15 pm CET about it.", "Called on 2026-11-03T20 about it."},
		{"hour", "Since March 2026.", "Since 2026-03."},
		// A date that two fields hold shows what the text says, and the hour of neither.
		{"hour", "Paid 24 December 2026, due 25 December 2026.", "Paid 2026-12-24, due 2026-12-25."},
		{"hour", "Seen 2026-12-24T13:00:00Z and 2026-12-24 18:20.", "Seen 2026-12-24T13 and 2026-12-24T18."},
		{"month", "Seen on Thursday 24 December 2026.", "Seen on [REDACTED] 2026-12."},
		// What cannot be read is never left as it is.
		{"day", "Due 01/02/2027, or on 5 April, or 20270203.", "Due [REDACTED], or on [REDACTED], or [REDACTED]."},
		// A label is the very date, so none is given to a date that is otherwise hidden.
		{"day", "Born 11 March 1984, or 1984-03-11 23:00.", "Born [18, 65), or [18, 65)."},
		{"day", "Born 12 March 1984.", "Born [REDACTED]."},
		{"day", "Spouse DOB: 14 March 1961, seen 2 May 2026.", "Spouse DOB: [REDACTED], seen 2026-05-02."},
		{"day", "Moved 17 May 1990, ill 3 February 2025.", "Moved [REDACTED], ill [REDACTED]."},
	} {
		s := coarse(c.unit, fields, `{`+values+`,"note":`+strconv.Quote(c.text)+`}`)
		s.profile = "actions: {PII/DATE: generalize, PHI: redact}, buckets: {DATE: {unit: " + c.unit + "}, BIRTH_DATE: {ages: [18, 65]}}"
		wantNote(t, s, c.want)
	}
}

func TestABirthDateInTextWinsOverACoarseDateOfTheSameDay(t *testing.T) {
	wantNote(t, coarse("day", id+seen+birth+note, `{"id":1,"seen":"2020-03-12","born":"2020-03-12","note":"Born 12 March 2020."}`), "Born [REDACTED].")
}

func TestTextIsShiftedWhereAnyDateIs(t *testing.T) {
	s := coarse("day", id+seen+note+"visit: {class: PHI, namespace: DATE}", `{"id":1,"seen":"2026-12-24T13:05:00Z","note":"On 2026-12-24 and 2024-07-01."}`)
	wantNote(t, s, "On 2026-12-24 and "+moved(seenAt).Format(time.DateOnly)+".")
}

func TestYearsLeaveTheDatesInTextAlone(t *testing.T) {
	s := one(id+seen+note, `{"id":1,"note":"On 1 July 2024."}`)
	s.profile = "actions: {PII/DATE: generalize}, buckets: {DATE: {years: 1}}"
	wantNote(t, s, "On 1 July 2024.")
}

func wantNote(t *testing.T, s scenario, want string) {
	t.Helper()
	shown := s.run(t).records("a")
	var record struct{ Note string }
	if err := json.Unmarshal([]byte(shown), &record); err != nil || record.Note != want {
		t.Errorf("got %s\nwant the note %s", shown, want)
	}
}
