package drift

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

func TestAnotherValueIsToldFromAnotherShape(t *testing.T) {
	drifts := []auditlog.Drift{{Field: "state", Found: "object"}, {Field: "state", OtherValue: true, Found: "string"}}
	var tally Tally
	tally.Add(&auditlog.Event{Sources: []auditlog.SourceRecord{{Name: "bank", Unclassified: drifts}}})

	var out strings.Builder
	if err := Print(&out, tally.Findings()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"state, in another shape", "state, with a value that one_of does not list"} {
		if strings.Count(out.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &out)
		}
	}
}
