package policy

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

func parseDesk(desk string) (*Policy, error) {
	return Parse("policy.yaml", []byte("version: 1\npurposes: [p]\nroles: {r: {tools: [], sources: crm}}\ndesk: "+desk))
}

func TestDeskFaults(t *testing.T) {
	for desk, want := range map[string]string{
		"{namespaces: EMAIL}": `"sources" is missing`,
		"{sources: crm}":      `"namespaces" is missing`,
		"{sources: crm, namespaces: [EMAIL, CREDENTIAL]}":              "can never be revealed",
		"{sources: crm, namespaces: email}":                            "upper-case",
		"{sources: crm, namespaces: EMAIL, subjects_per_day: 1000001}": "at most",
		"{sources: crm, namespaces: EMAIL, subjects_per_day: -1}":      "subjects_per_day",
	} {
		_, err := parseDesk(desk)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", desk, err, want)
		}
	}
}

func TestWhatTheDeskLists(t *testing.T) {
	cat, err := catalog.Parse(catalog.File{Path: "crm.yaml", Data: []byte(`version: 1
source: crm
connector: {rest: {base_url: "https://crm.test"}}
entities:
  PERSON:
    get: /people/{id}
    fields:
      id: {id: PERSON}
      name: {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
      login: {class: [CONTACT, CREDENTIAL], namespace: EMAIL}
      old: {class: CONTACT, namespace: EMAIL, action: remove}
      pin: {class: CREDENTIAL, namespace: PIN}
      card: {class: BANKING}
      iban: {class: BANKING, namespace: BANK_ACCOUNT}
`)})
	if err != nil {
		t.Fatal(err)
	}
	p, err := parseDesk("{sources: [crm, gone], namespaces: [EMAIL, PIN, BANKING, PERSON_FIRST_NAME]}")
	if err != nil {
		t.Fatal(err)
	}
	if p.Desk.SubjectsPerDay != 500 || p.Desk.MayRead("other") {
		t.Errorf("got %+v", p.Desk)
	}

	var listed []string
	for _, rule := range cat.Entity("crm", "PERSON").Rules {
		if p.Desk.Lists(rule) {
			listed = append(listed, rule.Path)
		}
	}
	if got := strings.Join(listed, " "); got != "email card" {
		t.Errorf("got the fields %s", got)
	}

	warnings := p.Warnings(cat)
	if len(warnings) != 2 || !strings.Contains(warnings[0].Message, "item 2 of sources") || !strings.Contains(warnings[1].Message, "no field of PIN") {
		t.Errorf("got the warnings %v", warnings)
	}
}
