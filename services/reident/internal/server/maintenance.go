package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
	"github.com/dataprism-go/dataprism/services/reident/internal/vault"
)

// backupTime bounds a backup, during which the store cannot grow its file.
const backupTime = 10 * time.Minute

const (
	// After feedBurst writes to the index in quick succession, feedInterval is the time between them.
	feedInterval, feedBurst = 2 * time.Second, 16
	// settleTime is how long someone who looks in the index waits for what is on its way.
	settleTime = 5 * time.Second
)

// keeper does the vault's work that no person asks for.
type keeper struct {
	vault  *vault.Vault
	bus    *bus.Conn
	pace   *bus.Pace
	audit  *auditlog.Writer
	log    *slog.Logger
	counts *prometheus.CounterVec
}

func newKeeper(p *service.Process, v *vault.Vault, conn *bus.Conn, audit *auditlog.Writer) *keeper {
	return &keeper{v, conn, bus.NewPace(feedInterval, feedBurst), audit, p.Log,
		p.Counter("reident_feed_total", "Entries indexed, tags that two subjects share, entries of purged scopes, and forged messages.", "kind")}
}

// start records a restore before anything is served from what was restored.
func (k *keeper) start(ctx context.Context, report vault.Report) error {
	k.count(report.Tally)
	if !report.Restored {
		return nil
	}
	k.log.Warn("the store was restored, and the requests that were open in it are void")
	if err := k.audit.Record(ctx, auditlog.Event{Kind: auditlog.ReidentRestore, Decision: auditlog.Accept}); err != nil {
		return fmt.Errorf("recording the restore: %w", err)
	}
	return k.vault.RestoreRecorded()
}

func (k *keeper) count(t store.Tally) {
	for kind, n := range map[string]int{"entry": t.Entries, "shared_tag": t.Shared, "purged": t.Purged, "forged": t.SetAside} {
		k.counts.WithLabelValues(kind).Add(float64(n))
	}
	if t.SetAside > 0 {
		k.audit.Deny(auditlog.Event{Kind: auditlog.Incident}, auditlog.JunkMessage)
	}
}

// feed fills the index from the bus.
func (k *keeper) feed(ctx context.Context) error {
	k.bus.Consume(ctx, bus.ReverseStream, k.pace, func(messages [][]byte) error {
		tally, err := k.vault.Add(messages)
		if err == nil {
			k.count(tally)
		}
		return err
	})
	return nil
}

// settle returns nil once the index has every entry that privacy has sent.
func (k *keeper) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	return k.bus.Settle(ctx, bus.ReverseStream, k.pace)
}

// sweep only frees space: an entry past its retention already resolves to nothing.
func (k *keeper) sweep(ctx context.Context, retention time.Duration) error {
	tick := time.NewTicker(min(max(retention, time.Second), time.Hour))
	defer tick.Stop()
	for {
		if err := k.vault.Sweep(); err != nil {
			k.log.Error("cannot delete what is past its retention", "error", err)
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// serveBackups writes a backup to whoever connects. Only the store's owner can,
// and could read the file anyway, though not in one consistent piece.
func (k *keeper) serveBackups(ctx context.Context, path string) error {
	_ = os.Remove(path) // left by a crash; if it stays, Listen says so
	listener, err := net.Listen("unix", path)
	if err == nil {
		defer listener.Close()
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		k.log.Warn("a backup will need reident stopped; a socket's path has about 100 bytes at most", "error", err)
		return nil
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		if err := k.settle(ctx); err != nil {
			k.log.Warn("a backup may lack entries that are still on the bus", "error", err)
		}
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		if err := errors.Join(conn.SetDeadline(time.Now().Add(backupTime)), k.vault.Backup(conn), conn.Close()); err != nil {
			k.log.Warn("a backup was cut short", "error", err)
		}
		stop()
	}
}
