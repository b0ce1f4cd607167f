package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// withIDs puts ids on line 9.
func withIDs(file File, ids string) File {
	file.Data = append(file.Data, "ids: {"+ids+"}\n"...)
	return file
}

func TestFaultsOfIDs(t *testing.T) {
	other := withIDs(sourceFile("a", "", ""), "CUSTOMER: {form: uuid, fhir: {resource: Patient}}")
	for ids, want := range map[string]string{
		"customer: {form: uuid}":                       "upper-case",
		"CUSTOMER: {}":                                 "need form or fhir",
		"CUSTOMER: {form: guid}":                       "form must be",
		"CUSTOMER: {send: upper}":                      "send needs a form",
		"CUSTOMER: {form: uuid, send: 15-character}":   "send must be",
		"CUSTOMER: {form: salesforce}":                 "another source gives",
		"CUSTOMER: {fhir: {resource: Practitioner}}":   "another source says",
		"CUSTOMER: {fhir: {base_urls: 'https://h/x'}}": "needs a resource",

		"CUSTOMER: {fhir: {resource: Patient, base_urls: '${URL}'}}":              "written out",
		"CUSTOMER: {fhir: {resource: Patient, base_urls: 'https://u:hunter2@h'}}": "no user",
	} {
		expectFault(t, 9, want, withIDs(sourceFile("b", "", ""), ids), other)
	}
}

func TestAFormHoldsForEverySourceOfItsKeyspace(t *testing.T) {
	const lower = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
	upper := strings.ToUpper(lower)
	const field = "id: {id: CUSTOMER}"
	cat, err := Parse(
		sourceFile("inherits", "", field),
		sourceFile("keyed", "key: {from: states, field: id}", field),
		withIDs(sourceFile("states", "", field), "CUSTOMER: {form: uuid, send: braces}, CUSTMER: {form: uuid}"),
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]struct {
		id   string
		sent []string
	}{
		"states":   {lower, []string{"{" + lower + "}"}},
		"inherits": {lower, []string{lower, upper}},
		"keyed":    {upper, []string{upper}},
	} {
		id, _ := cat.Entity(name, "CUSTOMER").Root.Rule("id").IDIn(&jsontree.Node{Kind: jsontree.String, Text: upper})
		sent := cat.Source(name).Spell("CUSTOMER", id)
		if id != want.id || !slices.Equal(sent, want.sent) {
			t.Errorf("%s: got the id %s, sent as %q", name, id, sent)
		}
	}
	if len(cat.Warnings) != 2 || cat.Warnings[0].File != "inherits.yaml" || !strings.Contains(cat.Warnings[1].Message, "CUSTMER") {
		t.Errorf("got the warnings %v", cat.Warnings)
	}
}
