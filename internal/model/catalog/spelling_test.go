package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

func parseEntity(entity string) (*Catalog, error) {
	return Parse(File{"a.yaml", []byte("{version: 1, source: a, connector: {rest: {base_url: 'https://a.test'}}, entities: {A: {get: '/{id}', " + entity + "}}}")})
}

func TestAValueMatchesAsWrittenOrIsQuestioned(t *testing.T) {
	for _, c := range []struct{ written, matches, warning, fault string }{
		{written: "true", matches: "true"}, {written: "10", matches: "10.0"}, {written: "2.5", matches: "2.5"}, {written: "2024-01-02", matches: `"2024-01-02"`},
		{written: "'True'", matches: `"True"`}, {written: `"010"`, matches: `"010"`}, {written: "!!str 1e3", matches: `"1e3"`}, {written: "'no'", matches: `"no"`},
		{written: "NO", matches: `"NO"`, warning: "no boolean"}, {written: "on", matches: `"on"`, warning: "no boolean"},
		{written: "010", matches: `"010"`, warning: "leading zero"},
		{written: "True", fault: "lower case"}, {written: "FALSE", fault: "lower case"}, {written: "null", fault: "is null"}, {written: "~", fault: "is null"},
		{written: "1e3", fault: "plain digits"}, {written: "0x1F", fault: "plain digits"}, {written: "1_000", fault: "plain digits"},
		{written: "+1", fault: "plain digits"}, {written: "10.0", fault: "plain digits"},
	} {
		for _, form := range []string{
			"where: {k: %s}, fields: {k: {safe: x}}", "where: {k: [a, %s]}, fields: {k: {safe: x}}",
			"fields: {k: {safe: x}, v: {by: k, cases: {%s : {drop: x}}, else: {safe: x}}}",
		} {
			text := fmt.Sprintf(form, c.written)
			cat, err := parseEntity(text)
			if err != nil || c.fault != "" {
				if c.fault == "" || err == nil || !strings.Contains(err.Error(), c.fault) {
					t.Errorf("%s: got %v, want %q", text, err, c.fault)
				}
				continue
			}
			if got := cat.Warnings.Error(); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("%s: the warnings are %q, want %q", text, got, c.warning)
			}
			record, err := jsontree.Parse([]byte(`{"k": ` + c.matches + `}`))
			if e := cat.Entity("a", "A"); err != nil || !e.Keeps(record) || e.Root.Rule("v") != nil && e.Root.Rule("v").For(record).Kind != KindDrop {
				t.Errorf("%s does not match %s", text, c.matches)
			}
		}
	}
}

func TestNamesStayTextAndNoIsNoReason(t *testing.T) {
	cat, err := parseEntity("fields: {no: {drop: x}, on: {drop: x}, 010: {drop: x}, 1e3: {drop: x}, null: {drop: x}}")
	if err != nil || cat.Warnings != nil {
		t.Fatal(err, cat)
	}
	for _, name := range []string{"no", "on", "010", "1e3", "null"} {
		if cat.Entity("a", "A").Root.Rule(name) == nil {
			t.Errorf("there is no field %s", name)
		}
	}
	for _, word := range []string{"no", "Off", "yes", "false"} {
		if _, err := parseEntity(`fields: {"\e[2J": {safe: ` + word + "}}"); err == nil || !strings.Contains(err.Error(), "needs a reason") || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("safe: %s: got %q", word, err)
		}
	}
}
