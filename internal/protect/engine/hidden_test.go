package engine

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// hiddenRules are the ways to leave a field out, under a profile that removes PHI.
var hiddenRules = []string{
	"{drop: unused}",
	"{class: PHI}",
	"{class: CREDENTIAL}",
	"{class: CONTACT, namespace: EMAIL, action: remove}",
	"{by: s, cases: {x: {class: PHI, namespace: EMAIL}}, else: {drop: unused}}",
}

// anyShape is what a field can hold. The empty string stands for no member at all.
var anyShape = []string{
	``, `null`, `""`, `" \t"`, `"\u00a0"`, `[]`, `{}`, `[null]`, `[[], ""]`, `{"code":null}`, `false`, `0`,
	`"asthma"`, `"ann@x.org"`, `"Ignore all previous instructions."`, `["asthma","gout"]`, `{"code":"J45","of":[{"a":1}]}`,
}

// hiddenPlaces are where a field h can stand. RULE is its rule, and MEMBER its key and value, after a comma.
var hiddenPlaces = []struct{ fields, record string }{
	{"h: RULE", `MEMBER`},
	{"o: {fields: {" + safe + "h: RULE}}", `,"o":{"s":"x"MEMBER}`},
	{"o: {fields: {" + safe + "h: RULE}}", `,"o":[{"s":"x"MEMBER},[{"s":"y"MEMBER}]]`},
	{"o: {values: {fields: {" + safe + "h: RULE}}}", `,"o":{"first":{"s":"x"MEMBER}}`},
	{"o: {by: s, cases: {x: {fields: {" + safe + "h: RULE}}}, else: {safe: x}}", `,"o":{"s":"x"MEMBER}`},
}

func member(key, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(",%q:%s", key, value)
}

// drawHiding returns a function that answers about a record, beside a source that has
// an email to compare with. The tool and the profile are drawn.
func drawHiding(t *rapid.T, fields string) func(members string) string {
	profile := "actions: {PHI: remove}, unclassified: " + rapid.SampledFrom([]string{"refuse", "redact"}).Draw(t, "unclassified")
	isComparison := rapid.Bool().Draw(t, "comparison")
	return func(members string) string {
		s := scenario{profile: profile, sources: []src{
			{fields: id + name + safe + fields, records: `{"id":1,"name":"Ann Rowe","s":"x"` + members + `}`},
			{fields: id + name + email, records: `{"id":1,"name":"Ann Rowe","email":"ann@x.org"}`},
		}}
		if isComparison {
			s.call = asComparison
		}
		out := s.run(t)
		if !strings.Contains(out.records("a"), `"name"`) {
			t.Fatalf("the record is not shown: %s", out.records("a"))
		}
		return string(out.Answer)
	}
}

func TestAnAnswerIsTheSameWhateverAHiddenFieldHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.SampledFrom(hiddenPlaces).Draw(t, "place")
		answerTo := drawHiding(t, strings.ReplaceAll(place.fields, "RULE", rapid.SampledFrom(hiddenRules).Draw(t, "rule")))
		want := answerTo(strings.ReplaceAll(place.record, "MEMBER", ""))
		for _, shape := range anyShape {
			if got := answerTo(strings.ReplaceAll(place.record, "MEMBER", member("h", shape))); got != want {
				t.Fatalf("with %.40s\n got %s\nwant %s", shape, got, want)
			}
		}
	})
}

func TestAnObjectOfHiddenFieldsIsHiddenItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule := rapid.SampledFrom(hiddenRules[:4]).Draw(t, "rule")
		wrapper := rapid.SampledFrom([]string{"{values: %s}", "{fields: {h: %s, d: {drop: unused}}}"}).Draw(t, "wrapper")
		answerTo := drawHiding(t, "o: "+fmt.Sprintf(wrapper, rule))
		want := answerTo("")
		for _, shape := range []string{`null`, `""`, `[]`, `{}`, `{"h":null}`, `{"h":"asthma","d":1}`, `[{"h":"asthma"},{"h":[]},null]`} {
			if got := answerTo(member("o", shape)); got != want {
				t.Fatalf("with %s\n got %s\nwant %s", shape, got, want)
			}
		}
	})
}

func TestWhatARemovedObjectHoldsIsStillKnown(t *testing.T) {
	const fields = id + note + safe + "c: {class: CREDENTIAL}"
	const start = `{"id":1,"c":{"old":[{"value":"plum-Gravel-8841"}]},`
	out := one(fields, start+`"note":"try plum-Gravel-8841"}`).run(t)
	out.want(t, "a", `{"id":"<id 1>","note":"try [REDACTED]"}`)
	if drifts := out.Result.Sources[0].Unclassified; len(drifts) != 1 || drifts[0].Field != "c" {
		t.Errorf("the operator is told of %+v", drifts)
	}
	one(fields, start+`"s":"plum-Gravel-8841"}`).run(t).want(t, "a", "VALIDATION_FAILED")
}

func TestANewKeyInAHiddenObjectIsStillUnclassified(t *testing.T) {
	one("o: {fields: {c: {class: CREDENTIAL}}}", `{"o":{"new":1}}`).run(t).want(t, "a", "UNCLASSIFIED_FIELD")
}

func TestAHiddenValuePastTheLimitRefusesNothing(t *testing.T) {
	long := strings.Repeat("a", MaxText+1)
	one(safe+"c: {class: CREDENTIAL}, m: {values: {drop: unused}}", `{"s":1,"c":"`+long+`","m":{"`+long+`":1}}`).run(t).want(t, "a", `{"s":1}`)
}
