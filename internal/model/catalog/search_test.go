package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

const searchedFields = "id: {id: A}, state: {safe: x}, memo: {text: true}, code: {class: PII}, device: {class: PII, namespace: DEVICE}, " +
	"iban: {class: BANKING, namespace: BANK_ACCOUNT}, sum: {class: FINANCIAL, namespace: FINANCIAL_VALUE}"

func withFilter(filter string) File {
	return sourceFile("crm", "search: {path: /, scan: true, filters: {"+filter+"}}", searchedFields)
}

// numbered lists so many distinct words.
func numbered(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = fmt.Sprint("w", i)
	}
	return strings.Join(words, ", ")
}

func TestFilterFaults(t *testing.T) {
	for keys, want := range map[string]string{
		"field: id, pivot: true":                                "follows by its link",
		"field: memo, terms: [refund], pivot: true":             "never compared",
		"field: device, ops: [gte], pivot: true":                "add eq or in",
		"field: state, normalized: true":                        "no normal form",
		"field: id, normalized: true":                           "no normal form",
		"field: code, normalized: true":                         "no normal form",
		"field: sum, normalized: true":                          "no normal form",
		"field: memo":                                           "text only by terms",
		"field: state, terms: [held]":                           "not on free text",
		"field: memo, terms: []":                                "from 1 to 200",
		"field: memo, terms: [" + numbered(201) + "]":           "from 1 to 200",
		"field: memo, terms: [refund, 'hunter2*']":              "term 2 of the filter f has to be whole words",
		"field: memo, terms: ['name:hunter2']":                  "whole words",
		"field: memo, terms: [' ']":                             "whole words",
		"field: memo, terms: [-refund]":                         "whole words",
		"field: memo, terms: [12345]":                           "whole words",
		"field: memo, terms: [a b c d e f g h i]":               "shorten it",
		"field: memo, terms: [" + strings.Repeat("é", 65) + "]": "shorten it",
	} {
		expectFault(t, 7, want, withFilter("f: {param: p, "+keys+"}"))
	}
}

func TestFiltersThatLoad(t *testing.T) {
	for filter, wantsWarning := range map[string]bool{
		"f: {param: p, field: device, ops: [in], pivot: true, normalized: true}":             false,
		"f: {param: p, field: iban, pivot: true, normalized: true}":                          false,
		"state: {param: p, field: state, pivot: true}":                                       false,
		"f: {param: p, field: memo, terms: [late fee, 3DS, e-mail, Rückbuchung, 返金, वापसी]}": false,
		"f: {param: p, field: memo, terms: refund}":                                          false,
		"device: {param: p, field: state}":                                                   true,
	} {
		cat, err := Parse(withFilter(filter))
		if err != nil {
			t.Fatalf("%s: %v", filter, err)
		}
		if warns := strings.Contains(cat.Warnings.Error(), "rename the filter"); warns != wantsWarning {
			t.Errorf("%s: got the warnings %q", filter, cat.Warnings.Error())
		}
	}
}

func TestFaultsOfAboutAndOneOf(t *testing.T) {
	for rule, want := range map[string]string{
		"safe: x, about: ' '":                                 "is empty",
		`safe: x, about: "one\nhunter2"`:                      "one line",
		`fields: {b: {safe: x}}, about: "a\u202ehunter2"`:     "invisible",
		`text: true, about: "a\U000E0041"`:                    "invisible",
		"safe: x, about: " + strings.Repeat("é", MaxAbout+1):  "shorten it",
		"class: PII, one_of: [a]":                             "does not go with class",
		"safe: x, one_of: []":                                 "from 1 to 300",
		"safe: x, one_of: [" + numbered(MaxOneOf+1) + "]":     "from 1 to 300",
		"safe: x, one_of: [a, '']":                            "item 2 of one_of is blank",
		"safe: x, one_of: [a, null]":                          "is null",
		"safe: x, one_of: [[a]]":                              "single value",
		`safe: x, one_of: ["a\nhunter2"]`:                     "one line",
		"safe: x, one_of: [" + strings.Repeat("a", 101) + "]": "at most 100",
		"safe: x, one_of: [True, False]":                      "lower case",
		"safe: x, one_of: [0x1F]":                             "plain digits",
	} {
		expectFault(t, 8, want, sourceFile("crm", "", "a: {"+rule+"}"))
	}
}

func TestAboutStandsOnAnyRule(t *testing.T) {
	cat, err := Parse(sourceFile("crm", "", `k: {safe: x, about: "Kind\n"}, o: {fields: {i: {id: A, about: Id}}, about: Object},
      v: {by: k, about: By, cases: {x: {text: true, about: Case}}, else: {drop: x, about: Else}}, m: {values: {safe: x}, about: Map}`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range cat.Entity("crm", "CUSTOMER").Rules {
		got = append(got, r.About)
	}
	if strings.Join(got, ",") != "Kind,Object,Id,By,Case,Else,Map," {
		t.Errorf("got %q", got)
	}
}

func TestWhatOneOfAllows(t *testing.T) {
	cat, err := Parse(sourceFile("crm", "", `a: {safe: x, one_of: [held, 7, "7", 2.5, true, "NO", "01"]}`))
	if err != nil {
		t.Fatal(err)
	}
	rule := cat.Entity("crm", "CUSTOMER").Root.Rule("a")
	if len(rule.OneOf) != 6 {
		t.Errorf("a repeat is kept: %q", rule.OneOf)
	}
	for held, want := range map[string]bool{
		`"held"`: true, `"held  "`: true, `7`: true, `7.0`: true, `"7"`: true, `2.50`: true, `true`: true, `"true"`: true, `"NO"`: true, `"01"`: true,
		`"Held"`: false, `"held up"`: false, `70`: false, `"7.0"`: false, `"1"`: false, `false`: false, `1e999`: false,
	} {
		node, err := jsontree.Parse([]byte(held))
		if err != nil {
			t.Fatal(err)
		}
		if got := rule.Allows(node); got != want {
			t.Errorf("%s: got %t", held, got)
		}
	}
}
