package fanout_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const one = `{"id":1}`

func TestInjectionThroughIDsStaysDataInREST(t *testing.T) {
	const refused = ""
	for entity, ids := range map[string]map[string]string{
		`get: "/a/{id}/b"`: {
			"INV/2026#7 b": "GET /a/INV%2F2026%237%20b/b", "7?x=1": "GET /a/7%3Fx%3D1/b", "%2e%2e": "GET /a/%252e%252e/b",
			"7\r\nX: y": "GET /a/7%0D%0AX%3A%20y/b", "..": refused, "../x": refused, `x\..`: refused, "..;": refused, "/": refused,
		},
		`get: "/a?who={id}"`:                                 {"7&admin=1": "GET /a?who=7%26admin%3D1", "7,8": refused, "*": refused},
		`get: "/a?filter=who=={id}"`:                         {"A-7": "GET /a?filter=who==A-7", "7;x==1": refused, "7 or x": refused},
		`get: "/a('{id}')"`:                                  {"7": "GET /a('7')", "7')/Secrets('1": refused},
		`get: /a, body: '{"who":"{id}"}'`:                    {`7","admin":"1`: `POST /a {"who":"7\",\"admin\":\"1"}`},
		`get: /a, body: '{"query":"{a(id:\"{id}\"){id2}}"}'`: {"7": `POST /a {"query":"{a(id:\"7\"){id2}}"}`, `7"){secret}`: refused},
	} {
		a := serve(t, replying(one))
		r := newRig(t).rest("a", a.URL, "breaker: {failures: 1}", entity+", "+fields).open()
		for id, request := range ids {
			if request == refused {
				r.want(r.plan(id), "FAILED INVALID_ID")
				a.wantRequests(t)
			} else {
				r.want(r.plan(id), "ANSWERED 1")
				a.wantRequests(t, request)
			}
		}
	}
}

func TestInjectionThroughFiltersStaysDataInREST(t *testing.T) {
	a := serve(t, replying(one))
	r := newRig(t).rest("a", a.URL, "", getThing+`, search: {path: "/s?v=2", filters: {
	  kind: {field: kind, param: kind, ops: [eq, in]},
	  size: {field: size, param: size, ops: {gte: "ge{value}", lt: "lt{value}"}},
	  id: {field: id, param: filter, ops: {eq: "id=={value}", in: "id=in=({value})"}, required: true}}}`).open()
	id := []string{"id", "eq", "7"}
	r.want(r.searchPlan(9, []string{"id", "in", "7", "8"}, []string{"kind", "eq", "R&D #1"}, []string{"size", "gte", "1.5"}, []string{"size", "lt", "9"}), "ANSWERED 1")
	a.wantRequests(t, "GET /s?v=2&filter=id%3Din%3D%287%2C8%29&kind=R%26D%20%231&size=ge1.5&size=lt9")
	for _, conditions := range [][][]string{
		{{"id", "eq", "7;kind==x"}}, {{"id", "eq", "7,id==8"}}, {{"id", "eq", "7 or true"}}, {{"id", "in", "7", "8)"}},
		{id, {"kind", "in", "a,b"}}, {id, {"kind", "eq", "a&v=3"}}, {id, {"kind", "eq", ""}},
		{id, {"kind", "eq", "a", "b"}}, {id, {"kind", "eq"}}, {id, {"kind", "lt", "a"}}, {id, {"secret", "eq", "a"}}, {{"kind", "eq", "a"}},
	} {
		r.want(r.searchPlan(9, conditions...), "FAILED INVALID_FILTER")
	}
	a.wantRequests(t)
}

func TestSearchByPOSTJoinsConditions(t *testing.T) {
	a := serve(t, replying(one))
	r := newRig(t).rest("a", a.URL, "", getThing+`, search: {path: /s, body: '{ }', join: ";", filters: {plain: {field: kind, param: p},
	  kind: {field: kind, param: q, ops: {eq: "kind=={value}"}}, size: {field: size, param: q, ops: {lt: "size<{value}"}}}}`).open()
	r.want(r.searchPlan(9, []string{"kind", "eq", "a"}, []string{"size", "lt", "3"}, []string{"plain", "eq", "a b"}), "ANSWERED 1")
	r.want(r.searchPlan(9, []string{"plain", "eq", "a"}, []string{"plain", "eq", "b"}), "FAILED INVALID_FILTER")
	a.wantRequests(t, `POST /s {"q":"kind==a;size<3","p":"a b"}`)
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		first    http.HandlerFunc
		failures int32
		want     string
		requests int
	}{
		"a passing 503":        {failing(503), 2, "ANSWERED 1", 3},
		"a lasting 503":        {failing(503), 9, "FAILED UPSTREAM_ERROR", 3},
		"a dropped connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 1, "ANSWERED 1", 2},
		"500":                  {failing(500), 1, "FAILED UPSTREAM_ERROR", 1},
		"400":                  {failing(400), 1, "FAILED REQUEST_REJECTED", 1},
		"a wait too long":      {failing(429, "Retry-After", "3600"), 1, "FAILED RATE_LIMITED", 1},
		"a date too far":       {failing(503, "Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"), 1, "FAILED UPSTREAM_ERROR", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var n atomic.Int32
			a := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if n.Add(1) <= c.failures {
					c.first(w, r)
				} else {
					replying(one)(w, r)
				}
			})
			r := newRig(t).rest("a", a.URL, "", getThing).open()
			if r.want(r.plan("7"), c.want); len(a.take()) != c.requests {
				t.Errorf("%d requests, want %d", n.Load(), c.requests)
			}
		})
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	var opens atomic.Pointer[time.Time]
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if opens.CompareAndSwap(nil, new(time.Now().Add(time.Second))); time.Now().Before(*opens.Load()) {
			failing(429, "Retry-After", "1")(w, r)
		} else {
			replying(one)(w, r)
		}
	})
	r := newRig(t).rest("a", a.URL, "retries: 1, timeout: 1m", getThing).open()
	r.want(r.plan("7"), "ANSWERED 1")
}

func TestFailoverRemembersTheReplicaThatAnswered(t *testing.T) {
	hung, broken := serve(t, hanging), serve(t, failing(500))
	good := serve(t, pages(map[string]string{"/v1/things/7": "<more>; rel=next\n" + one, "/v1/things/more": `{"id":2}`}))
	r := newRig(t).rest("a", hung.URL, `timeout: 3s, replicas: ["`+broken.URL+`", "`+good.URL+`/v1/"]`, getThing+", paging: {by: link}").open()
	r.want(r.plan("7"), "ANSWERED 1 2")
	r.want(r.plan("7"), "ANSWERED 1 2")
	hung.wantRequests(t, "GET /things/7")
	broken.wantRequests(t, "GET /things/7")
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	elsewhere := serve(t, replying(one))
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/things/near": "/there", "/things/far": elsewhere.URL, "/things/loop": "/things/loop"}[r.URL.Path]; to != "" {
			failing(http.StatusFound, "Location", to)(w, r)
		} else {
			replying(one)(w, r)
		}
	})
	r := newRig(t).rest("get", a.URL, "", getThing).rest("post", a.URL, "", getThing+", body: '{}'").open()
	const refused = "FAILED REDIRECT_REFUSED"
	r.want(r.plan("near"), "ANSWERED 1", refused)
	r.want(r.plan("far"), refused, refused)
	r.want(r.plan("loop"), refused, refused)
	elsewhere.wantRequests(t)
}

// echoing gives a header's value as the record's id.
func echoing(header string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = json.MarshalWrite(w, map[string]string{"id": r.Header.Get(header)})
	}
}

func TestSecretFilesAreReadAtEachUse(t *testing.T) {
	authorization := serve(t, echoing("Authorization")).URL
	r := newRig(t).
		rest("bearer", authorization, "auth: {bearer_file: secret}", getThing).
		rest("basic", authorization, "auth: {basic: {user: u, password_file: secret}}", getThing).
		rest("header", serve(t, echoing("X-Key")).URL, "auth: {header_files: {X-Key: secret}}", getThing)
	r.write("secret", "old\n")
	r.open().want(r.plan("7"), "ANSWERED Bearer old", "ANSWERED Basic dTpvbGQ=", "ANSWERED old")
	r.write("secret", "new")
	r.want(r.plan("7"), "ANSWERED Bearer new", "ANSWERED Basic dTpuZXc=", "ANSWERED new")
	r.write("secret", "")
	const missing = "FAILED CREDENTIALS_UNAVAILABLE"
	r.want(r.plan("7"), missing, missing, missing)
}

func TestOAuth2TokenIsKeptUntilItIsRevoked(t *testing.T) {
	var valid atomic.Value
	valid.Store("first")
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "prism" || password != "s3cret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, map[string]any{"access_token": valid.Load(), "token_type": "bearer", "expires_in": 3600})
	})
	a := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		replying(one)(w, r)
	})
	r := newRig(t).rest("a", a.URL, `auth: {oauth2: {token_url: "`+issuer.URL+`/t", client_id: prism, client_secret_file: secret, scopes: [a, b], params: {audience: x}}}`, getThing)
	r.write("secret", "s3cret")
	r.open()
	for _, token := range []string{"first", "second"} {
		valid.Store(token)
		r.want(r.plan("7"), "ANSWERED 1")
		r.want(r.plan("7"), "ANSWERED 1")
		issuer.wantRequests(t, "POST /t "+url.Values{"audience": {"x"}, "grant_type": {"client_credentials"}, "scope": {"a b"}}.Encode())
	}
	valid.Store("third")
	r.write("secret", "wrong")
	r.want(r.plan("7"), "FAILED CREDENTIALS_UNAVAILABLE")
}

func TestProductionRefusesPlainHTTPUnlessAllowed(t *testing.T) {
	for options, key := range map[string]string{
		`replicas: "http://b.invalid"`: "replicas: plain HTTP",
		`auth: {oauth2: {token_url: "http://b.invalid", client_id: a, client_secret: "${PATH}"}}`: "token_url: plain HTTP",
	} {
		r, allowed := newRig(t).rest("a", "https://a.invalid", options, getThing), newRig(t).rest("a", "http://a.invalid", options+", allow_plain_http: true", getThing)
		r.production, allowed.production = true, true
		if err := r.tryOpen(); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want %q", err, key)
		}
		allowed.open()
	}
}
