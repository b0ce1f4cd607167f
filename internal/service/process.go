// Package service is what every service process has: a strict config, an
// identity, a logger, metrics, health checks and an orderly end.
package service

import (
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/internal/rpc"
	"github.com/dataprism-go/dataprism/internal/telemetry"
)

// Process is one running service.
type Process struct {
	Log      *slog.Logger
	Identity *identity.Identity
	Metrics  promauto.Factory

	config  *Config
	digest  string
	running atomic.Bool
	// needs and closers change only before Run.
	needs   []need
	closers []func()
}

// need is a dependency without which the service is not ready.
type need struct {
	name identity.Name
	met  func(context.Context) bool
}

// Start ends the setup: it returns every fault found, or else a process whose
// health endpoints are up. The caller closes it.
func (s *Setup) Start(name identity.Name) (*Process, error) {
	id, err := identity.Load(name, s.config.Identity)
	if s.Check(s.config.Pos, "identity", err); s.Err() != nil {
		return nil, s.Err()
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	p := &Process{Log: telemetry.NewLogger(string(name)), Identity: id, Metrics: promauto.With(registry), config: s.config, digest: hex.EncodeToString(s.digest[:])}

	listener, err := p.Listen("ops_listen", s.config.Ops)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", p.readiness)
	ctx, stop := context.WithCancel(context.Background())
	p.OnClose(stop)
	go func() {
		if err := ServeHTTP(ctx, listener, mux, nil); err != nil && ctx.Err() == nil {
			p.Log.Error("health and metrics are no longer served", "error", err)
		}
	}()
	return p, nil
}

// Ready is the body of /readyz. It names the process, so that a supervisor
// cannot mistake another deployment on the same port for its own.
func Ready(pid int) string { return fmt.Sprintf("ready, pid %d\n", pid) }

func (p *Process) readiness(w http.ResponseWriter, r *http.Request) {
	if !p.running.Load() {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	for _, n := range p.needs {
		if !n.met(r.Context()) {
			http.Error(w, "cannot reach "+string(n.name), http.StatusServiceUnavailable)
			return
		}
	}
	_, _ = w.Write([]byte(Ready(os.Getpid())))
}

// Counter registers a counter. Its labels must come from closed sets.
func (p *Process) Counter(name, help string, labels ...string) *prometheus.CounterVec {
	return p.Metrics.NewCounterVec(prometheus.CounterOpts{Namespace: "dataprism", Name: name, Help: help}, labels)
}

// OnClose registers a function for Close, which runs them in reverse order.
func (p *Process) OnClose(f func()) { p.closers = append(p.closers, f) }

// Close releases all that the process opened.
func (p *Process) Close() {
	for _, f := range slices.Backward(p.closers) {
		f()
	}
}

// Fault returns an error that points at a top-level key of the config.
func (p *Process) Fault(key string, err error) error {
	s := Setup{config: p.config}
	s.Check(p.config.Pos, key, err)
	return s.Err()
}

// Listen opens the address that a key of the config gives.
func (p *Process) Listen(key string, address Address) (net.Listener, error) {
	listener, err := net.Listen("tcp", string(address))
	if err != nil {
		return nil, p.Fault(key, fmt.Errorf("%w; stop what uses the address, or choose another", err))
	}
	p.OnClose(func() { _ = listener.Close() })
	return listener, nil
}

// Dial connects to a peer, whose address is under the key of its name.
func (p *Process) Dial(peer identity.Name, address Address) (*grpc.ClientConn, error) {
	conn, err := rpc.Dial(p.Identity, peer, string(address))
	if err != nil {
		return nil, p.Fault(string(peer), err)
	}
	p.needs = append(p.needs, need{peer, func(ctx context.Context) bool { return rpc.Connected(ctx, conn) }})
	p.OnClose(func() { _ = conn.Close() })
	return conn, nil
}

// JoinBus connects to the bus.
func (p *Process) JoinBus(r Recording) (*bus.Conn, error) {
	if len(r.Bus) == 0 {
		return nil, p.Fault("bus", errors.New("must hold a URL such as tls://host:4222"))
	}
	conn, err := bus.Connect(p.Identity, r.Bus, p.Log)
	if err != nil {
		return nil, p.Fault("bus", err)
	}
	p.needs = append(p.needs, need{identity.Bus, conn.Connected})
	p.OnClose(conn.Close)
	return conn, nil
}

// StartEvent adds to a service's start record what every service starts with.
func (p *Process) StartEvent(key ed25519.PrivateKey, start auditlog.Event) auditlog.Event {
	ids := map[string]string{"audit": auditlog.KeyID(key.Public().(ed25519.PublicKey))}
	maps.Copy(ids, start.KeyIDs)
	start.Kind, start.Release, start.ConfigDigest, start.KeyIDs = auditlog.Start, cli.Version(), p.digest, ids
	return start
}

// OpenAudit joins the bus and waits until the service's start is recorded.
func (p *Process) OpenAudit(ctx context.Context, r Recording, key ed25519.PrivateKey, start auditlog.Event) (*auditlog.Writer, *bus.Conn, error) {
	conn, err := p.JoinBus(r)
	if err != nil {
		return nil, nil, err
	}
	publish := func(ctx context.Context, batch []byte) error {
		return conn.Enqueue(ctx, bus.AuditSubject(p.Identity.Name), batch)
	}
	writer, err := auditlog.Open(ctx, p.Identity.Name, key, publish, p.StartEvent(key, start))
	if err != nil {
		return nil, nil, err
	}
	p.OnClose(writer.Close)
	return writer, conn, nil
}

// Run reports ready, and runs the tasks until one fails or ctx ends.
func (p *Process) Run(ctx context.Context, tasks ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range tasks {
		group.Go(func() error { return task(ctx) })
	}
	p.running.Store(true)
	p.Log.Info("started", "development", p.config.Mode == Development)
	<-ctx.Done()
	p.running.Store(false)
	return group.Wait()
}
