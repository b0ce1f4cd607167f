package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

const visitEntities = `entities:
  PERSON:
    get: /people/{id}/visits
    search: {path: /visits, filters: {kind: {field: kind, param: kind}}}
    fields:
      n: {safe: a count}
      kind: {safe: closed set}
      detail: {safe: written by the system}
      name: {class: PII, namespace: PERSON_NAME}
      person: {id: PERSON, owner: true}
      note: {text: true}
      contacts: {ref: PERSON}
`

// caseworker has a role of the policy that init writes, which shows the sources' names.
var caseworker = stack.Who{Role: "investigator", Case: "PAGES"}

// visits returns a list of records of about a size, numbered from first up to but not including end.
func visits(first, end, size int) string {
	var records []string
	for n := first; n < end; n++ {
		records = append(records, fmt.Sprintf(`{"n":%d,"person":"P-1","kind":"routine","detail":"%s"}`, n, strings.Repeat("x", size)))
	}
	return "[" + strings.Join(records, ",") + "]"
}

func serveJSON(body func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body())
	}
}

func aboutP1() stack.Args { return stack.Args{"entityType": "PERSON", "subjectId": "P-1"} }

func TestALongListIsReadUnderTheDefaultBudgets(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	if stack.RaceDetector() {
		rerunWithoutRaceDetector(t)
		return
	}
	s := stack.New(t)
	list := visits(0, 5000, 1000)
	s.Serve("visits", "", visitEntities, serveJSON(func() string { return list }))
	pages, records := allPages(t, s.Up().Connect(caseworker), "get_entity_context", aboutP1(), "visits")
	if len(pages) <= 100 || len(records) != 5000 {
		t.Fatalf("%d records on %d pages", len(records), len(pages))
	}
	for n, record := range records {
		if record["n"] != float64(n) {
			t.Fatalf("record %d is %v", n, record["n"])
		}
	}
}

func TestACursorCarriesOnAfterTheSourceHasChanged(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	var first atomic.Int64
	s.Serve("visits", "", visitEntities, serveJSON(func() string { return visits(int(first.Load()), 200, 1000) }))
	client := s.Up().Connect(caseworker)

	for tool, arguments := range map[string]stack.Args{"get_entity_context": aboutP1(), "search_entity_data": filterBy("PERSON", "kind", "eq", "routine")} {
		first.Store(10)
		before := wantAnswer(t, client.Call(tool, arguments)).Sources["visits"]
		arguments["cursor"] = before.NextCursor
		for _, newFirst := range []int64{7, 10, 13} {
			first.Store(newFirst)
			after := wantAnswer(t, client.Call(tool, arguments)).Sources["visits"]
			if got := after.Records[0]["n"]; got != float64(10+len(before.Records)) || after.Changed != (newFirst != 10) {
				t.Errorf("%s from %d: after %d records comes %v, and changed is %t", tool, newFirst, len(before.Records), got, after.Changed)
			}
		}
	}
}

func TestARecordLargerThanAPageIsReadInParts(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	var contacts []string
	for n := range 600 {
		contacts = append(contacts, fmt.Sprintf(`"C-%d"`, n))
	}
	note := strings.Repeat("Nora Whitlock rang about the café again. ", 1300)
	record := fmt.Sprintf(`{"note":%q,"contacts":[%s],"person":"P-1","name":"Nora Whitlock"}`, note, strings.Join(contacts, ","))
	s.Serve("visits", "", visitEntities, serveJSON(func() string { return record }))

	pages, parts := allPages(t, s.Up().Connect(caseworker), "get_entity_context", aboutP1(), "visits")
	var text strings.Builder
	linked := 0
	for i, part := range parts {
		piece, _ := part["note"].(string)
		text.WriteString(piece)
		refs, _ := part["contacts"].([]any)
		for _, ref := range refs {
			if pages[i].Links[ref.(string)].SubjectID != "" {
				linked++
			}
		}
		if mark := pages[i].Sources["visits"].Part; mark == nil || mark.First != (i == 0) || mark.Last != (i == len(parts)-1) {
			t.Errorf("part %d is marked %+v", i, mark)
		}
	}
	standIn, _ := parts[0]["name"].(string)
	if text.String() != strings.ReplaceAll(note, "Nora Whitlock", standIn) || linked != 600 {
		t.Errorf("%d bytes of the note, and %d contacts with links", text.Len(), linked)
	}
}

// serveMany writes sources that each hold one record of a person, with fields of their own.
func serveMany(s *stack.Stack, sources, fields int) {
	rules := []string{"person: {id: PERSON, owner: true}"}
	members := []string{`"person":"P-1"`}
	for n := range fields {
		rules = append(rules, fmt.Sprintf("a_field_of_the_record_%04d: {safe: closed set}", n))
		members = append(members, fmt.Sprintf(`"a_field_of_the_record_%04d":"open"`, n))
	}
	entities := "entities: {PERSON: {get: '/people/{id}', fields: {" + strings.Join(rules, ", ") + "}}}\n"
	s.Serve("system-000", ", timeout: 15s", entities, stack.Replying("{"+strings.Join(members, ",")+"}"))
	file := s.Read("catalog/system-000.yaml")
	for n := 1; n < sources; n++ {
		name := fmt.Sprintf("system-%03d", n)
		s.Write("catalog/"+name+".yaml", strings.ReplaceAll(file, "system-000", name))
	}
}

func TestFiveHundredSourcesAreAllRead(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	serveMany(s, 500, 3)
	client := s.Up().Connect(caseworker)

	records := map[string]int{}
	for arguments := aboutP1(); arguments["cursor"] != ""; {
		page := wantAnswer(t, client.Call("get_entity_context", arguments))
		if len(records) == 0 && len(page.Sources) != 500 {
			t.Errorf("the first page has %d statuses", len(page.Sources))
		}
		for name, entry := range page.Sources {
			records[name] += len(entry.Records)
		}
		arguments["cursor"] = page.NextCursor
	}
	counts := slices.Collect(maps.Values(records))
	if len(counts) != 500 || slices.Min(counts) != 1 || slices.Max(counts) != 1 {
		t.Errorf("want one record of each source: %v", records)
	}
}

func TestAWideAnswerIsRecorded(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	serveMany(s, 300, 100)
	s.Write("policy.yaml", s.Read("policy.yaml")+"limits: {page_bytes: 4MiB}\n")
	answer := wantAnswer(t, s.Up().Connect(caseworker).Get("PERSON", "P-1"))

	recorded := s.AwaitRelease(answer.CallID).Sources
	if len(recorded) != 300 {
		t.Fatalf("%d sources are recorded", len(recorded))
	}
	for _, source := range recorded {
		listed := len(source.Fields["safe"]) + len(source.Fields["pseudonym"])
		if source.Records != 1 || listed+source.UnlistedFields != 101 {
			t.Errorf("%s: %d records, %d fields listed and %d not", source.Name, source.Records, listed, source.UnlistedFields)
		}
	}
	wantAudit(t, 0, "ok: ", "verify", s.Dir)
}

func TestAWideSourceIsDescribedInPages(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	serveMany(s, 1, 1000)
	client := s.Up().Connect(caseworker)

	fields := map[string]int{}
	for arguments := (stack.Args{}); arguments["cursor"] != ""; {
		page := wantAnswer(t, client.Call("describe_entity_model", arguments))
		var model struct {
			EntityTypes map[string][]struct{ Fields []struct{ Name string } }
		}
		stack.Check(t, json.Unmarshal([]byte(page.Text), &model))
		for _, view := range model.EntityTypes["PERSON"] {
			for _, field := range view.Fields {
				fields[field.Name]++
			}
		}
		arguments["cursor"] = page.NextCursor
	}
	if len(fields) != 1001 || slices.Max(slices.Collect(maps.Values(fields))) != 1 {
		t.Errorf("%d fields are described", len(fields))
	}
}
