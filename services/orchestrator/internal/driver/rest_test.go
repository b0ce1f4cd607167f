package driver_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func openREST(t *testing.T, handler http.HandlerFunc, search string) *rig {
	t.Helper()
	connector := fmt.Sprintf("rest: {base_url: %q}", serve(t, handler))
	entity := `get: "/s/{id}", search: {scan: true, path: /s, records: d, ` + search + "}"
	return newRig(t, connector, entity, func(c catalog.Connector, setup driver.Setup) driver.Driver { return rest.New(c.REST, setup) })
}

// replies are served by request URI and body. One may start with a total for its header, on a line of its own.
type replies map[string]string

func (all replies) serve(w http.ResponseWriter, r *http.Request) {
	sent, _ := io.ReadAll(r.Body) // a cut body finds no reply
	body, ok := all[r.RequestURI+string(sent)]
	if total, rest, hasTotal := strings.Cut(body, "\n"); hasTotal {
		w.Header().Set("X-Total-Count", total)
		body = rest
	}
	if !ok {
		w.WriteHeader(http.StatusNotFound)
	}
	fmt.Fprint(w, body)
}

func things(from, to int) string {
	var list []string
	for id := from; id < to; id++ {
		list = append(list, thing(id))
	}
	return `{"d":[` + strings.Join(list, ",") + "]}"
}

func TestRESTScansPastThePageCap(t *testing.T) {
	const count, perPage = 6000, 500
	paged := func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("p")) // the driver sends a number
		fmt.Fprint(w, things((page-1)*perPage, min(page*perPage, count)))
	}
	openREST(t, paged, "paging: {by: page, param: p, max_pages: 2}").keepsTheContract(count)
	openREST(t, replies{"/s": things(0, count)}.serve, "").keepsTheContract(count)
}

func TestRESTScanNeverGivesAPart(t *testing.T) {
	const cursor, page = "paging: {by: cursor, next: c, param: c}", "paging: {by: page, param: p}"
	twoPages := func(first, second string) replies {
		return replies{"/s": `{"d":[{"id":1}],"c":"x"` + first + "}", "/s?c=x": `{"d":[{"id":2}]` + second + "}"}
	}
	for name, c := range map[string]struct {
		search  string
		replies replies
		want    string
	}{
		"a body without conditions": {`body: "{}", paging: {by: cursor, next: c, param: c, in_body: true}`, replies{
			"/s{}": `{"d":[{"id":1}],"c":"x"}`, `/s{"c":"x"}`: `{"d":[{"id":2}]}`,
		}, "1 2"},
		"a true total":            {cursor, twoPages(`,"total":2,"has_more":true`, `,"total":2,"has_more":false`), "1 2"},
		"a record added since":    {cursor, twoPages(`,"total":2`, `,"total":3`), "1 2"},
		"truncated as its paging": {"paging: {by: cursor, next: c, param: c, more: truncated}", twoPages(`,"truncated":true`, `,"truncated":false`), "1 2"},
		"an empty list":           {"", replies{"/s": `{"d":[]}`}, ""},

		"a higher total":       {cursor, twoPages(`,"total":3`, ""), "SCAN_TOO_LARGE"},
		"more pages":           {cursor, twoPages(`,"total_pages":3`, ""), "SCAN_TOO_LARGE"},
		"a flag, no cursor":    {cursor, twoPages("", `,"has_more":true`), "SCAN_TOO_LARGE"},
		"a gap on the way":     {cursor, twoPages(`,"incomplete_results":true`, ""), "SCAN_TOO_LARGE"},
		"a total in a header":  {page, replies{"/s?p=1": "2\n" + `{"d":[{"id":1}]}`, "/s?p=2": `{"d":[]}`}, "SCAN_TOO_LARGE"},
		"paging that it lacks": {"", twoPages(`,"next_cursor":"x"`, ""), "SCAN_TOO_LARGE"},
		"too many values":      {"", replies{"/s": `{"d":[{"id":1,"at":[0` + strings.Repeat(",0", 500_000) + "]}]}"}, "SCAN_TOO_LARGE"},
		"a reply over 32 MiB":  {"", replies{"/s": `{"d":[]}` + strings.Repeat(" ", 32<<20)}, "SCAN_TOO_LARGE"},
		"a later error":        {cursor, replies{"/s": `{"d":[{"id":1}],"c":"x"}`, "/s?c=x": `{"error":"no"}`}, "PARTIAL_RESULT"},
		"a repeated cursor":    {cursor, twoPages("", `,"c":"x"`), "PAGING_BROKEN"},
		"an ignored cursor":    {cursor, replies{"/s": `{"d":[{"id":1}],"c":"x"}`, "/s?c=x": `{"d":[{"id":1}]}`}, "PAGING_BROKEN"},
		"a wrong path":         {"", nil, "REQUEST_REJECTED"},
	} {
		t.Run(name, func(t *testing.T) {
			r := openREST(t, c.replies.serve, c.search)
			r.want(r.scan(), c.want)
		})
	}
}

func TestRESTContains(t *testing.T) {
	source := replies{"/s?q=late%20fee": things(1, 2), "/s?$filter=contains%28note%2C%27late%20fee%27%29": things(2, 3)}
	r := openREST(t, source.serve, `filters: {
	  plain: {field: note, param: q, terms: [late fee, refund]},
	  odata: {field: note, param: $filter, terms: [late fee], ops: {contains: "contains(note,'{value}')"}}}`)
	r.want(r.scan(where("plain", catalog.Contains, "late fee")), "1")
	r.want(r.scan(where("odata", catalog.Contains, "late fee")), "2")
	r.want(r.scan(where("plain", catalog.Contains, "refund")), "") // this source answers no hits with a 404
}
