// Package devissuer is an OpenID Connect provider for trying the console. It
// asks for no password, so it runs only in development and on loopback.
package devissuer

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// ServeCommand returns the command that runs the issuer.
func ServeCommand() *cobra.Command {
	return service.Command("issuer", "Sign anyone in to the console, for development only", run)
}

func run(ctx context.Context, configPath string) error {
	issuer, err := deployment.LoadIssuer(configPath)
	if err != nil {
		return err
	}
	if err := check(issuer); err != nil {
		return err
	}
	ops := http.NewServeMux()
	ops.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	ops.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, service.Ready(os.Getpid())) })

	// Both listen before either serves, so that ready means reachable.
	var faults yamlconf.Faults
	listen := func(key string, address service.Address) net.Listener {
		listener, err := net.Listen("tcp", string(address))
		faults.Check(issuer.Pos, key, err)
		return listener
	}
	public, private := listen("listen", issuer.Listen), listen("ops_listen", issuer.Ops)
	if err := faults.Err(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return service.ServeHTTP(ctx, public, newProvider(issuer), nil) })
	group.Go(func() error { return service.ServeHTTP(ctx, private, ops, nil) })
	return group.Wait()
}

func check(issuer *deployment.Issuer) error {
	var faults yamlconf.Faults
	faults.Require(issuer.Pos, "version", "issuer", "listen", "ops_listen")
	if issuer.Mode != service.Development {
		faults.Add(issuer.Key("mode"), "this issuer lets anyone be anyone, and runs only with mode: development")
	}
	if at, err := netip.ParseAddrPort(string(issuer.Listen)); !issuer.Exposed && (err != nil || !at.Addr().IsLoopback()) {
		faults.Add(issuer.Key("listen"), "listen must be a loopback address such as 127.0.0.1:8702, unless allow_non_loopback is true")
	}
	if origin(issuer.URL) != issuer.URL {
		faults.Add(issuer.Key("issuer"), "issuer must be an http URL with no path")
	}
	for _, client := range issuer.Clients {
		if origin(client.Value) == "" {
			faults.Add(client.At, "a client's redirect URI must be an http or https URL")
		}
	}
	return faults.Err()
}

// origin is empty for what is not a web URL.
func origin(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
