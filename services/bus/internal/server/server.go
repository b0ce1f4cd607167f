// Package server starts NATS with Data Prism's accounts, users and streams.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/filelock"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/internal/yamlconf"
)

const startTime = 60 * time.Second

type config struct {
	service.Config
	Listen service.Address `yaml:"listen"`
	Store  yamlconf.Path   `yaml:"store_dir"`
	// Buffer is what each work queue holds while its reader is down.
	Buffer yamlconf.Bytes `yaml:"buffer_bytes"`
}

// Run serves until ctx ends.
func Run(ctx context.Context, configPath string) error {
	cfg := config{Buffer: 256 << 20}
	setup, err := service.Load(configPath, &cfg, &cfg.Config, "listen", "store_dir")
	if err != nil {
		return err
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
	options, err := cfg.options(p.Identity, admins)
	if err != nil {
		return err
	}
	server, err := natsserver.NewServer(options)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	server.SetLogger(logger{p.Log, fail}, false, false)
	server.Start()
	p.OnClose(func() {
		server.Shutdown()
		server.WaitForShutdown()
	})
	if ctx.Err() != nil || !server.ReadyForConnections(startTime) {
		return errors.Join(errors.New("NATS did not start"), context.Cause(ctx))
	}
	for account, admin := range admins {
		if err := provision(ctx, server, admin, bus.Streams(account, int64(cfg.Buffer))); err != nil {
			return p.Fault("store_dir", fmt.Errorf("creating the streams, which need twice buffer_bytes free: %w", err))
		}
	}
	return p.Run(ctx, func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
}

func (c *config) options(id *identity.Identity, admins admins) (*natsserver.Options, error) {
	accounts, err := accountsConfig(id.TrustDomain(), admins)
	if err != nil {
		return nil, err
	}
	options := &natsserver.Options{}
	if err := options.ProcessConfigString(accounts); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(string(c.Listen)) // checked when it was read
	options.Host = host
	options.Port, _ = strconv.Atoi(port)
	options.ServerName, options.NoSigs = "dataprism-bus", true
	options.TLSConfig, options.TLSVerify, options.TLSMap, options.TLSTimeout = id.ServerTLS(), true, true, 10
	// By default NATS acknowledges a write up to two minutes before it syncs.
	options.JetStream, options.StoreDir, options.SyncAlways = true, string(c.Store), true
	return options, nil
}

func provision(ctx context.Context, server *natsserver.Server, admin nkeys.KeyPair, streams []jetstream.StreamConfig) error {
	public, err := admin.PublicKey()
	if err != nil {
		return err
	}
	conn, err := nats.Connect("", nats.InProcessServer(server), nats.Nkey(public, admin.Sign), nats.Timeout(startTime))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(startTime))
	for _, stream := range streams {
		if err == nil {
			_, err = js.CreateOrUpdateStream(ctx, stream)
		}
	}
	return err
}

// logger passes on the server's warnings. A fatal one ends the process.
type logger struct {
	log  *slog.Logger
	fail context.CancelCauseFunc
}

func (logger) Noticef(string, ...any)              {}
func (logger) Debugf(string, ...any)               {}
func (logger) Tracef(string, ...any)               {}
func (l logger) Warnf(format string, args ...any)  { l.log.Warn(fmt.Sprintf(format, args...)) }
func (l logger) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }
func (l logger) Fatalf(format string, args ...any) { l.fail(fmt.Errorf(format, args...)) }
