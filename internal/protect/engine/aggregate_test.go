package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

func (s scenario) aggregate(arguments string) scenario {
	return s.asking(tool.AggregateEntityData, "{"+arguments+"}")
}

func TestAnAggregateShowsGroupsAndNoSubjects(t *testing.T) {
	out := scanOf(id+device+amount+number,
		`{"id":1,"device":"d1","amount":120,"n":0.1}`, `{"id":2,"device":"d1","amount":900,"n":0.2}`,
		`{"id":2,"device":"d1","amount":"n/a"}`, `{"id":3}`,
	).aggregate(`"groupBy": ["device"], "measures": ["count", "count_distinct(id)", "sum(amount)", "sum(n)"]`).run(t)

	want := `{"callId":"CALL","entityType":"PERSON","sources":{"a":{"status":"ANSWERED","total":4,"totalGroups":2,"groups":[` +
		`{"device":"<token DEVICE d1>","count":3,"count_distinct(id)":2,"sum(amount)":{"low":600,"high":1200,"estimate":849},"sum(n)":0.3,"countedApart":{"sum(amount)":1}},` +
		`{"device":null,"count":1,"count_distinct(id)":1,"sum(amount)":null,"sum(n)":null}]}},"links":{}}`
	if string(out.Answer) != expand(want) {
		t.Errorf("\n got %s\nwant %s", out.Answer, expand(want))
	}
	if len(out.Released) > 0 || len(out.Owners) > 0 {
		t.Errorf("%d subjects are recorded as seen", len(out.Released))
	}
	const fields = "map[generalize:[amount] pseudonym:[id] redact:[amount] safe:[n] tokenize:[device]]"
	if got := fmt.Sprint(out.Result.Sources[0].Fields); got != fields {
		t.Errorf("the audit record lists %s", got)
	}
}

func TestOnlyTheSubjectsOfShownGroupsAreCharged(t *testing.T) {
	s := scanOf(id+name, `{"id":1,"name":"Ann Rowe"}`, `{"id":2,"name":"Bo Hale"}`, `{"id":2,"name":"Bo Hale"}`)
	const top = `"measures": ["count"], "orderBy": [{"field": "count", "descending": true}], "limit": 1, `
	for arguments, want := range map[string]string{
		`"groupBy": ["id"]`:                    `[{"id":"<id 2>","count":2}],"truncated":true}},"links":{"<id 2>":{"entityType":"PERSON","subjectId":"<link 2>"}}}`,
		`"groupBy": ["id"], "omitLinks": true`: `[{"id":"<id 2>","count":2}],"truncated":true}},"links":{}}`,
		`"groupBy": ["name"]`:                  `[{"name":"<PERSON_NAME 2>","count":2}],"truncated":true}},"links":{}}`,
	} {
		out := s.aggregate(top + arguments).run(t)
		out.wantIn(t, `"totalGroups":2,"groups":`+want)
		if !slices.Equal(idsOfTagged(out.Owners), []string{"2"}) || !slices.Equal(out.Released, out.Owners) {
			t.Errorf("%s charges %v", arguments, idsOfTagged(out.Owners))
		}
	}
}

func TestAnAggregateOfNothingIsAnAnswer(t *testing.T) {
	const want = `{"status":"ANSWERED","total":0,"totalGroups":0,"groups":[]}`
	scanOf(number).aggregate(`"measures": ["count"]`).run(t).wantIn(t, want)
	scanOf(number, `{"n":1}`).aggregate(where("n", "eq", "2")+`, "measures": ["count"]`).run(t).wantIn(t, want)
}

func TestSourcesShareAPageOfGroups(t *testing.T) {
	s := scanOf(id, rows(100, func(i int) string { return fmt.Sprintf(`{"id":%d}`, i) })...)
	s.sources = append(s.sources, s.sources[0])
	s.limits = "page_bytes: 2KiB"
	out := s.aggregate(`"groupBy": ["id"], "measures": ["count"], "limit": 100`).run(t)
	if out.Err() != nil || len(out.Answer) > 2<<10 {
		t.Fatalf("got %v and %d bytes", out.Err(), len(out.Answer))
	}
	for name, entry := range out.frame.Sources {
		isCut := entry.Truncated && entry.NextCursor == "" && *entry.TotalGroups == 100
		if !isCut || len(entry.Groups) < 5 || len(out.Owners) > len(entry.Groups)+1 {
			t.Errorf("source %s in %s", name, out.Answer)
		}
	}
}

func TestAnAggregateThatCannotBeHeldNamesItsArgument(t *testing.T) {
	out := scanOf(number, `{"n":[1]}`).aggregate(`"groupBy": ["n"], "measures": ["count"]`).run(t)
	out.wantMistake(t, refusal.ArrayAsKey)
	if !strings.Contains(out.Err().Error(), "groupBy[0]") {
		t.Errorf("got %v", out.Err())
	}
	many := scanOf(number).inBatches(10_000, numberedRows(query.MaxGroups+1))
	many.aggregate(`"groupBy": ["n"], "measures": ["count"]`).run(t).wantMistake(t, refusal.TooManyGroups)
}

func TestAValueThatAQueryUsesIsCheckedAgainstItsRecord(t *testing.T) {
	for _, leak := range []string{"for Ann Rowe", "no. 7654321", "020 7946 0772", "4111 1111 1111 1111", "GB82WEST12345698765432"} {
		s := scanOf(id+name+phone+safe+number,
			`{"id":1,"s":"plain","n":1}`, `{"id":7654321,"name":"Ann Rowe","phone":"+442079460772","n":2,"s":"`+leak+`"}`)
		for _, asked := range []scenario{
			s.search(where("s", "eq", "plain")),
			s.search(`"orderBy": [{"field": "s"}], "fields": ["n"]`),
			s.aggregate(`"measures": ["count_distinct(s)"]`),
			s.asking(tool.GetEntityContext, "{"+where("s", "eq", "plain")+"}"),
		} {
			out := asked.run(t)
			if out.Refusal != refusal.ValidationFailed || out.Result.Sources[0].Field != "s" {
				t.Errorf("%s by %v: got %v and %s", leak, asked.args, out.Err(), out.Answer)
			}
		}
		s.aggregate(`"measures": ["sum(n)"]`).run(t).wantIn(t, `"sum(n)":3`)
		s.search(`"fields": ["n"]`).run(t).wantIn(t, `"total":2`)
	}
}

func TestNumbersThatPassAChecksumByChanceDoNotRefuseAScan(t *testing.T) {
	reference := func(i int) string { return fmt.Sprintf(`{"s":"%d"}`, 4111_1111_1111_1111+i*7919) }
	const arguments = `"groupBy": ["s"], "measures": ["count"], "limit": 1`
	scanOf(safe).inBatches(1000, rows(10_000, reference)).aggregate(arguments).run(t).wantIn(t, `[{"s":"4111111111111111","count":1}]`)

	words := rows(10_000, func(i int) string { return fmt.Sprintf(`{"s":"kind %d"}`, i) })
	scanOf(safe).inBatches(1000, append(words, reference(0))).aggregate(arguments).run(t).want(t, "a", "VALIDATION_FAILED")
}

func TestAMeasureMayEqualAnIDButAKeyMayNot(t *testing.T) {
	s := scanOf(id+number, `{"id":1,"n":7654321}`, `{"id":7654321,"n":7654320}`, `{"id":7654321,"n":1}`)
	out := s.aggregate(`"groupBy": ["id"], "measures": ["sum(n)", "max(n)"]`).run(t)
	out.wantIn(t, `{"id":"<id 7654321>","sum(n)":7654321,"max(n)":7654320}`)
	out.wantIn(t, `{"id":"<id 1>","sum(n)":7654321,"max(n)":7654321}`)

	named := scanOf(id+safe+number, `{"id":1,"s":"7654321","n":7654321}`, `{"id":7654321}`)
	named.aggregate(`"groupBy": ["id", "s"], "measures": ["sum(n)"]`).run(t).want(t, "a", "VALIDATION_FAILED")
}

func TestATotalMayEqualAnID(t *testing.T) {
	s := scanOf(id+safe, `{"id":100000}`).search("")
	e, call, replies := s.prepare(t)
	intake := e.Begin(call)
	intake.Add(t.Context(), replies[0])
	intake.inquiries["a"].total = 100_000
	outcome{Result: intake.Finish(t.Context())}.wantIn(t, `"total":100000,`)
}
