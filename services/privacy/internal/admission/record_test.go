package admission

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

func TestARequestSaysWhatIsAskedInTheCataloguesWords(t *testing.T) {
	cases := []struct {
		tool      tool.Name
		arguments string
		want      auditlog.Query
	}{
		{
			tool.AggregateEntityData,
			`filters {field: "state" op: "eq" values: "canary"} measures: ["COUNT(*)", " Sum( fee )"] group_by: "phone"
			having {field: "sum(fee)" op: "gte" values: "424242"} order_by {field: "count()" descending: true} limit: 3`,
			auditlog.Query{
				Filters: []string{"status eq"}, Measures: []string{"count", "sum(fee)"}, GroupBy: []string{"phone"},
				Having: []string{"sum(fee) gte"}, OrderBy: []string{"count desc"}, Limit: 3, Scan: true,
			},
		},
		{
			tool.SearchEntityData,
			`filters {field: "memo" op: "contains" values: "canary"} fields: ["memo", "state"] order_by {field: "fee"} omit_links: true`,
			auditlog.Query{
				Filters: []string{"memo contains"}, Fields: []string{"memo", "status"}, OrderBy: []string{"fee asc"},
				Limit: 25, Scan: true, Text: true, NoLinks: true,
			},
		},
		{
			tool.GetEntityContext,
			`subject_id: "canary" filters {field: "fee" op: "lt" values: "424242"} fields: "fee"`,
			auditlog.Query{Filters: []string{"fee lt"}, Fields: []string{"fee"}},
		},
	}
	for _, c := range cases {
		w := newScanWorld(t, "")
		w.want(refusal.ApprovalRequired, w.payments("junior", c.tool, c.arguments))
		if got := w.log.events[0].Query; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s is recorded as %+v", c.tool, got)
		}
		wantNoCanary(t, w.log.events, w.state.approvals)
	}
}

func TestANameThatIsNotResolvedIsNotRecorded(t *testing.T) {
	for _, arguments := range []string{
		`measures: "canary"`,
		`measures: "sum(canary)"`,
		`measures: "count" group_by: "canary"`,
		`measures: "count" order_by {field: "canary"}`,
		`measures: "count" having {field: "count" op: "canary" values: "1"}`,
		`measures: "count" filters {field: "canary" op: "eq" values: "1"}`,
		`measures: "count" filters {field: "fee" op: "canary" values: "1"}`,
	} {
		w := newScanWorld(t, "")
		req := w.payments("analyst", tool.AggregateEntityData, arguments)
		d := w.want(refusal.InvalidArgument, req)
		wantNoCanary(t, w.gate.Event(auditlog.Admission, &d.Call, d.Context(req)))
	}
}

func TestASubjectIsRecordedIfALinkNamesItButNotATypedTag(t *testing.T) {
	w := newScanWorld(t, "")
	first := w.want(admitted, get("analyst", "1"))
	arguments := fmt.Sprintf(`filters {field: "phone" op: "same_as" values: %q}`, w.link(first, "1"))
	w.want(refusal.ApprovalRequired, w.payments("junior", tool.SearchEntityData, arguments+madeUpTags(1)))

	want := []tag.Tag{first.Call.Scope.Persona(first.Call.Requested).Tag}
	if got := w.log.events[0].Linked; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnApprovalOfACountCoversNoOtherQuestion(t *testing.T) {
	const count = `measures: "count" `
	w := newScanWorld(t, "")
	req := w.payments("junior", tool.AggregateEntityData, count)
	w.decide(w.want(refusal.ApprovalRequired, req).ApprovalID, state.Approved)
	for _, more := range []string{`group_by: "payer"`, `measures: "max(fee)"`, `limit: 200`, `sources: "wires"`, `order_by {field: "count"}`} {
		w.want(refusal.ApprovalRequired, w.payments("junior", tool.AggregateEntityData, count+more))
	}
	w.want(admitted, req)
}

func TestAnApprovalOfASearchDoesNotCoverAScan(t *testing.T) {
	scanned := fmt.Sprintf(scannedSource, "cards", "")
	listed := strings.Replace(scanned, "scan: true", "", 1)
	w := worldOf(t, "", catalog.File{Path: "cards", Data: []byte(listed)})
	req := w.payments("junior", tool.SearchEntityData, `filters {field: "state" op: "eq" values: "paid"}`)
	w.decide(w.want(refusal.ApprovalRequired, req).ApprovalID, state.Approved)

	w.gate.Catalog = worldOf(t, "", catalog.File{Path: "cards", Data: []byte(scanned)}).gate.Catalog
	w.want(refusal.ApprovalRequired, req)
}

func wantNoCanary(t *testing.T, stored ...any) {
	t.Helper()
	encoded, err := json.Marshal(stored)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(encoded); strings.Contains(text, "canary") || strings.Contains(text, "424242") {
		t.Errorf("stored %s", text)
	}
}
