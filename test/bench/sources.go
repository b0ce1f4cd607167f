package main

import (
	"context"
	"fmt"
	"hash/fnv"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/testing/workload"
)

// shape is an entity type, and the sources that hold it.
type shape struct {
	Entity  string
	Sources []upstream
}

// upstream is one source. Its path says what it holds and how long it takes.
type upstream struct {
	Name, Path string
	holds      workload.Source
}

func business() shape {
	s := shape{Entity: "PERSON"}
	for _, source := range workload.Business {
		s.Sources = append(s.Sources, upstream{source.Name, "/" + source.Name + "/0/0", source})
	}
	return s
}

// fastest is the least time that a source of a fan-out takes.
const fastest = 5 * time.Millisecond

func fanOut(sources int, slowest time.Duration) shape {
	s := shape{Entity: "WIDE_" + strconv.Itoa(sources)}
	for i := range sources {
		s.Sources = append(s.Sources, upstream{
			fmt.Sprintf("wide-%d-%d", sources, i), fmt.Sprintf("/%s/%d/%d", workload.Directory.Name, i, slowest.Milliseconds()), workload.Directory,
		})
	}
	return s
}

// serveSources is every source, in one process.
func serveSources(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /neighbours/{id}", serveNeighbours)
	for _, source := range append(workload.Business, workload.Directory) {
		mux.HandleFunc("GET /"+source.Name+"/{n}/{slowest}/{id}", func(w http.ResponseWriter, r *http.Request) {
			id, err := strconv.Atoi(r.PathValue("id"))
			if err != nil {
				http.NotFound(w, r)
				return
			}
			if slowest, _ := strconv.Atoi(r.PathValue("slowest")); slowest > 0 {
				hash := fnv.New32a()
				hash.Write([]byte(r.URL.Path))
				time.Sleep(fastest + time.Duration(hash.Sum32())%(time.Duration(slowest)*time.Millisecond-fastest))
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(source.Records(make([]byte, 0, 1024), workload.PersonOf(id))) // the client has gone
		})
	}
	return service.ServeHTTP(ctx, listener, mux, nil)
}
