package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
)

func rendered(t *testing.T, name string, v visit) string {
	t.Helper()
	v.r = httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/"+name, nil)
	v.Loaded = true
	var page strings.Builder
	if err := pages.ExecuteTemplate(&page, name+".html", &v); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestAnApproverCanTellACountFromAListing(t *testing.T) {
	cases := []struct {
		query auditlog.Query
		want  []string
	}{
		{
			auditlog.Query{Measures: []string{"count", "sum(fee)"}, GroupBy: []string{"status"}, Having: []string{"count gte"}, Limit: 5, Scan: true},
			[]string{"count, sum(fee)", "Grouped by", "count gte", "Up to 5 groups", "Reads every record"},
		},
		{
			auditlog.Query{Fields: []string{"<memo>"}, OrderBy: []string{"fee desc"}, Limit: 200, Text: true},
			[]string{"&lt;memo&gt;", "fee desc", "Up to 200 records", "Is searched or shown"},
		},
	}
	for _, c := range cases {
		page := rendered(t, "calls", visit{Calls: oversight.Approvals{Approvals: []oversight.Approval{{ID: "apr", Query: c.query}}}})
		for _, want := range c.want {
			if !strings.Contains(page, want) {
				t.Errorf("the page of %+v lacks %q", c.query, want)
			}
		}
	}
}

func TestAScopeShowsItsScannedRecords(t *testing.T) {
	page := rendered(t, "scopes", visit{Scopes: []oversight.ScopeUse{{Scope: "s", ScannedRecords: 70, ScannedRecordsLimit: 500}}})
	if !strings.Contains(page, "70 of 500") {
		t.Errorf("got %s", page)
	}
}
