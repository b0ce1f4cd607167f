package state

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/internal/testing/testca"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, try func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatalf("%s: %v", what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// node is a real NATS server that can be started again on its port and its store.
type node struct {
	options *natsserver.Options
	server  *natsserver.Server
}

func (n *node) start(t *testing.T) {
	n.server = must(natsserver.NewServer(n.options.Clone()))
	n.server.Start()
	t.Cleanup(n.stop)
	if !n.server.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	n.options.Port = n.server.Addr().(*net.TCPAddr).Port
}

func (n *node) stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
}

// rig is a bus, and the position that its audit log would hold.
type rig struct {
	t     *testing.T
	id    *identity.Identity
	nodes []*node

	mu          sync.Mutex
	logged      auditlog.Position
	auditIsDown bool
}

// newRig starts no node.
func newRig(t *testing.T, nodes int) *rig {
	root := testca.Root(testca.Long)
	folder := testca.NewFolder(t, root.Issue("privacy", testca.Long), root)
	path := func(base string) yamlconf.Path { return yamlconf.Path(folder.Path(base)) }
	files := identity.Files{CA: path("ca.crt"), Cert: path("tls.crt"), Key: path("tls.key")}
	r := &rig{t: t, id: must(identity.Load(identity.Privacy, files))}
	for range nodes {
		r.nodes = append(r.nodes, &node{options: &natsserver.Options{
			Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
			TLSConfig: root.Issue("bus", testca.Long).Unwatchful(), TLSTimeout: 30,
		}})
	}
	return r
}

func (r *rig) storeDir() string { return r.nodes[0].options.StoreDir }

// up starts the nodes, and creates the streams that they lack, as the bus does.
func (r *rig) up() *rig {
	for _, n := range r.nodes {
		n.start(r.t)
	}
	admin := r.admin()
	for _, config := range bus.Streams(bus.State, 0) {
		config.Replicas = len(r.nodes)
		eventually(r.t, "creating "+config.Name, func() error {
			ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Second)
			defer cancel()
			_, err := admin.CreateOrUpdateStream(ctx, config)
			return err
		})
	}
	return r
}

func (r *rig) admin() jetstream.JetStream {
	conn := must(nats.Connect(r.nodes[0].server.ClientURL(), nats.Secure(r.id.ClientTLS(identity.Bus)), nats.Timeout(time.Minute)))
	r.t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

func (r *rig) connect() *bus.Conn {
	var urls []string
	for _, n := range r.nodes {
		urls = append(urls, n.server.ClientURL())
	}
	conn := must(bus.Connect(r.id.ClientOf(identity.Bus), urls, slog.New(slog.DiscardHandler)))
	r.t.Cleanup(conn.Close)
	return conn
}

func (r *rig) replica() *Store {
	log := slog.New(slog.DiscardHandler)
	conn := r.connect()
	monitor := integrity.NewMonitor(conn, r.vouch, log)
	budgets := ledger.New(conn, monitor, log)
	r.t.Cleanup(budgets.Close)
	return New(monitor, budgets)
}

func (r *rig) vouch(context.Context) (auditlog.Position, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.auditIsDown {
		return auditlog.Position{}, bus.ErrNoVoucher
	}
	return r.logged, nil
}

// stamp does what a record of the replica would.
func (r *rig) stamp(s *Store) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logged = r.logged.Furthest(s.monitor.Position())
}

func (r *rig) setAuditDown(isDown bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.auditIsDown = isDown
}

func faultIn(err error) (integrity.Fault, bool) { return errors.AsType[integrity.Fault](err) }

// settled returns the first result of try that is a success or a fault, and so no passing outage.
func settled(t *testing.T, try func() error) (err error) {
	t.Helper()
	eventually(t, "an answer or a fault", func() error {
		err = try()
		if _, isFault := faultIn(err); isFault {
			return nil
		}
		return err
	})
	return err
}
