package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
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

func TestARevealedTextIsMarkedAndStaysText(t *testing.T) {
	const text = "Zoë <b>\u202e 7 [REDACTED] [REDACTED]"
	result := marks.Result{
		Text: text,
		Replaced: []marks.Replaced{
			{Start: 0, End: 4, Kind: "PERSON_NAME", Pseudonym: "SUBJ-A"},
			{Start: 12, End: 13, Kind: marks.ID, Pseudonym: "SUBJ-A"},
		},
		Unresolved: []marks.Unresolved{
			{Start: 8, End: 11, Kind: string(marks.Control), Text: "\u202e"},
			{Start: 14, End: 24, Kind: string(marks.Redacted), Text: "[REDACTED]"},
			{Start: 25, End: 35, Kind: string(marks.Redacted), Text: "[REDACTED]"},
		},
	}
	marked := mark(result, map[string]string{"SUBJ-A": `https://crm.example/7?a="b"`})
	var joined strings.Builder
	for _, p := range marked.Parts {
		joined.WriteString(p.Text)
	}
	if joined.String() != text {
		t.Errorf("the parts make %q", joined.String())
	}

	page := rendered(t, "revealed", visit{Revealed: marked})
	for want, times := range map[string]int{
		"<mark><bdi>Zoë</bdi><small>SUBJ-A</small>": 1,
		`href="https://crm.example/7?a=%22b%22"`:    1,
		"(2 times)":                                 1,
		"<b>":                                       0,
		// The control itself is only in the text to copy. The list and the marked text show its code.
		"\u202e":     1,
		"U&#43;202E": 2,
	} {
		if got := strings.Count(page, want); got != times {
			t.Errorf("%q is on the page %d times, want %d", want, got, times)
		}
	}
}
