package stack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
)

// API is a source that a test serves.
type API struct {
	URL string

	mu       sync.Mutex
	requests []string
}

// Serve starts a source, and writes its catalogue file. entities is the YAML
// that follows the connector; options are more keys of rest, each after a comma.
func (s *Stack) Serve(name, options, entities string, handler http.HandlerFunc) *API {
	s.t.Helper()
	api := &API{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true) // a request that cannot be read shows as empty
		api.mu.Lock()
		api.requests = append(api.requests, string(dump))
		api.mu.Unlock()
		handler(w, r)
	}))
	s.t.Cleanup(server.Close)
	api.URL = server.URL
	s.Write("catalog/"+name+".yaml", "version: 1\nsource: "+name+"\nconnector: {rest: {base_url: \""+api.URL+"\""+options+"}}\n"+entities)
	return api
}

// Requests returns every request that the source has had, as it came.
func (a *API) Requests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string(nil), a.requests...)
}

// Replying answers every request with body, in which {id} is the last segment of the path.
func Replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, strings.ReplaceAll(body, "{id}", r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]))
	}
}
