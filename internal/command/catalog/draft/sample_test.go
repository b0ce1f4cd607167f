package draft_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
)

func TestEnvelopes(t *testing.T) {
	const record = `{"id": 1, "email": "x"}`
	for reply, want := range map[string]string{
		`%s`: "", `[%s]`: "", `[[%s], null]`: "", `{"data": %s}`: "data", `{"person": %s}`: "person",
		`{"data": {"items": [%s], "total": 1}, "meta": {"page": 1}}`:                  "data items",
		`{"@odata.context": "x", "value": [%s], "@odata.nextLink": "y"}`:              "value",
		`{"object": "list", "has_more": false, "url": "/x", "data": [%s]}`:            "data",
		`{"_embedded": {"widgets": [%s]}, "_links": {"self": {"href": "x"}}}`:         "_embedded widgets",
		`{"data": {"people": {"edges": [{"cursor": "x", "node": %s}]}}}`:              "data people edges node",
		`{"took": 1, "hits": {"hits": [{"_index": "x", "_id": "1", "_source": %s}]}}`: "hits hits _source",
		`{"id": 1, "email": "x", "items": [%s]}`:                                      "",
		`{"Id": "x", "ProviderName": "y", "People": [%s]}`:                            "People",
	} {
		d := fromSample(t, fmt.Sprintf(reply, record), "PERSON")
		if strings.Join(d.Records, " ") != want || d.hints["email"] == "" {
			t.Errorf("%s:\n%s", reply, d.text)
		}
	}
	if d := fromSample(t, `{"data": `+record+`}`, "PERSON", "--records", "."); d.hints["data.email"] == "" {
		t.Error(d.text)
	}
	if d := fromSample(t, `{"id": 1, "lines": [{"qty": 1}]}`, "PERSON", "--records", "lines"); d.hints["qty"] == "" {
		t.Error(d.text)
	}
}

func TestABundleIsDraftedOneTypeAtATime(t *testing.T) {
	const bundle = `{"resourceType": "Bundle", "entry": [{"resource": {"resourceType": "Patient", "id": "1", "gender": "other"}},
		{"resource": {"resourceType": "Observation", "id": "2", "status": "final", "subject": {"reference": "Patient/1"}}},
		{"resource": {"resourceType": "Brackwater", "id": "3"}}]}`
	d := fromSample(t, bundle, "PATIENT")
	if d.Where["resourceType"] != "Patient" || !slices.Equal(d.Records, []string{"entry", "resource"}) || d.hints["status"] != "" {
		t.Error(d.text)
	}
	d.lacks(t, "Brackwater")
	fromSample(t, bundle, "PATIENT", "--resource", "Observation").suggests(t, map[string]string{
		"id": "{id: OBSERVATION}", "status": "{class: PHI}", "subject.reference": "{ref: PATIENT, prefix: Patient/, owner: true}",
	})
}

func TestRecordsAreMerged(t *testing.T) {
	lines := "{\"id\": 1, \"email\": null, \"tags\": [], \"owner\": \"x\", \"extra\": {}}\r\n\r\n" +
		"{\"id\": \"2\", \"email\": \"a@b.example\", \"owner\": {\"id\": 1}, \"address\": [{\"city\": \"é\"}, {\"zip\": 1}]}\r\n"
	d := fromSample(t, lines, "PERSON")
	d.suggests(t, map[string]string{
		"id": "{id: PERSON", "email": "{class: CONTACT", "tags": "{drop:", "owner": "{drop: mixed shapes}", "extra": "{drop:",
		"address.city": "{class: ADDRESS, namespace: CITY}", "address.zip": "{class: ADDRESS, namespace: POSTCODE}",
	})
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	for _, saved := range []string{"\uFEFF" + lines, wide, wide[2:], "HTTP/1.1 200 OK\r\nA: b\r\n\r\n" + lines, strings.ReplaceAll(lines, "é", "\xe9")} {
		if got := fromSample(t, saved, "PERSON").text; got != d.text {
			t.Errorf("%q:\n%s", saved, got)
		}
	}
}

func TestKeysThatAreDataAreNeverWritten(t *testing.T) {
	for _, keys := range [][]string{
		{"o.brackwater@planted.example", "total"}, {"0b7f1c1e-3a51-4c55-9d3e-5d1f0e1c2a77"}, {"2031-04-05", "2031-04-06"}, {"90411", "90412"},
		{"417", "418"}, {"Ottoline Brackwater", "Ottoline Price"}, {"ottoline", "zebedee"}, {"siobhan", "status"}, {"cus_N3fk29Xa1"},
		{"+44 20 7946 0958"}, {"10.9.8.7"}, {"ORD-17", "ORD-18"}, {"quillfeather", "count"}, {"AB123456C"},
		{"brackwater_cv.pdf", "status"}, {"https://host.example/u/zeb"}, {"12 High Street"}, {"Quillfeather Road", "status"},
	} {
		for _, value := range []string{`3`, `{"email": "x", "status": "open"}`} {
			object := `{"` + strings.Join(keys, `": `+value+`, "`) + `": ` + value + `}`
			d := fromSample(t, `{"id": 1, "lastName": "Quillfeather", "things": `+object+`}`, "PERSON")
			if d.lacks(t, keys[0]); !strings.HasPrefix(d.hints["things"], "{values: {class") && d.hints["things.*.email"] == "" {
				t.Errorf("%v:\n%s", keys, d.text)
			}
		}
	}
	d := fromSample(t, `{"id": 1, "o@brackwater.example": 2}`, "PERSON")
	if d.lacks(t, "brackwater"); !strings.Contains(d.notes, "Left out: 1 key") {
		t.Error(d.notes)
	}
	fromSample(t, `{"data": {"Ottoline Brackwater": {"email": "x"}}}`, "PERSON").lacks(t, "Brackwater")
	wantError(t, `{"Brackwater": {"age": 1}, "Quillfeather": {"age": 2}}`, "look like data", "--sample", "-")

	const unclear = `{"id": 1, "tiedot": {"vari": "x", "koko": "y"}, "limits": {"gold": 1}}`
	fromSample(t, unclear, "PERSON", "--keys-are-names", "tiedot", "--keys-are-data", "limits").
		suggests(t, map[string]string{"tiedot.vari": "{class: CONFIDENTIAL}", "limits": "{values:"})
}

func TestNamesOfAnySpellingSurvive(t *testing.T) {
	names := []string{"a: b", "#x", "null", "true", "No", "~", "12", "1e3", "<<", "", " ", "*a", "&a", "!a", "- a", "? a", "{a}", "[a]", "a,b", "'", `"`,
		`\`, "a\nb", "a\tb", "\x1b[2J", "\u2028", "\u0085", "\uFEFF", "ключ", "😀", "@type", "$ref", "%a", "a.b", "todo", "fields", "First Name", "=", "https://host.example/roles"}
	record := map[string]bool{}
	for _, name := range names {
		record[name] = true
	}
	sample, _ := json.Marshal(record, json.Deterministic(true))
	d := fromSample(t, string(sample), "PERSON")
	for _, name := range names {
		if d.hints[name] == "" {
			t.Errorf("%s is missing from:\n%s", strconv.Quote(name), d.text)
		}
	}
}

func TestBadSamplesAndFlagsNameTheCause(t *testing.T) {
	for sample, want := range map[string]string{
		``: "no record", `[]`: "no record", `["Brackwater"]`: "no record", `{"items": [], "total": 0}`: "no record",
		"{\"a\": 1}\n{\"a\": Brackwater}": "line 2: it is not JSON", `{"a": "Brackwater`: "cut short",
		`{"Brackwater": 1, "Brackwater": 2}`: "same key twice", `{"a": 1} {"a": 2}`: "one line", strings.Repeat("[", 99): "64 levels",
	} {
		wantError(t, sample, want, "--sample", "-")
	}
	for flags, want := range map[string]string{
		"": "exactly one", "--sample - --table t": "exactly one", "--sample - --path /x": "does not go with", "--openapi -": "needs --path",
		"--sample - --records b": "--records", "--sample - --get /x": "--get: ", "--sample - --entity person": "--entity: ",
		"--sample - --source a/b": "--source: ", "--sample - --base-url https://u:Brackwater@host": "--base-url: ", "--sample Brackwater": "no such file",
		"--table t --postgres-env postgres://u:Brackwater@host": "never given inline", "--table t --postgres-file postgres://u:Brackwater@host": "never given inline",
	} {
		wantError(t, `{"a": 1}`, want, strings.Fields(flags)...)
	}
}

func TestKeysMadeOfKnownWordsCanBeData(t *testing.T) {
	for _, key := range []string{"LS1 4AP", "SW1A 1AA", "AB12 CDE", "1012 JS", "Mar 14, 1987", "Hauptstraße 5", "aa:bb:cc:dd:ee:ff", "zq@localhost",
		"john.street", "maria_ward", "Will Day"} {
		fromSample(t, fmt.Sprintf(`{"id": 1, "name": "Will Day", "things": {%q: 1, "total": 2}}`, key), "PERSON").lacks(t, key)
	}
	d := fromSample(t, `{"id": 1, "friends": {"Mark Price": 1, "Bill Page": 2}, "users": {"zq_smithers": {"role": "a"}, "admin": {"role": "b"}},
		"members": {"total": 2, "active": 1}, "guests": [{"role": "a"}], "address": {"Address Line 1": "x", "Street 2": "y", "LINE1": "z"}}`, "PERSON")
	d.lacks(t, "Mark Price", "smithers")
	d.suggests(t, map[string]string{"members.active": "{", "guests.role": "{", "address.Address Line 1": "{class: ADDRESS", "address.Street 2": "{class: ADDRESS"})
}
