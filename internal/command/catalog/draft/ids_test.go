package draft_test

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/testing/testenv"
)

func TestTheFormOfIDsIsSuggested(t *testing.T) {
	const uuid = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
	for sample, want := range map[string]string{
		`{"id": "` + uuid + `"}`:                    "PERSON: {form: uuid}",
		`{"id": "{` + strings.ToUpper(uuid) + `}"}`: "PERSON: {form: uuid, send: braces-upper}",
		`{"id": 7, "orderId": "` + uuid + `"}`:      "ORDER: {form: uuid}",
		`{"Id": "001Dn00000Kq7ZxIAJ"}`:              "PERSON: {form: salesforce}",
		`{"Id": "001Dn00000Kq7Zx"}`:                 "PERSON: {form: salesforce}",
		`{"resourceType": "Patient", "id": "p1"}`:   "PERSON: {fhir: {resource: Patient}}",
		`{"resourceType": "Condition", "id": "c1", "subject": {"reference": "https://fhir.test/Patient/p1/_history/3"}}`: "PATIENT: {fhir: {resource: Patient}}",

		`{"id": 100000000000007}`:                 "",
		`{"id": "Xq7Rk2LmPw9ZtYbAAA"}`:            "",
		`[{"id": "` + uuid + `"}, {"id": "C-7"}]`: "",
	} {
		d := fromSample(t, sample, "PERSON")
		if !strings.Contains(d.text, want) || strings.Contains(d.text, "\nids:") != (want != "") {
			t.Errorf("%s: want %q in\n%s", sample, want, d.text)
		}
		d.lacks(t, uuid, "Kq7Zx", "fhir.test")
	}
}

func TestADeclaredUUIDIsSuggested(t *testing.T) {
	const description = `{"openapi": "3.0.0", "paths": {"/people/{id}": {"get": {"responses": {"200": {"content": {"application/json":
		{"schema": {"type": "object", "properties": {"id": {"type": "string", "format": "uuid"}}}}}}}}}}}`
	d := draftOf(t, description, "PERSON", "--openapi", "-", "--path", "/people/{id}")
	if !strings.Contains(d.text, "PERSON: {form: uuid}") {
		t.Error(d.text)
	}
}

func TestTheBaseURLOfAFHIRServerIsItsOwn(t *testing.T) {
	d := fromSample(t, `{"resourceType": "Patient", "id": "p1"}`, "PERSON", "--base-url", "https://fhir.test/r4")
	if !strings.Contains(d.text, `base_urls: ["https://fhir.test/r4"]`) {
		t.Error(d.text)
	}
}

func TestAUUIDColumnIsSuggested(t *testing.T) {
	database := testenv.Postgres(t)
	testenv.Exec(t, database, "CREATE TABLE people (id uuid PRIMARY KEY)")
	t.Setenv("DRAFT_URL", database)
	text, _, err := run("", "draft", "--source", "db", "--entity", "PERSON", "--table", "people", "--postgres-env", "DRAFT_URL")
	if err != nil || !strings.Contains(text, "PERSON: {form: uuid}") {
		t.Errorf("%v\n%s", err, text)
	}
}
