package sink

import (
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/filelock"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/auditconfig"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/services/audit/internal/cosign"
)

// After storeBurst writes to the log in quick succession, storeInterval is the time between them.
const storeInterval, storeBurst = 100 * time.Millisecond, 128

// Run stores records until ctx ends.
func Run(ctx context.Context, configPath string) error {
	cfg, setup, err := auditconfig.Load(configPath)
	if err != nil {
		return err
	}
	key := setup.AuditKey(cfg.Recording)
	if key != nil && !slices.ContainsFunc(cfg.Log.Keys.Writers[identity.Audit], func(k ed25519.PublicKey) bool { return k.Equal(key.Public()) }) {
		setup.Add(cfg.Key("writer_keys"), "writer_keys must list, under audit, the public half of audit_key_file")
	}
	signer, signerID := cfg.Signer(setup)
	p, err := setup.Start(identity.Audit)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := os.MkdirAll(cfg.Log.CheckpointDir, 0o700); err != nil {
		return p.Fault("checkpoint_dir", err)
	}
	if err := os.MkdirAll(cfg.Log.Dir, 0o700); err != nil {
		return p.Fault("log_dir", err)
	}
	lock, err := filelock.Acquire(filepath.Join(cfg.Log.Dir, "lock"))
	if err != nil {
		return p.Fault("log_dir", err)
	}
	defer lock.Close()

	collector := cosign.New(cfg.Log, p.Log, p.Metrics)
	s, err := open(ctx, settings{
		Log: cfg.Log, segmentBytes: int64(cfg.SegmentBytes), signer: signer, own: auditlog.NewChain(identity.Audit, key),
		sealed: collector.Offer, noticed: incidentCounter(p),
	}, p.StartEvent(key, auditlog.Event{KeyIDs: map[string]string{"checkpoint": signerID}}))
	if err != nil {
		return p.Fault("log_dir", err)
	}
	defer s.close()
	conn, err := p.JoinBus(cfg.Recording)
	if err != nil {
		return err
	}
	failures := p.Counter("audit_write_failures_total", "Writes to the log that failed and will be tried again.").WithLabelValues()
	stopped := make(chan struct{})
	return p.Run(ctx, func(ctx context.Context) error {
		defer close(stopped)
		conn.Consume(ctx, bus.AuditStream, bus.NewPace(storeInterval, storeBurst), nil, func(d bus.Delivery) error {
			err := s.store(d.Bodies())
			if err != nil {
				failures.Inc()
			}
			return err
		})
		return errors.Join(s.record(auditlog.Event{Kind: auditlog.Stop}), s.commit())
	}, func(ctx context.Context) error {
		collector.Run(ctx, &s.tree.File, cfg.WitnessInterval.Std(), stopped)
		return nil
	})
}

func incidentCounter(p *service.Process) func(auditlog.Code) {
	incidents := p.Counter("audit_incidents_total", "Gaps, forks, junk, torn writes and damage.", "code")
	// An alert on an increase needs the zero.
	for _, code := range []auditlog.Code{auditlog.JunkMessage, auditlog.ChainGap, auditlog.ChainFork, auditlog.TornTail, auditlog.LogDamaged} {
		incidents.WithLabelValues(string(code))
	}
	return func(code auditlog.Code) {
		incidents.WithLabelValues(string(code)).Inc()
		p.Log.Error("an incident", "code", code)
	}
}
