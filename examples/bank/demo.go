package bank

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/deploy/schema"
	"github.com/dataprism-go/dataprism/internal/command/dev/demo"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

//go:embed deployment
var embedded embed.FS

// Example returns the bank as an example for demo.
func Example() demo.Alternative {
	return demo.Alternative{
		Flag:  "bank",
		Usage: "use a made-up bank, in which the tour finds a fraud ring",
		Example: demo.Example{
			Serve:        serve,
			Tour:         tour,
			Hint:         "This is the example, a made-up bank with a fraud ring among its payments. Its customers have the ids 1 to 2000.",
			TryTool:      tool.AggregateEntityData,
			TryArguments: `{"entityType":"CUSTOMER","groupBy":["country"],"measures":["count"]}`,
		},
	}
}

// serve serves the demo's bank on a free port of loopback.
func serve(dir string) (stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if err := Install(dir, "http://"+listener.Addr().String()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	handler := Generate(DemoSeed, time.Now()).Handler()
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- service.ServeHTTP(ctx, listener, handler, nil) }()
	return func() error {
		cancel()
		return <-ended
	}, nil
}

// Install writes the bank's catalogue into a development deployment, and replaces its policy.
// The bank's Handler has to be served at baseURL.
func Install(dir, baseURL string) error {
	err := fs.WalkDir(embedded, "deployment", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(path)
		if err != nil {
			return err
		}
		content = bytes.ReplaceAll(content, []byte("${BANK_URL}"), []byte(baseURL))
		return os.WriteFile(filepath.Join(dir, strings.TrimPrefix(path, "deployment/")), content, 0o600)
	})
	if err != nil {
		return err
	}
	_, err = schema.Install(dir)
	return err
}
