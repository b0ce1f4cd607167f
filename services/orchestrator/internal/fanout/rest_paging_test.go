package fanout_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// pages serves replies by request URI and body. A reply may start with a Link
// header on a line of its own, and SELF stands for the server's origin.
func pages(replies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body) // it is in memory
		body, ok := replies[r.RequestURI+string(sent)]
		body = strings.ReplaceAll(body, "SELF", "http://"+r.Host)
		if link, rest, linked := strings.Cut(body, "\n"); linked {
			w.Header().Set("Link", link)
			body = rest
		}
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	}
}

func TestPaging(t *testing.T) {
	elsewhere := serve(t, replying(`[{"id":9}]`))
	const first, link, cursor, page = "/things/7", "paging: {by: link}", "records: d, paging: {by: cursor, next: [m, c], param: after", "paging: {by: page, param: p"
	bundle := func(id, links string) string {
		return `{"resourceType":"Bundle","link":[{"relation":"self","url":"x"}` + links + `],"entry":[{"resource":{"id":` + id + `}}]}`
	}
	type replies = map[string]string
	for name, c := range map[string]struct {
		entity  string
		replies replies
		want    string
	}{
		"link": {link, replies{
			first:      `</a>; title="x, <y>; rel=next"; rel=prev, <SELF/p?n=2,3>; REL="last next"` + "\n" + `[{"id":1}]`,
			"/p?n=2,3": "<?n=4>; rel=next\n[]", "/p?n=4": `[{"id":2}]`,
		}, "ANSWERED 1 2"},
		"next URL": {"records: d, paging: {by: next_url, next: n}", replies{
			first: `{"d":[{"id":1}],"n":"SELF/p?q=a b"}`, "/p?q=a%20b": `{"d":[{"id":2}],"n":null}`,
		}, "ANSWERED 1 2"},
		"FHIR": {"records: [entry, resource], paging: {by: fhir}", replies{
			first: bundle("1", `,{"relation":"next","url":"SELF/p"}`), "/p": bundle("2", ""),
		}, "ANSWERED 1 2"},
		"cursor": {cursor + "}", replies{
			first: `{"d":[{"id":1}],"m":{"c":"a&b="}}`, first + "?after=a%26b%3D": `{"d":[{"id":2}],"m":{"c":""}}`,
		}, "ANSWERED 1 2"},
		"cursor in a body": {cursor + `, in_body: true}, body: '{"a":1}'`, replies{
			first + `{"a":1}`: `{"d":[{"id":1}],"m":{"c":"\""}}`, first + `{"a":1,"after":"\""}`: `{"d":[{"id":2}]}`,
		}, "ANSWERED 1 2"},
		"cursor with a flag": {cursor + ", more: more}", replies{first: `{"d":[{"id":1}],"m":{"c":"x"},"more":false}`}, "ANSWERED 1"},
		"numbers, past a page that where empties": {page + ", first: 0}, where: {kind: a}", replies{
			first + "?p=0": `[{"id":1,"kind":"b"}]`, first + "?p=1": `[{"id":2,"kind":"a"}]`, first + "?p=2": `[]`,
		}, "ANSWERED 2"},

		"page limit":        {page + ", max_pages: 2}", replies{first + "?p=1": `[{"id":1}]`, first + "?p=2": `[{"id":2}]`}, "ANSWERED 1 2 truncated"},
		"unconfigured link": {"optional: false", replies{first: "</p>; rel=next\n" + `[{"id":1}]`}, "ANSWERED 1 truncated"},
		"unconfigured FHIR": {"records: [entry, resource]", replies{first: bundle("1", `,{"relation":"next","url":"SELF/p"}`)}, "ANSWERED 1 truncated"},

		"404 at once":        {link, nil, "NO_DATA"},
		"404 later":          {link, replies{first: "</p>; rel=next\n" + `[{"id":1}]`}, "FAILED PAGING_BROKEN"},
		"unreadable link":    {link, replies{first: "/p; rel=next\n" + `[{"id":1}]`}, "FAILED PAGING_BROKEN"},
		"repeating cursor":   {cursor + "}", replies{first: `{"d":[{"id":1}],"m":{"c":1}}`, first + "?after=1": `{"d":[{"id":2}],"m":{"c":1}}`}, "FAILED PAGING_BROKEN"},
		"more but no cursor": {cursor + ", more: more}", replies{first: `{"d":[{"id":1}],"more":true}`}, "FAILED PAGING_BROKEN"},
		"number ignored":     {page + "}", replies{first + "?p=1": `[{"id":1}]`, first + "?p=2": `[{"id":1}]`, first + "?p=3": `[]`}, "FAILED PAGING_BROKEN"},
		"another origin":     {link, replies{first: "<" + elsewhere.URL + ">; rel=next\n" + `[{"id":1}]`}, "FAILED REDIRECT_REFUSED"},
		"records in all":     {page + "}", replies{first + "?p=1": `[{"id":1},{"id":2}]`, first + "?p=2": `[{"id":3},{"id":4}]`}, "REFUSED TOO_MANY_RECORDS"},
		"bytes in all": {page + "}", replies{
			first + "?p=1": fmt.Sprintf(`[{"id":"%0600d"}]`, 1), first + "?p=2": fmt.Sprintf(`[{"id":"%0600d"}]`, 2),
		}, "REFUSED RESPONSE_TOO_LARGE"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).rest("a", serve(t, pages(c.replies)).URL, "", getThing+", "+c.entity).open()
			plan := r.plan("7")
			plan.MaxRecords, plan.MaxSourceBytes = 3, 1000
			r.want(plan, c.want)
		})
	}
	elsewhere.wantRequests(t)
}

func TestRESTSearchStopsAfterItsHits(t *testing.T) {
	a := serve(t, pages(map[string]string{
		"/s?k=a&p=1": `{"r":[{"id":1},{"id":2}]}`, "/s?k=a&p=2": `{"r":[{"id":3},{"id":4}]}`, "/s?k=a&p=3": `{"r":[]}`,
	}))
	r := newRig(t).rest("a", a.URL, "", getThing+`, search: {path: /s, records: r, paging: {by: page, param: p}, filters: {kind: {field: kind, param: k}}}`).open()
	kind := []string{"kind", "eq", "a"}
	r.want(r.searchPlan(1, kind), "ANSWERED 1 truncated")
	a.wantRequests(t, "GET /s?k=a&p=1")
	r.want(r.searchPlan(2, kind), "ANSWERED 1 2 truncated")
	r.want(r.searchPlan(4, kind), "ANSWERED 1 2 3 4")
}
