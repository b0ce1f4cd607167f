// Package shop is the example domain: three small HTTP sources about made-up
// customers, their catalogue, and the tour that `dataprism demo` gives.
package shop

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

//go:embed deployment data
var embedded embed.FS

// Files returns what `dataprism init` adds to a deployment for the example.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "deployment") // fails only on a malformed name
	return files
}

type config struct {
	Version yamlconf.Version              `yaml:"version"`
	Ops     service.Address               `yaml:"ops_listen"`
	Sources yamlconf.Map[service.Address] `yaml:"sources"`
}

// ServeCommand returns the command that serves the three sources.
func ServeCommand() *cobra.Command {
	return service.Command("example", "Serve the example domain's sources", serve)
}

func serve(ctx context.Context, configPath string) error {
	var cfg config
	if err := yamlconf.Load(configPath, &cfg); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	start := func(address service.Address, handler http.HandlerFunc) error {
		listener, err := net.Listen("tcp", string(address))
		if err == nil {
			group.Go(func() error { return service.ServeHTTP(ctx, listener, handler, nil) })
		}
		return err
	}
	for _, source := range cfg.Sources {
		replies, err := repliesOf(source.Key)
		if err != nil {
			return err
		}
		if err := start(source.Value, replies.serve); err != nil {
			return err
		}
	}
	if err := start(cfg.Ops, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, service.Ready(os.Getpid())) }); err != nil {
		return err
	}
	return group.Wait()
}

// replies maps a request's path and query to the JSON that answers it.
type replies map[string]jsontext.Value

func repliesOf(source string) (all replies, err error) {
	data, err := embedded.ReadFile("data/" + source + ".json")
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	return all, err
}

func (all replies) serve(w http.ResponseWriter, r *http.Request) {
	if body, ok := all[r.URL.RequestURI()]; ok {
		service.WriteJSONBytes(w, http.StatusOK, body)
	} else {
		http.NotFound(w, r)
	}
}
