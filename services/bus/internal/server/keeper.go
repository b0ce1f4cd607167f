package server

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/bus/internal/store"
)

const (
	startTime = 60 * time.Second
	stopTime  = 25 * time.Second
	// restartPause is how long the bus waits before it tries a store again.
	restartPause = time.Second
)

// errStoreFailed ends a run of NATS, after which the keeper starts another.
var errStoreFailed = errors.New("the store failed")

// keeper runs NATS for as long as its store takes writes. NATS keeps a write error
// until it restarts, so the keeper stops it on one, and starts it again when it can.
// While it is stopped, clients are refused at once or move to another node.
type keeper struct {
	config  *config
	process *service.Process
	admins  admins

	// serving is the server, from when it has its streams until it stops.
	serving atomic.Pointer[natsserver.Server]
	// diskFull is set while the keeper waits for room.
	diskFull atomic.Bool
	// probed is when the store last took a write.
	probed atomic.Pointer[time.Time]

	restarts     prometheus.Counter
	damagedFiles prometheus.Gauge
}

// run serves until ctx ends, or until a fault that only an operator can mend.
func (k *keeper) run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	routes := &routeCutter{}
	routeTLS := k.process.Identity.PeerTLS(func(trusted []*x509.Certificate) {
		if err := routes.keepOnly(trusted); err != nil {
			fail(fmt.Errorf("ending the routes to a node that is not trusted: %w", err))
		}
	})
	routes.options = func() (*natsserver.Options, error) {
		return k.config.options(k.process.Identity, k.admins, routeTLS)
	}
	for {
		err := k.runOnce(ctx, routes)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case store.IsFull(err):
			k.noteFullDisk(err)
		case errors.Is(err, errStoreFailed):
			k.process.Log.Error("NATS was stopped, and starts again", "error", err)
		default:
			return err
		}
		if !pause(ctx, restartPause) {
			return context.Cause(ctx)
		}
	}
}

func (k *keeper) noteFullDisk(err error) {
	wasFull := k.diskFull.Swap(true)
	if !wasFull {
		k.process.Log.Error("the disk of store_dir is full; the bus serves again by itself once there is room", "error", err)
	}
}

// runOnce checks the store, runs NATS on it, and returns why it stopped.
func (k *keeper) runOnce(ctx context.Context, routes *routeCutter) error {
	files, err := store.Open(string(k.config.Store))
	if err != nil {
		return k.storeFault(err)
	}
	defer files.Close()
	if err := k.probe(files); err != nil {
		return k.storeFault(err)
	}
	if k.diskFull.Swap(false) {
		k.process.Log.Info("the disk of store_dir has room again")
	}
	if err := k.inspect(files); err != nil {
		return k.storeFault(err)
	}
	server, err := routes.newServer()
	if err != nil {
		return err
	}

	cause := k.serve(ctx, server, files)
	// NATS gives no typed error for a full disk, so ask the disk before NATS frees anything.
	diskErr := files.Probe()
	if err := stop(server); err != nil {
		return err
	}
	if errors.Is(cause, context.Canceled) {
		if err := files.WriteInventory(); err != nil {
			k.process.Log.Warn("the next start cannot check that no file is missing", "error", err)
		}
		return cause
	}
	k.restarts.Inc()
	if store.IsFull(diskErr) {
		return diskErr
	}
	return cause
}

// storeFault points an error at store_dir in the config, unless it is one that the keeper waits out.
func (k *keeper) storeFault(err error) error {
	if store.IsFull(err) {
		return err
	}
	return k.process.Fault("store_dir", err)
}

// serve starts the server, and returns the reason once it has to stop.
func (k *keeper) serve(ctx context.Context, server *natsserver.Server, files *store.Store) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	server.SetLogger(logger{k.process.Log, end}, false, false)
	server.Start()
	if ctx.Err() != nil || !server.ReadyForConnections(startTime) {
		return errors.Join(errors.New("NATS did not start"), context.Cause(ctx))
	}
	watching.Go(func() { end(k.watch(ctx, server, files)) })

	err := k.createStreams(ctx, server)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return k.storeFault(fmt.Errorf("a stream in %s cannot be opened: %w; %s", k.config.Store, err, remedyAlone))
	}
	if err := files.CheckStreams(); err != nil {
		return fmt.Errorf("%w: %w", errStoreFailed, err)
	}
	k.serving.Store(server)
	defer k.serving.Store(nil)
	if k.config.Cluster != nil {
		k.compareWithLeaders(ctx, server)
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// stop fails if the server does not stop, since no other may then open its store.
func stop(server *natsserver.Server) error {
	stopped := make(chan struct{})
	go func() {
		server.Shutdown()
		server.WaitForShutdown()
		close(stopped)
	}()
	select {
	case <-stopped:
		return nil
	case <-time.After(stopTime):
		return errors.New("NATS did not stop; check the disk of store_dir, and start the bus again")
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
