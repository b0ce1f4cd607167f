package sink

import (
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/filelock"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/services/audit/internal/config"
)

// Run stores records until ctx ends.
func Run(ctx context.Context, configPath string) error {
	cfg, setup, err := config.Load(configPath)
	if err != nil {
		return err
	}
	key := setup.AuditKey(cfg.Recording)
	if key != nil && !slices.ContainsFunc(cfg.WriterKeys[identity.Audit], func(k ed25519.PublicKey) bool { return k.Equal(key.Public()) }) {
		setup.Add(cfg.Key("writer_keys"), "writer_keys must list, under audit, the public half of audit_key_file")
	}
	p, err := setup.Start(identity.Audit)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := os.MkdirAll(string(cfg.LogDir), 0o700); err != nil {
		return p.Fault("log_dir", err)
	}
	lock, err := filelock.Acquire(filepath.Join(string(cfg.LogDir), "lock"))
	if err != nil {
		return p.Fault("log_dir", err)
	}
	defer lock.Close()

	records := p.Counter("audit_records_total", "Records written to the log.").WithLabelValues()
	incidents := p.Counter("audit_incidents_total", "Gaps, forks, junk and torn writes.", "code")
	s, err := open(cfg, key, func(n int, codes []auditlog.Code) {
		records.Add(float64(n))
		for _, code := range codes {
			incidents.WithLabelValues(string(code)).Inc()
			p.Log.Error("recorded an incident", "code", code)
		}
	})
	if err != nil {
		return p.Fault("log_dir", err)
	}
	conn, err := p.JoinBus(cfg.Recording)
	if err != nil {
		return err
	}
	return p.Run(ctx, func(ctx context.Context) error {
		conn.Consume(ctx, bus.AuditStream, s.store)
		return errors.Join(s.note(auditlog.Event{Kind: auditlog.Stop}), s.log.Close())
	})
}
