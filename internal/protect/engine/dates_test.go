package engine

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/tool"
)

const (
	seen  = "seen: {class: PII, namespace: DATE}, "
	birth = "born: {class: PII, namespace: BIRTH_DATE}, "
)

// moved returns a time as person 1's offset moves it.
func moved(t time.Time) time.Time {
	return t.AddDate(0, 0, testScope.Persona(person("1")).Offset())
}

var seenAt = time.Date(2024, time.July, 1, 9, 30, 0, 0, time.UTC)

func wantSeen(t *testing.T, held, shown string) {
	t.Helper()
	out := one(id+seen, `{"id":1,"seen":`+held+`}`).run(t)
	if got, want := out.records("a"), expand(`{"id":"<id 1>","seen":`+shown+`}`); got != want {
		t.Errorf("%s\n got %s\nwant %s", held, got, want)
	}
}

func TestAPlaceholderIsNeverShifted(t *testing.T) {
	for _, held := range []string{
		`"1900-01-01"`, `"0001-01-01T00:00:00"`, `"1753-01-01 00:00:00.000"`, `"12/30/1899"`, `"0000-00-00"`, `"9999-12-31"`,
		`"2099-12-31"`, `"2999-12-31"`, `"4712-12-31"`, `"1970-01-01T00:00:00Z"`, `"1969-12-31T19:00:00-05:00"`, `"2038-01-19"`,
		`"1911-11-11"`, `"2222-02-22"`, `"1111-11-11"`,
		`"2079-06-06"`, `"1899-12-31T23:00:00Z"`, `"1900-01"`, `"1900"`, `19000101`, `99991231`, `999912310000`, `99991231235959`,
		`"01-JAN-70"`, `"31-DEC-99"`, `"31-DEC-12"`, `"01-JAN-53"`, `"Thu, 01 Jan 1970 00:00:00 GMT"`,
		`0`, `-1`, `"0"`, `-3600000`, `999999999`, `2147483647`, `-2208988800`, `-2208988800000`, `4102444800`, `946684800`,
		`253402300799`, `253402300799000`, `-62135596800`, `-62135596800000`, `-11644473600`, `9223372036854775807`,
		`"/Date(0)/"`, `"/Date(-62135596800000)/"`, `"/Date(253402214400000+0000)/"`, `"/Date(-2208992400000+0100)/"`,
	} {
		wantSeen(t, held, `"[REDACTED]"`)
	}
	one(id+seen+note, `{"id":1,"note":"From 1 January 1900 or 1970-01-01 to 12/31/2099 or 9999-12-31."}`).run(t).
		want(t, "a", `{"id":"<id 1>","note":"From [REDACTED] or [REDACTED] to [REDACTED] or 9999-12-31."}`)
	one(id+seen+note, `{"id":1,"note":"From 1911-11-11 or 1111-11-11 to 2222-02-22."}`).run(t).
		want(t, "a", `{"id":"<id 1>","note":"From [REDACTED] or 1111-11-11 to 2222-02-22."}`)
}

func TestAShiftedDateKeepsItsFormAndType(t *testing.T) {
	for _, write := range []func(time.Time) string{
		func(t time.Time) string { return fmt.Sprint(t.Unix()) },
		func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) },
		func(t time.Time) string { return fmt.Sprint(t.UnixMicro()) },
		func(t time.Time) string { return fmt.Sprintf(`"%d"`, t.UnixNano()) },
		func(t time.Time) string { return fmt.Sprintf(`"%d"`, t.Unix()) },
		func(t time.Time) string { return fmt.Sprintf(`%d.250`, t.Unix()) },
		func(t time.Time) string { return fmt.Sprintf(`[%d,%[1]d]`, t.Unix()) },
		func(t time.Time) string { return fmt.Sprintf(`"/Date(%d+0200)/"`, t.UnixMilli()) },
		func(t time.Time) string { return strconv.Quote(t.Format(time.RFC1123)) },
		func(t time.Time) string { return strconv.Quote(strings.ToUpper(t.Format("02-Jan-06"))) },
	} {
		wantSeen(t, write(seenAt), write(moved(seenAt)))
	}
	wantSeen(t, "20240701", moved(seenAt).Format(`"20060102"`))
}

func TestAShiftedEpochMayEqualAnotherTrueOne(t *testing.T) {
	list := func(first time.Time) string {
		return fmt.Sprintf("[%d,%d]", first.UnixMilli(), moved(first).UnixMilli())
	}
	wantSeen(t, list(seenAt), list(moved(seenAt)))
}

func TestBirthDatesAreGeneralisedInEveryForm(t *testing.T) {
	one(birth, `{"born":[447897600,447897600000,"/Date(447897600000)/","12-MAR-84","Mon, 12 Mar 1984 00:00:00 GMT","12-MAR-44"]}`).run(t).
		want(t, "a", `{"born":[`+strings.Repeat(`"[1980, 1990)",`, 5)+`"[REDACTED]"]}`)
}

func TestATokenisedBirthDateKeepsItsToken(t *testing.T) {
	s := one(birth, `{"born":[447897600,"12-MAR-84","12 March 1984"]}`)
	s.profile = "actions: {PII/BIRTH_DATE: tokenize}"
	s.run(t).want(t, "a", `{"born":["<token BIRTH_DATE 447897600>","<token BIRTH_DATE 12-MAR-84>","<token BIRTH_DATE 1984-03-12>"]}`)
}

func TestASearchKeepsABirthDateInEveryForm(t *testing.T) {
	const held = `{"born":447897600000},{"born":"12-MAR-84"},{"born":"/Date(0)/"}`
	for _, c := range []struct{ profile, op, value, want string }{
		{"", "gte", "1980-01-01", `{"born":"[1980, 1990)"},{"born":"[1980, 1990)"}`},
		{"actions: {PII/BIRTH_DATE: tokenize}", "eq", "1984-03-12", `{"born":"<token BIRTH_DATE 447897600000>"},{"born":"<token BIRTH_DATE 12-MAR-84>"}`},
	} {
		s := one(birth, held)
		s.profile = c.profile
		s.sources[0].entity = "search: {path: /, filters: {born: {field: born, param: born, ops: [" + c.op + "], reason: callers give it}}}"
		s = s.asking(tool.SearchEntityData, "{"+where("born", c.op, c.value)+"}")
		s.run(t).want(t, "a", c.want)
	}
}
