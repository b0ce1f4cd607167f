package foureyes

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func TestBadRequestsOfTheDeskAreRefusedBeforeAnyoneIsAsked(t *testing.T) {
	r := newRig(t)
	var crowd strings.Builder
	for n := range 201 {
		crowd.WriteString(pseudonymOf(n) + " ")
	}
	by := func(op string, values ...string) []store.Filter {
		return []store.Filter{{Field: "email", Op: op, Value: values}}
	}
	for _, c := range []struct {
		kind  store.Kind
		q     Question
		cause string
	}{
		{store.Reveal, Question{Text: " \n"}, "Give the text"},
		{store.Reveal, Question{Text: strings.Repeat("x", MaxText+1)}, "256 KiB"},
		{store.Reveal, Question{Text: crowd.String()}, "200 subjects"},
		{store.Reveal, Question{Text: "\xff"}, "UTF-8"},
		{store.Reveal, Question{Text: "x", Hours: 1}, "takes no hours"},
		{store.Reveal, Question{Text: "x", Justification: "a\x1b[2J"}, "control characters"},
		{store.Reveal, Question{Text: "x", Justification: strings.Repeat("x", MaxRemark+1)}, "2,000 bytes"},
		{store.Lookup, Question{EntityType: "PERSON"}, "either"},
		{store.Lookup, Question{SubjectID: "7"}, "entity type"},
		{store.Lookup, Question{EntityType: "PERSON", SubjectID: "7", Filters: by("eq", "a")}, "either"},
		{store.Lookup, Question{EntityType: "PERSON", SubjectID: "7", Keyspace: "crm"}, "takes no keyspace"},
		{store.Lookup, Question{EntityType: "PERSON", Filters: by("contains", "a")}, "eq or in"},
		{store.Lookup, Question{EntityType: "PERSON", Filters: by("eq", "a", "b")}, "one value"},
		{store.Lookup, Question{EntityType: "PERSON", Filters: by("in")}, "1 to 50"},
		{store.Lookup, Question{EntityType: "PERSON", Filters: by("eq", " ")}, "not blank"},
		{store.Lookup, Question{EntityType: "PERSON", Filters: slices.Repeat(by("eq", "a"), 9)}, "8 filters"},
		{store.Permit, Question{Subjects: 1}, "1 to 8"},
		{store.Permit, Question{Hours: 9, Subjects: 1}, "1 to 8"},
		{store.Permit, Question{Hours: 1, Subjects: -1}, "1 to 20"},
		{store.Permit, Question{Hours: 1, Subjects: 21}, "1 to 20"},
	} {
		c.q.Where = inCase
		c.q.Purpose = "support"
		_, err := r.Ask(t.Context(), ana, c.kind, c.q)
		if !errors.Is(err, outcome.InvalidArgument) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q, got %v", c.cause, err)
		}
	}
	if len(r.announced) > 0 || len(r.events) > 0 {
		t.Errorf("%+v, %+v", r.announced, r.events)
	}
}

func TestAJustificationCanBeDemandedAndAReasonGiven(t *testing.T) {
	r := newRig(t)
	r.RequireJustification = true
	q := exposure
	q.Justification = " \r\n"
	want[store.Request](t, outcome.InvalidArgument)(r.Ask(t.Context(), ana, store.Exposure, q))
	q.Justification = "Ticket 7\r\n\t<b>urgent</b> "
	id := r.ask(store.Exposure, q, store.Pending).ID
	if counts := want[Counts](t, nil)(r.Count(bo)); counts != (Counts{ToDecide: 1}) {
		t.Errorf("%+v", counts)
	}
	want[store.Request](t, outcome.InvalidArgument)(r.Reject(t.Context(), bo, id, "\x00"))
	want[store.Request](t, nil)(r.Reject(t.Context(), bo, id, "Wrong ticket"))
	want[store.Request](t, outcome.AlreadyDecided)(r.Cancel(t.Context(), ana, id))
	got := want[store.Request](t, nil)(r.View(ana, id))
	if got.Justification != "Ticket 7\n\t<b>urgent</b>" || got.Reason != "Wrong ticket" {
		t.Errorf("%+v", got)
	}
}

func TestAScopeIsUnknownOnlyIfTheIndexAndPrivacyBothLackIt(t *testing.T) {
	r := newRig(t)
	isUnknown := func() bool {
		return want[store.Request](t, nil)(r.Preview(t.Context(), ana, store.Reveal, revealOf(1))).UnknownScope
	}
	r.index("OTHER", 1, "one")
	if !isUnknown() {
		t.Error("neither has it")
	}
	r.privacy = fakePrivacy{hasScope: true}
	if isUnknown() {
		t.Error("privacy has it")
	}
	r.privacy = fakePrivacy{scopeErr: outcome.PrivacyUnavailable}
	if isUnknown() {
		t.Error("privacy cannot tell")
	}
	r.privacy = fakePrivacy{}
	r.index("C", 2, "two")
	if isUnknown() {
		t.Error("the index has it, under another tag")
	}
	if len(r.events) > 0 || len(want[Listing](t, nil)(r.List(bo)).Requests) > 0 {
		t.Error("a preview left something behind")
	}
}

func TestAFiltersValueIsWrittenAsInTheTools(t *testing.T) {
	for written, values := range map[string][]string{
		`"a"`:                  {"a"},
		`12345678901234567891`: {"12345678901234567891"},
		`[ "a", 1.50, true ]`:  {"a", "1.50", "true"},
		`{"$ne": 1}`:           nil,
		`[["a"]]`:              nil,
		`[null]`:               nil,
	} {
		var filter store.Filter
		err := json.Unmarshal([]byte(`{"value": `+written+`}`), &filter)
		if values == nil && err == nil {
			t.Errorf("%s was taken", written)
		}
		if values != nil && !slices.Equal(filter.Value, values) {
			t.Errorf("%s gave %q, %v", written, filter.Value, err)
		}
	}
}

func TestNoIDChoosesWhereALinkLeads(t *testing.T) {
	for _, bad := range []string{"https://{id}.example/", "https://crm.example{id}", "https://crm.example:{id}", "https://{id}@crm.example/", "javascript:{id}", "/p/{id}", "https://crm.example/"} {
		if new(OpenURL).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%s was taken", bad)
		}
	}
	var template OpenURL
	if err := template.UnmarshalText([]byte("https://crm.example/{id}?q={id}")); err != nil {
		t.Fatal(err)
	}
	got := OpenURLs{"PERSON": template}.of(map[tag.Tag]store.Subject{
		"A": {EntityType: "PERSON", ID: "a&b=#"},
		"B": {EntityType: "PERSON", ID: ".."},
		"C": {EntityType: "PERSON", ID: "7", Keyspace: "billing"},
		"D": {EntityType: "THING", ID: "7"},
	})
	if len(got) != 1 || got["SUBJ-A"] != "https://crm.example/a%26b%3D%23?q=a%26b%3D%23" {
		t.Errorf("%v", got)
	}
}
