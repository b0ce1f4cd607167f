// Package tcprelay passes TCP connections to fixed addresses. Docker gives a route
// to the host to any container that publishes a port, and a route to everything
// to one that has to reach anything outside. A relay, which holds no secret,
// takes those routes in a service's place.
package tcprelay

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
)

const maxConnections = 2048

// dialer gives up on a silent target soon, so that another can be tried.
var dialer = net.Dialer{
	Timeout:         2 * time.Second,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 3},
}

type config struct {
	Version yamlconf.Version `yaml:"version"`
	Ops     service.Address  `yaml:"ops_listen"`
	// Routes maps an address to listen on to its targets, which take turns.
	Routes yamlconf.Map[yamlconf.List[service.Address]] `yaml:"routes"`
}

// Command returns the command that runs a relay.
func Command() *cobra.Command {
	return service.Command("relay", "Pass TCP connections to fixed addresses", run)
}

func run(ctx context.Context, configPath string) error {
	var cfg config
	if err := yamlconf.Load(configPath, &cfg); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, route := range cfg.Routes {
		listener, err := net.Listen("tcp", route.Key)
		if err != nil {
			return err
		}
		group.Go(func() error { return serve(ctx, listener, route.Value) })
	}
	ops, err := net.Listen("tcp", string(cfg.Ops))
	if err != nil {
		return err
	}
	ready := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, service.Ready(os.Getpid())) }
	group.Go(func() error { return service.ServeHTTP(ctx, ops, http.HandlerFunc(ready), nil) })
	return group.Wait()
}

func serve(ctx context.Context, listener net.Listener, targets []service.Address) error {
	log := telemetry.NewLogger("relay")
	slots := make(chan struct{}, maxConnections)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for turn := 0; ; turn++ {
		client, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case slots <- struct{}{}:
		default:
			_ = client.Close()
			continue
		}
		go func() {
			defer func() { <-slots }()
			defer client.Close()
			for i := range targets {
				target, err := dialer.DialContext(ctx, "tcp", string(targets[(turn+i)%len(targets)]))
				if err == nil {
					join(client.(*net.TCPConn), target.(*net.TCPConn))
					return
				}
				log.Warn("a target is out of reach", "error", err)
			}
		}()
	}
}

// join copies both ways, and passes on the end of each direction.
func join(client, target *net.TCPConn) {
	defer target.Close()
	pass := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, from); err != nil {
			_, _ = to.Close(), from.Close()
		}
		_ = to.CloseWrite()
	}
	done := make(chan struct{})
	go func() {
		pass(target, client)
		close(done)
	}()
	pass(client, target)
	<-done
}
