package e2e

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
	"github.com/dataprism-go/dataprism/test/stack"
)

func TestRepliesAsSourcesReallySendThem(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	const entity = "entities:\n  PERSON:\n    get: /p/{id}\n"
	const owned = entity + "    fields: {id: {id: PERSON}, "
	// nested returns a record whose deepest object is at this level.
	nested := func(depth int) string {
		return `{"id": "{id}", "in": ` + strings.Repeat(`{"in": `, depth-1) + `"gold"` + strings.Repeat("}", depth)
	}
	deepRules := owned + "in: " + strings.Repeat("{fields: {in: ", 63) + "{safe: closed set}" + strings.Repeat("}}", 63) + "}\n"

	s, _ := withPeople(t)
	s.Serve("deep", "", deepRules, stack.Replying(nested(64)))
	s.Serve("deeper", "", owned+"in: {drop: unused}}\n", stack.Replying(nested(65)))
	s.Serve("cut", "", owned+"bio: {drop: unused}, plan: {safe: closed set}, note: {text: true}, friends: {ref: PERSON}}\n", stack.Replying(
		`{"id": "{id}", "bio": "\ud83d", "plan": "gold \ud83d", "note": "ask `+personName+`\ude00", "friends": ["a\ufffd", "a\ud83d", "a\ud83e"]}`))
	const enveloped = entity + "    records: data\n    fields: {id: {id: PERSON}}\n"
	s.Serve("more", "", enveloped, stack.Replying(`{"data": [{"id": "{id}"}], "has_more": true}`))
	s.Serve("failed", "", enveloped, stack.Replying(`{"data": null, "errors": [{"message": "`+personName+` is locked"}]}`))

	reply := wantAnswer(t, s.Up().Connect(stack.Who{}).Get("PERSON", personID))
	for source, want := range map[string]string{
		"deep": "ANSWERED", "deeper": "FAILED TOO_DEEP", "cut": "ANSWERED", "more": "ANSWERED", "failed": "FAILED REQUEST_REJECTED",
	} {
		got := reply.Sources[source]
		if strings.TrimSpace(got.Status+" "+got.Reason) != want {
			t.Errorf("%s: got %s %s, want %s", source, got.Status, got.Reason, want)
		}
	}
	if !strings.Contains(reply.Text, `"gold"`+strings.Repeat("}", 64)) {
		t.Errorf("the deepest value is missing: %s", reply.Text)
	}
	if !reply.Sources["more"].Truncated {
		t.Errorf("a cut list looks whole: %s", reply.Text)
	}
	if !strings.Contains(reply.Text, "gold \uFFFD") || !strings.Contains(reply.Text, `"friends":["SUBJ-`) ||
		!strings.Contains(reply.Text, `","[REDACTED]","[REDACTED]"]`) {
		t.Errorf("want U+FFFD for half a character, and no pseudonym for an id with one: %s", reply.Text)
	}
	evidence := s.Telemetry()
	evidence["the answer"] = reply.Text
	evidence.Lacks(t, append([]string{"is locked"}, planted...)...)
}

func TestMoneyIsGeneralisedAndSearched(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	database := testenv.Postgres(t)
	testenv.Exec(t, database, "CREATE TABLE pay (id text, amount money); INSERT INTO pay VALUES ('low', 99.5), ('high', 2345.67)")
	s := stack.New(t)
	s.Env = []string{"DB=" + database}
	s.Write("catalog/db.yaml", `version: 1
source: db
connector: {postgres: {url: "${DB}"}}
entities:
  PERSON:
    get: SELECT * FROM pay WHERE id = $1
    search: {query: TABLE pay, filters: {amount: {field: amount, ops: [gte, lt]}}}
    fields: {id: {id: PERSON}, amount: {class: FINANCIAL, namespace: FINANCIAL_VALUE}}
`)
	client := s.Up().Connect(stack.Who{})
	search := stack.Args{"entityType": "PERSON", "filters": []stack.Args{{"field": "amount", "op": "gte", "value": 1000}}}
	for _, reply := range []stack.Reply{client.Get("PERSON", "high"), client.Call("search_entity_data", search)} {
		records := wantAnswer(t, reply).Sources["db"].Records
		if len(records) != 1 || records[0]["amount"] != "[1000, 10000)" {
			t.Errorf("got %s", reply.Text)
		}
	}
}
