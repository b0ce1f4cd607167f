// Package server starts NATS with Data Prism's accounts, users and streams.
package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/dataprism-go/dataprism/internal/base/filelock"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

const startTime = 60 * time.Second

type config struct {
	service.Config
	Listen service.Address `yaml:"listen"`
	Store  yamlconf.Path   `yaml:"store_dir"`
	// Buffer is what each work queue holds while its reader is down.
	Buffer  yamlconf.Bytes `yaml:"buffer_bytes"`
	Cluster *cluster       `yaml:"cluster"`
}

// Run serves until ctx ends.
func Run(ctx context.Context, configPath string) error {
	cfg := config{Buffer: 256 << 20}
	setup, err := service.Load(configPath, &cfg, &cfg.Config, "listen", "store_dir")
	if err != nil {
		return err
	}
	if cfg.Cluster != nil {
		setup.Require(cfg.Cluster.Pos, "node", "listen", "routes")
	}
	p, err := setup.Start(identity.Bus)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := os.MkdirAll(string(cfg.Store), 0o700); err != nil {
		return p.Fault("store_dir", err)
	}
	lock, err := filelock.Acquire(filepath.Join(string(cfg.Store), "lock"))
	if err != nil {
		return p.Fault("store_dir", err)
	}
	defer lock.Close()

	admins, err := newAdmins()
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	server, err := cfg.newServer(p.Identity, admins, fail)
	if err != nil {
		return err
	}
	server.SetLogger(logger{p.Log, fail}, false, false)
	server.Start()
	p.OnClose(func() {
		server.Shutdown()
		server.WaitForShutdown()
	})
	if ctx.Err() != nil || !server.ReadyForConnections(startTime) {
		return errors.Join(errors.New("NATS did not start"), context.Cause(ctx))
	}
	if err := cfg.createStreams(ctx, p, server, admins); errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return p.Fault("store_dir", fmt.Errorf("creating the streams, which need twice buffer_bytes free: %w", err))
	}
	p.Need("JetStream has stopped, or is behind its cluster", func(context.Context) bool { return server.JetStreamEnabled() && server.JetStreamIsCurrent() })
	return p.Run(ctx, func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
}

// newServer returns a server that has not started. If it ever cannot end a route
// that is not trusted, it calls fail.
func (c *config) newServer(id *identity.Identity, admins admins, fail context.CancelCauseFunc) (*natsserver.Server, error) {
	routes := &routeCutter{}
	routeTLS := id.PeerTLS(func(trusted []*x509.Certificate) {
		if err := routes.keepOnly(trusted); err != nil {
			fail(fmt.Errorf("ending the routes to a node that is not trusted: %w", err))
		}
	})
	routes.options = func() (*natsserver.Options, error) { return c.options(id, admins, routeTLS) }
	options, err := routes.options()
	if err != nil {
		return nil, err
	}
	routes.nkeys = options.Nkeys
	routes.server, err = natsserver.NewServer(options)
	return routes.server, err
}

func (c *config) options(id *identity.Identity, admins admins, routeTLS *tls.Config) (*natsserver.Options, error) {
	users := map[bus.Account]user{}
	for account, admin := range admins {
		public, err := admin.PublicKey()
		if err != nil {
			return nil, err
		}
		users[account] = user{NKey: public, Connections: []string{"IN_PROCESS"}}
	}
	accounts, err := accountsConfig(id.TrustDomain(), users)
	if err != nil {
		return nil, err
	}
	options := &natsserver.Options{}
	if err := options.ProcessConfigString(accounts); err != nil {
		return nil, err
	}
	options.Host, options.Port = hostPort(c.Listen)
	options.ServerName, options.NoSigs = "dataprism-bus", true
	options.TLSConfig, options.TLSVerify, options.TLSMap, options.TLSTimeout = id.ServerTLS(), true, true, 10
	// By default NATS acknowledges a write up to two minutes before it syncs.
	options.JetStream, options.StoreDir, options.SyncAlways = true, string(c.Store), true
	if c.Cluster != nil {
		c.Cluster.apply(options, routeTLS)
	}
	return options, nil
}

// logger passes on the server's warnings. A fatal one ends the process.
type logger struct {
	log  *slog.Logger
	fail context.CancelCauseFunc
}

func (logger) Noticef(string, ...any)              {}
func (logger) Debugf(string, ...any)               {}
func (logger) Tracef(string, ...any)               {}
func (l logger) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }
func (l logger) Fatalf(format string, args ...any) { l.fail(fmt.Errorf(format, args...)) }

func (l logger) Warnf(format string, args ...any) {
	// NATS sees that host names are not checked, and not that the SPIFFE id is.
	if message := fmt.Sprintf(format, args...); !strings.Contains(message, "of solicited routes will not be verified") {
		l.log.Warn(message)
	}
}
