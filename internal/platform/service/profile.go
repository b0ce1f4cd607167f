//go:build profile

package service

import (
	"net/http"
	"net/http/pprof"
)

// serveProfiles is only in builds for benchmarks: a profile shows stacks and their arguments.
func serveProfiles(mux *http.ServeMux) {
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
}
