package engine

import (
	"fmt"
	"strings"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

func (s scenario) read(arguments string) scenario {
	return s.asking(tool.GetEntityContext, "{"+arguments+"}")
}

func TestAReadFiltersAndChoosesFields(t *testing.T) {
	s := one(id+name+note+number+"home: {fields: {"+safe+number+"}}",
		`{"id":1,"name":"Ann Rowe","n":1,"note":"Ann Rowe rang","home":{"s":"flat","n":3}},{"id":1,"n":2,"note":"nobody"}`)
	s.read(where("n", "lt", "2")+`, "fields": ["note", "home.s"]`).run(t).want(t, "a", `{"note":"<PERSON_NAME 1> rang","home":{"s":"flat"}}`)
	s.read(where("note", "contains", "NOBODY")+`, "omitLinks": true`).run(t).wantIn(t, `"records":[{"id":"<id 1>","n":2,"note":"nobody"}]}},"findings":[],"links":{}`)
	// The subject exists, though no record matches. Nor does a name match that the text no longer shows.
	s.read(where("note", "contains", "Rowe")).run(t).wantIn(t, `{"status":"ANSWERED","records":[]}`)
	one(number, "").read(where("n", "eq", "1")).run(t).want(t, "a", "NO_SOURCE_DATA")
}

func TestAFilteredReadIsPaged(t *testing.T) {
	s := one(number+safe, strings.Join(rows(60, func(i int) string { return fmt.Sprintf(`{"n":%d,"s":"%s"}`, i, strings.Repeat("x", 90)) }), ","))
	s.limits = "page_bytes: 1KiB"
	s = s.read(where("n", "gte", "40"))
	out := s.run(t)
	got := out.numbers()
	for out.frame.Sources["a"].NextCursor != "" {
		out = s.after(t, out).run(t)
		got = append(got, out.numbers()...)
	}
	if len(got) != 20 || got[0] != 40 || got[19] != 59 {
		t.Errorf("the pages held %v", got)
	}
}

func TestAFilterMakesNoFindingAndFieldsLeaveOutOthers(t *testing.T) {
	s := scenario{sources: []src{
		{fields: id + email + number, records: `{"id":1,"n":1,"email":"ann@rowe.test"}`},
		{fields: id + email + number, records: `{"id":1,"n":2,"email":"ann@hale.test"}`},
	}}
	whole := s.run(t).Findings
	if got := s.read(where("n", "eq", "1")).run(t).Findings; len(whole) != 1 || fmt.Sprint(got) != fmt.Sprint(whole) {
		t.Errorf("got %v, want %v", got, whole)
	}
	if got := s.read(`"fields": ["email"]`).run(t).Findings; len(got) != 1 {
		t.Errorf("with the field, got %v", got)
	}
	s.read(`"fields": ["n"]`).run(t).wantIn(t, `"findings":[]`)
}

func TestAFilterDoesNotHideAMisreadID(t *testing.T) {
	s := one(id+number, `{"id":"001","n":1}`).read(where("n", "eq", "2"))
	s.run(t).wantMistake(t, refusal.IDMisread)
}

func TestSameAsFollowsOnlyTheLinkedSubjectsValues(t *testing.T) {
	seeds := staged(privacyv1.Stage_STAGE_SEEDS, `{"id":1,"device":"d1"}`, `{"id":9,"device":"d9"}`, `{"device":"d5"}`)
	found := staged(privacyv1.Stage_STAGE_UNSPECIFIED, `{"id":2,"device":"d1"}`, `{"id":3,"device":"d11"}`, `{"id":4,"device":"d9"}`, `{"id":5,"device":"d5"}`)
	for _, scan := range []bool{false, true} {
		s := scanOf(id + device)
		s.sources[0].entity = fmt.Sprintf("search: {path: /, scan: %t, filters: {device: {field: device, param: d, pivot: true}}}", scan)
		s = s.search(where("device", "same_as", "<link 1>") + `, "fields": ["id"]`)

		out := s.sending(seeds, found).run(t)
		out.wantIn(t, `"matching":"exact"`)
		out.wantIn(t, `{"id":"<id 2>"}`)
		out.wantIn(t, `{"id":"<id 5>"}`)
		if len(out.Owners) != 2 || len(out.Released) != 2 {
			t.Errorf("got %s", out.Answer)
		}

		s.sending(found).run(t).want(t, "a", "INTERNAL")
		s.sending(staged(privacyv1.Stage_STAGE_SEEDS, `{"new":1}`), found).run(t).want(t, "a", "UNCLASSIFIED_FIELD")
		s.sending(seeds, last(source.Outcome{Status: source.NoData})).run(t).wantMistake(t, refusal.NoHits)
	}
}

func TestSameAsSaysThatThereWasNoValueToFollow(t *testing.T) {
	seeds := staged(privacyv1.Stage_STAGE_SEEDS, `{"id":1,"device":null}`, `{"id":9,"device":"d9"}`)
	s := scanOf(id+device).sending(seeds, last(source.Outcome{Status: source.NoData}))
	s.sources[0].entity = "search: {path: /, scan: true, filters: {device: {field: device, param: d, pivot: true}}}"
	sameAs := where("device", "same_as", "<link 1>")
	s.search(sameAs).run(t).wantMistake(t, refusal.NoValueToFollow)
	s.aggregate(sameAs+`, "measures": ["count"]`).run(t).wantIn(t, `"noValueToFollow":true`)
}

func TestAScanThatIsTooLargeListsTheFiltersThatTheRoleCanUse(t *testing.T) {
	for _, reason := range []source.Reason{source.ScanTooLarge, source.TextScanTooLarge} {
		s := scanOf(id + device).sending(last(source.OutcomeOf(reason)))
		s.sources[0].entity = "search: {path: /, scan: true, filters: {who: {field: id, param: i}, device: {field: device, param: d}}}"
		err := s.search("").run(t).Err()
		if valid := refusal.AdviceIn(err).Valid; len(valid) != 1 || valid[0] != "who" {
			t.Errorf("got %v", err)
		}
	}
}

// notes is a source of notes, with an identity source that knows the persons 1 and 2.
func notes(search string, records ...string) scenario {
	s := scanOf(id+note+number, records...)
	s.sources[0].entity = search
	s.sources = append(s.sources, src{
		fields: id + name, records: `{"id":1,"name":"Ottoline Brack"}`, entity: "identity: true",
		reply: func(r *Reply) { r.Identity = new(person("1")) },
	})
	second := Reply{Source: "b", Outcome: answered.Outcome, Identity: new(person("2")), Records: []byte(`[{"id":2,"name":"Quiet Harbour"}]`)}
	s.more = []Reply{second}
	return s
}

func TestTextInASearchKnowsOnlyItsOwnSubjects(t *testing.T) {
	records := []string{
		`{"id":1,"n":1,"note":"refund for ottoline brack at quiet harbour"}`,
		`{"id":2,"n":2,"note":"quiet harbour rang"}`,
		`{"id":3,"n":3,"note":"refund"}`,
	}
	for _, search := range []string{scanned, "search: {path: /, filters: {note: {field: note, param: q, terms: [refund]}}}"} {
		s := notes(search, records...)
		s.call = func(_ *Engine, call *Call) { call.Role.Tools = append(call.Role.Tools, tool.GetEntityContext) }
		out := s.search(where("note", "contains", "refund") + `, "fields": ["n"]`).run(t)
		out.want(t, "a", `{"n":1}`)
		out.wantIn(t, `"undecided":1`) // nothing says who person 3 is
		s.search(where("note", "contains", "refund brack")).run(t).wantIn(t, `"undecided":1,"records":[]`)

		s.limits = "max_text_scan_records: 2"
		s.search(where("note", "contains", "refund")).run(t).wantMistake(t, refusal.TextScanTooLarge)
	}

	s := notes(scanned, records...)
	out := s.search(where("note", "contains", "quiet harbour") + `, "fields": ["note"]`).run(t)
	out.want(t, "a", `{"note":"refund for <PERSON_NAME 1> at quiet harbour"}`)
	if len(out.Released) != 1 {
		t.Errorf("%d subjects are recorded as seen", len(out.Released))
	}
	s.search(where("n", "gte", "2")+`, "fields": ["note"], "orderBy": [{"field": "n"}]`).run(t).want(t, "a", `{"note":"<PERSON_NAME 2> rang"},{"note":"[REDACTED]"}`)
	s.aggregate(where("note", "contains", "rang")+`, "measures": ["count"]`).run(t).wantIn(t, `"total":1,"undecided":1`)
	// On one page with its bearer, the name is a leak.
	s.search(`"fields": ["note"]`).run(t).want(t, "a", "VALIDATION_FAILED")
}

func TestTextAboutNobodyIsWithheldInASearch(t *testing.T) {
	s := notes(scanned, `{"note":"ottoline brack rang"}`)
	s.sources[0].fields = note
	s.search(`"fields": ["note"]`).run(t).want(t, "a", `{"note":"[REDACTED]"}`)
}

func TestASearchShowsWithheldTextAsWithheld(t *testing.T) {
	s := notes(scanned, `{"id":1,"note":"x"}`)
	s.profile = "text: withhold"
	s.search(`"fields": ["note"]`).run(t).want(t, "a", `{"note":"[REDACTED]"}`)
}

// A search leaves another record's id in a text as it is. Beside a read that showed its pseudonym, that would reveal it.
func TestAReadShowsNoPseudonymInTextThatASearchWouldNot(t *testing.T) {
	s := one(id+note+"memo: {ref: MEMO}", `{"id":1,"memo":"M-7654321"},{"id":1,"memo":"M-1","note":"see M-7654321"}`)
	s.read(`"fields": ["note"]`).run(t).wantIn(t, `"see SUBJ-`)
	s.sources[0].entity = scanned
	s.read(`"fields": ["note"]`).run(t).wantIn(t, `"see [REDACTED]"`)
}

func TestKeysThatLookLikePathsCanBeSearched(t *testing.T) {
	starred := one("a: {fields: {'*b': {safe: a code}}}", `{"a":{"*b":"x"}}`)
	starred.sources[0].entity = "search: {path: /, filters: {f: {field: [a, '*b'], param: f}}}"
	starred.search(where("f", "eq", "x")).run(t).want(t, "a", `{"a":{"*b":"x"}}`)

	dotted := one("a.b: {class: FINANCIAL, namespace: FINANCIAL_VALUE}, a: {fields: {b: {safe: a code}}}", `{"a.b":150}`)
	dotted.profile = fraud
	dotted.sources[0].entity = "search: {path: /, filters: {f: {field: [a.b], param: f, ops: {gte: 'ge{value}'}}}}"
	dotted.search(where("f", "gte", "100")).run(t).want(t, "a", `{"a.b":"[100, 200)"}`)

	// A scan cannot tell the two fields of that name apart.
	dotted.sources[0].entity = strings.Replace(dotted.sources[0].entity, "path: /,", "path: /, scan: true,", 1)
	e, call, _ := dotted.prepare(t)
	asker := query.Asker{Catalog: e.Catalog, Role: call.Role, Scope: call.Scope}
	_, err := asker.Plan(tool.SearchEntityData.Spec(), e.Catalog.Holders("PERSON"), dotted.search(where("f", "gte", "100")).args)
	if refusal.AdviceIn(err).Mistake != refusal.FieldNotComparable {
		t.Errorf("got %v", err)
	}
}

// A source may match a filter against hidden text, so nothing may tell which other records it sent.
func TestOmittedFieldsAreCountedOnlyInHits(t *testing.T) {
	s := scanOf(safe, `{"s":"hit","new":1}`, `{"s":"miss","new":1,"newer":2}`)
	s.profile = "unclassified: redact"
	s.search(where("s", "eq", "hit")).run(t).wantIn(t, `"omittedFields":1}`)
	s.aggregate(where("s", "eq", "none")+`, "measures": ["count"]`).run(t).wantIn(t, `"total":0,"totalGroups":0,"groups":[]}`)
}
