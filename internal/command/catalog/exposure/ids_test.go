package exposure

import (
	"slices"
	"strings"
	"testing"
)

func TestAChangeOfAnIDsFormIsShown(t *testing.T) {
	with := func(ids string) Setup {
		return setupOf(t, edit(t, "source: who\n", "source: who\nids: {"+ids+"}\n"))
	}
	const pseudonyms = "pseudonyms change"
	for _, c := range []struct{ before, after, source, why string }{
		{"", "PERSON: {form: uuid}", "notes", pseudonyms},
		{"PERSON: {form: uuid}", "", "notes", pseudonyms},
		{"", "AGENT: {form: salesforce}", "bank", pseudonyms},
		{"PERSON: {fhir: {resource: Person, base_urls: ['https://a.test']}}", "PERSON: {fhir: {resource: Person, base_urls: ['https://b.test']}}", "who", pseudonyms},
		{"PERSON: {form: uuid}", "PERSON: {form: uuid, send: upper}", "who", otherRecords},
	} {
		result, err := Diff(with(c.before), with(c.after))
		if err != nil {
			t.Fatal(err)
		}
		isWanted := func(change Change) bool { return change.Source == c.source && strings.Contains(change.Why, c.why) }
		if !slices.ContainsFunc(result.More, isWanted) {
			t.Errorf("%+v: got %+v", c, result)
		}
	}
}
