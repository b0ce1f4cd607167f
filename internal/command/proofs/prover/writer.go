package prover

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/command/proofs/config"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

const (
	// batchSize keeps a batch of observations, each under 2 KiB, within auditlog.MaxBatch.
	batchSize = 128
	pollEvery = 20 * time.Millisecond
)

// writer is one chain of the proofs writer. Unlike a service's, it waits until a
// record is in the log and not just on the bus, since the log is its only state.
type writer struct {
	conn    *bus.Conn
	chain   auditlog.Chain
	log     store.Log
	timeout time.Duration
}

func connect(cfg *config.Config, log store.Log, timeout time.Duration) (*writer, error) {
	key, err := keys.ReadSigner(string(cfg.AuditKey))
	if err != nil {
		return nil, fmt.Errorf("%s: audit_key_file: %w", cfg.File, err)
	}
	if !slices.ContainsFunc(log.Keys.Writers[identity.Proofs], func(k ed25519.PublicKey) bool { return k.Equal(key.Public()) }) {
		return nil, errors.New("audit does not know the proofs writer; list the public half of its audit_key_file under writer_keys.proofs, and restart audit")
	}
	id, err := identity.Load(identity.Proofs, cfg.Identity)
	if err != nil {
		return nil, fmt.Errorf("%s: identity: %w", cfg.File, err)
	}
	conn, err := cfg.Connect(id, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, fmt.Errorf("%s: bus: %w", cfg.File, err)
	}
	return &writer{conn, auditlog.NewChain(identity.Proofs, key), log, timeout}, nil
}

// record returns nil once the log holds the records. After an error it may yet get them.
func (w *writer) record(ctx context.Context, records ...prooflog.Record) error {
	for some := range slices.Chunk(records, batchSize) {
		bodies := make([][]byte, len(some))
		for i, r := range some {
			if r.Time.IsZero() {
				r.Time = time.Now().UTC()
			}
			var err error
			if bodies[i], err = json.Marshal(r); err != nil {
				return err
			}
		}
		batch, err := w.chain.Append(bodies...)
		if err != nil {
			return err
		}
		if err := w.send(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) send(ctx context.Context, batch []byte) error {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	before, _, err := w.log.Checkpoint(store.Latest)
	if err != nil {
		return fmt.Errorf("the log has no checkpoint; start the deployment first: %w", err)
	}
	if w.conn.Enqueue(ctx, bus.AuditSubject(identity.Proofs), batch) != nil {
		return errors.New("the bus did not take the record in time; check that it is running, and knows the user proofs")
	}
	lines := bytes.TrimSuffix(batch, []byte{'\n'})
	last := lines[bytes.LastIndexByte(lines, '\n')+1:]
	for from := before.N; ; {
		// A record counts once a checkpoint covers it, since only then is it sure to be on the disk.
		now, _, err := w.log.Checkpoint(store.Latest)
		if err != nil {
			return err
		}
		if now.N > from {
			for line, err := range w.log.Records(context.WithoutCancel(ctx), from, now.N) {
				if err != nil || bytes.Equal(line.Bytes, last) {
					return err
				}
			}
			from = now.N
		}
		if !pause(ctx) {
			return errors.New("the record is on the bus, but did not reach the log in time; check that audit is running, and was restarted since it got the proofs key")
		}
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollEvery):
		return true
	case <-ctx.Done():
		return false
	}
}
