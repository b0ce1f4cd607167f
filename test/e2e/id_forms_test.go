package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

// comparingAsText answers only the requests that are spelled exactly as listed.
func comparingAsText(replies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		reply, found := replies[r.URL.Path+r.URL.Query().Get("of")]
		if !found {
			reply = "[]"
		}
		_, _ = io.WriteString(w, reply)
	}
}

func TestEverySpellingOfAnIDIsOneSubject(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	const (
		lower  = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
		upper  = "3F2A9C1E-7B4D-4E8A-9C55-0D1E2F3A4B5C"
		braces = "{" + upper + "}"
		short  = "001Dn00000Kq7Zx"
		long   = short + "IAJ"
		payer  = "003Ab00000Tw4Hm"
	)
	compact := strings.ReplaceAll(lower, "-", "")

	s := stack.New(t)
	s.Serve("people", "", `ids:
  PERSON: {form: uuid, send: braces-upper}
  ACCOUNT: {form: salesforce}
entities:
  PERSON:
    get: /p/{id}
    identity: true
    fields: {id: {id: PERSON, owner: true}, account: {ref: ACCOUNT}, payerNo: {drop: a key}, name: {class: PII, namespace: PERSON_NAME}}
`, comparingAsText(map[string]string{"/p/" + braces: `{"id": "` + braces + `", "account": "` + long + `",
		"payerNo": "` + payer + `IAJ", "name": "Orla Brackwater"}`}))

	order := `{"buyer": "` + upper + `", "account": "` + short + `", "seen": {"` + compact + `": "web"},
		"note": "Orla Brackwater is ` + compact + `, of ` + short + ` or ` + strings.ToUpper(long) + `"}`
	s.Serve("orders", "", `entities:
  PERSON:
    get: /o/{id}
    search: {path: /find/, filters: {buyer: {field: buyer, param: of}}}
    fields: &order {buyer: {ref: PERSON, owner: true}, account: {ref: ACCOUNT}, seen: {values: {safe: closed set}}, note: {text: true}}
  ACCOUNT:
    get: /a/{id}
    fields: *order
`, comparingAsText(map[string]string{"/o/" + upper: order, "/find/" + upper: order, "/a/" + short: order}))

	s.Serve("clinic", "", `ids:
  PERSON: {fhir: {resource: Patient, base_urls: ["https://fhir.test/r4"]}}
entities:
  PERSON:
    get: /c/{id}
    fields: {about: {ref: PERSON, prefix: Patient/}}
`, comparingAsText(map[string]string{"/c/" + lower: `{"about": ["Patient/` + lower + `/_history/3",
		"https://fhir.test/r4/Patient/` + lower + `", "https://other.test/r4/Patient/` + lower + `"]}`}))

	// This source knows the person by a key, which it holds in another spelling than the source of the key.
	s.Serve("ledger", "", `ids: {PERSON: {form: salesforce, send: 15-character}}
entities:
  PERSON:
    get: /l/{id}
    key: {from: people, field: payerNo}
    fields: {payer: {ref: PERSON, owner: true}}
`, comparingAsText(map[string]string{"/l/" + payer: `{"payer": "` + payer + `"}`}))

	s.Serve("leaky", "", "entities:\n  PERSON:\n    get: /x/{id}\n    fields: {code: {safe: closed set}}\n", stack.Replying(`{"code": "`+short+`"}`))

	client := s.Up().Connect(stack.Who{Role: "investigator", Case: "C-1"})
	first := wantAnswer(t, client.Get("PERSON", lower))
	person := first.Subject
	for _, name := range []string{"people", "orders", "clinic", "ledger"} {
		if len(first.Sources[name].Records) != 1 {
			t.Fatalf("%s has no record: %s", name, first.Text)
		}
	}
	account, _ := first.Sources["people"].Records[0]["account"].(string)
	for _, want := range []string{
		`"id":"` + person + `"`,
		`"buyer":"` + person + `","account":"` + account + `","seen":{"` + person + `":"web"}`,
		" is " + person + ", of " + account + " or " + account + `"`,
		`"about":["` + person + `","` + person + `","[REDACTED]"]`,
		`"payer":"` + person + `"`,
	} {
		if !strings.Contains(first.Text, want) {
			t.Errorf("want %s in %s", want, first.Text)
		}
	}
	if reason := first.Sources["leaky"].Reason; reason != "VALIDATION_FAILED" {
		t.Errorf("another spelling of an id in a safe field: got %q", reason)
	}

	for _, typed := range []string{upper, braces, compact, "urn:uuid:" + lower, "https://fhir.test/r4/Patient/" + lower + "/_history/1"} {
		reply := wantAnswer(t, client.Get("PERSON", typed))
		if reply.Subject != person || len(reply.Sources["orders"].Records) != 1 {
			t.Errorf("%s: want %s, got %s", typed, person, reply.Text)
		}
	}

	// The text of an order is shown only if its buyer's identity was fetched, in the spelling of that source.
	byAccount := wantAnswer(t, client.Get("ACCOUNT", first.Links[account].SubjectID))
	if byAccount.Subject != account || !strings.Contains(byAccount.Text, " is "+person) {
		t.Errorf("by the account's link: %s", byAccount.Text)
	}

	byBuyer := []stack.Args{{"field": "buyer", "op": "eq", "value": byAccount.Links[person].SubjectID}}
	found := wantAnswer(t, client.Call("search_entity_data", stack.Args{"entityType": "PERSON", "filters": byBuyer}))
	if hits := found.Sources["orders"].Records; len(hits) != 1 || hits[0]["buyer"] != person {
		t.Errorf("by a search: %s", found.Text)
	}

	if reversed := s.Reverse("C-1", account); reversed.SubjectID != long {
		t.Errorf("reversed: got %+v", reversed)
	}
	evidence := s.Telemetry()
	evidence["the answers"] = first.Text + byAccount.Text + found.Text
	evidence.Lacks(t, lower, upper, compact, short, "Brackwater")
}
