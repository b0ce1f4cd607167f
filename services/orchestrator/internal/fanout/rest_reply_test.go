package fanout_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// responding gives one reply to every request. Headers come as name and value.
func responding(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		failing(status, headers...)(w, r)
		fmt.Fprint(w, body)
	}
}

// wantOf fetches from a source whose entity has these further keys.
func wantOf(t *testing.T, handler http.HandlerFunc, keys, want string) {
	t.Helper()
	r := newRig(t).rest("a", serve(t, handler).URL, "retries: 0", getThing+", "+keys).open()
	r.want(r.plan("7"), want)
}

func TestStatusCodes(t *testing.T) {
	const list = `[{"id":1},{"id":2}]`
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"201":                    {responding(201, list), "ANSWERED 1 2"},
		"202":                    {responding(202, list), "FAILED UPSTREAM_ERROR"},
		"206":                    {responding(206, list), "ANSWERED 1 2 truncated"},
		"206 of some items":      {responding(206, list, "Content-Range", "items 0-1/9"), "ANSWERED 1 2 truncated"},
		"206 of the last items":  {responding(206, list, "Content-Range", "items 7-8/9"), "ANSWERED 1 2 truncated"},
		"206 of unknown length":  {responding(206, list, "Content-Range", "0-1/*"), "ANSWERED 1 2 truncated"},
		"206 of all items":       {responding(206, list, "Content-Range", "items 0-1/2"), "ANSWERED 1 2"},
		"206 of some bytes":      {responding(206, one+"\n", "Content-Range", "bytes 0-8/18"), "ANSWERED 1 truncated"},
		"206 of all bytes":       {responding(206, one, "Content-Range", "bytes 0-7/8"), "ANSWERED 1"},
		"410":                    {responding(410, `{"error":"gone"}`), "NO_DATA"},
		"403":                    {responding(403, ""), "FAILED UNAUTHORIZED"},
		"403 with Retry-After":   {responding(403, "", "Retry-After", "3600"), "FAILED RATE_LIMITED"},
		"403 with no quota left": {responding(403, "", "X-RateLimit-Remaining", "0"), "FAILED RATE_LIMITED"},
		"403 with quota left":    {responding(403, "", "X-RateLimit-Remaining", "7"), "FAILED UNAUTHORIZED"},
		"401 with Retry-After":   {responding(401, "", "Retry-After", "1"), "FAILED UNAUTHORIZED"},
	} {
		t.Run(name, func(t *testing.T) { wantOf(t, c.handler, "optional: false", c.want) })
	}
}

func TestAThrottling403IsRetried(t *testing.T) {
	var asked atomic.Bool
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			replying(one)(w, r)
		} else {
			failing(403, "Retry-After", "0")(w, r)
		}
	})
	r := newRig(t).rest("a", a.URL, "", getThing).open()
	r.want(r.plan("7"), "ANSWERED 1")
}

func TestPagesOfStatus206(t *testing.T) {
	for lastRange, want := range map[string]string{"items 1-1/2": "ANSWERED 1 2", "items 1-1/3": "ANSWERED 1 2 truncated"} {
		wantOf(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/last" {
				responding(206, `[{"id":2}]`, "Content-Range", lastRange)(w, r)
			} else {
				responding(206, `[{"id":1}]`, "Content-Range", "items 0-0/2", "Link", "</last>; rel=next")(w, r)
			}
		}, "paging: {by: link}", want)
	}
}

func TestCharsetLabelsOfUTF8(t *testing.T) {
	for _, label := range []string{"utf8mb4", "UTF8MB3", "utf8mb4_unicode_ci", "utf_8", "AL32UTF8", "utf-8-sig", "cp65001", "'utf-8'", "binary"} {
		t.Run(label, func(t *testing.T) {
			wantOf(t, responding(200, `{"id":"Zoë😀"}`, "Content-Type", "application/json; charset="+label), "optional: false", "ANSWERED Zoë😀")
			wantOf(t, responding(200, "{\"id\":\"Zo\xeb\"}", "Content-Type", "application/json; charset="+label), "optional: false", "FAILED BAD_ENCODING")
		})
	}
}

func TestAKeyWithACutCharacterFetchesNobody(t *testing.T) {
	keyed := serve(t, replying(one))
	r := newRig(t).
		rest("a", serve(t, replying(`{"id":7,"key":"k\ud83d"}`)).URL, "", `get: "/{id}", fields: {id: {id: THING}, key: {drop: a key}}`).
		rest("b", keyed.URL, "", getThing+", key: {from: a, field: key}").open()
	r.want(r.plan("7"), "ANSWERED 7", "FAILED KEY_UNRESOLVED")
	keyed.wantRequests(t)
}

func TestACursorWithACutCharacterIsNotSent(t *testing.T) {
	wantOf(t, pages(map[string]string{"/things/7": `{"d":[{"id":1}],"c":"\ud83d"}`, "/things/7?c=%EF%BF%BD": `{"d":[]}`}),
		"records: d, paging: {by: cursor, next: c, param: c}", "FAILED PAGING_BROKEN")
}

func TestACutListIsTruncated(t *testing.T) {
	for name, c := range map[string]struct {
		handler    http.HandlerFunc
		keys, want string
	}{
		"a flag":              {replying(`{"data":[{"id":1}],"has_more":true}`), "records: data", "ANSWERED 1 truncated"},
		"the last page":       {replying(`{"data":[{"id":1}],"has_more":false}`), "records: data", "ANSWERED 1"},
		"a total":             {replying(`{"data":[{"id":1}],"total":2}`), "records: data", "ANSWERED 1 truncated"},
		"an empty page":       {replying(`{"data":[],"meta":{"cursor":"x"}}`), "records: data", "ANSWERED truncated"},
		"a header":            {responding(200, `[{"id":1}]`, "X-Total-Count", "2"), "optional: false", "ANSWERED 1 truncated"},
		"a record's own":      {replying(`{"id":1,"total":50,"has_more":true}`), "optional: false", "ANSWERED 1"},
		"a total, with where": {replying(`{"data":[{"id":1,"kind":"a"},{"id":2}],"total":2}`), "records: data, where: {kind: a}", "ANSWERED 1"},
		"paging by none":      {replying(`{"data":[{"id":1}],"total":2}`), "records: data, paging: {by: none}", "ANSWERED 1 truncated"},
		"paging that misses":  {replying(`{"data":[{"id":1}],"has_more":true}`), "records: data, paging: {by: link}", "ANSWERED 1 truncated"},
	} {
		t.Run(name, func(t *testing.T) { wantOf(t, c.handler, c.keys, c.want) })
	}
}

func TestAnErrorInA200FailsTheSource(t *testing.T) {
	const rejected, partial = "FAILED REQUEST_REJECTED", "FAILED PARTIAL_RESULT"
	for _, c := range []struct{ keys, body, want string }{
		{"records: data", `{"data":null,"errors":[{"message":"x"}]}`, rejected},
		{"records: data", `{"success":false,"data":[]}`, rejected},
		{"records: data", `{"error":"x"}`, rejected},
		{"records: data, optional: true", `{"error":"x"}`, rejected},
		{"records: data", `{"data":[{"id":1}],"errors":[{"message":"x"}]}`, partial},
		{"records: data", `{"data":[{"id":1}],"errors":[]}`, "ANSWERED 1"},
		{"records: data", `{"data":[{"id":1,"errors":["x"]}]}`, "ANSWERED 1"},
		{"optional: false", `{"id":1,"errors":["x"]}`, "ANSWERED 1"},
		{"where: {kind: a}", `{"error":"x"}`, rejected},
		{"where: {kind: a}", `{"id":"x","resourceType":"OperationOutcome","issue":[{"severity":"error"}]}`, rejected},
		{"records: data, error: [head, why]", `{"data":[],"head":{"why":"x"}}`, rejected},
		{"records: data, error: [head, why]", `{"data":[{"id":1}],"head":{"why":7}}`, partial},
		{"records: data, error: [head, why]", `{"data":[{"id":1}],"head":{"why":0}}`, "ANSWERED 1"},
		{"records: data, error: [head, why]", `{"data":[],"errors":["x"]}`, rejected},
		{"error: why", `{"id":1,"why":"x"}`, partial},
		{"records: data, error: []", `{"data":[{"id":1}],"errors":["x"]}`, "ANSWERED 1"},
	} {
		t.Run(c.keys+c.body, func(t *testing.T) { wantOf(t, replying(c.body), c.keys, c.want) })
	}
}

func TestAnErrorOnALaterPageIsAPartialResult(t *testing.T) {
	wantOf(t, pages(map[string]string{"/things/7?p=1": `{"d":[{"id":1}]}`, "/things/7?p=2": `{"d":[],"ok":false}`}),
		"records: d, paging: {by: page, param: p}", "FAILED PARTIAL_RESULT")
}

func TestASearchHasItsOwnErrorMemberOrTheEntitys(t *testing.T) {
	a := serve(t, replying(`{"d":[],"why":"x"}`))
	for keys, want := range map[string]string{
		"error: why, search: {%s}":              "FAILED REQUEST_REJECTED",
		"search: {error: why, %s}":              "FAILED REQUEST_REJECTED",
		"error: why, search: {error: else, %s}": "NO_DATA",
	} {
		keys = strings.Replace(keys, "%s", "path: /s, records: d, filters: {kind: {field: kind, param: k}}", 1)
		r := newRig(t).rest("a", a.URL, "", getThing+", "+keys).open()
		r.want(r.searchPlan(9, []string{"kind", "eq", "a"}), want)
	}
}

// A caller can bring such an error about with an id, and must not shut the source for all.
func TestAnErrorInA200LeavesTheBreakerClosed(t *testing.T) {
	a := serve(t, replying(`{"data":null,"errors":["x"]}`))
	r := newRig(t).rest("a", a.URL, "breaker: {failures: 1}", getThing+", records: data").open()
	r.want(r.plan("7"), "FAILED REQUEST_REJECTED")
	r.want(r.plan("7"), "FAILED REQUEST_REJECTED")
}
