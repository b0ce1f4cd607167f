package engine

import (
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

const state = "state: {safe: closed set, one_of: [held, 2]}, "

func TestListedAndAbsentValuesAreNoDrift(t *testing.T) {
	const records = `{"state":"held"},{"state":[2,"held"]},{"state":null},{"state":""}`
	out := one(state, records).run(t)
	out.want(t, "a", records)
	if drifts := out.Result.Sources[0].Unclassified; drifts != nil {
		t.Errorf("got %+v", drifts)
	}
}

func TestAValueThatOneOfLacksIsUnclassified(t *testing.T) {
	s := one(id+state+note, `{"id":1,"state":"ZX-48213","note":"Set to ZX-48213."}`)
	refused := s.run(t)
	refused.want(t, "a", "UNCLASSIFIED_FIELD")

	s.profile = "unclassified: redact"
	omitted := s.run(t)
	omitted.want(t, "a", `{"id":"<id 1>","note":"Set to [REDACTED]."}`)

	want := []auditlog.Drift{{Field: "state", OtherValue: true, Found: "string"}}
	for _, out := range []outcome{refused, omitted} {
		if got := out.Result.Sources[0].Unclassified; !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}
