package prover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/filelock"
	"github.com/dataprism-go/dataprism/internal/command/proofs/config"
	"github.com/dataprism-go/dataprism/internal/command/proofs/gate"
	"github.com/dataprism-go/dataprism/internal/command/proofs/workspace"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// Options is what a Prover works with.
type Options struct {
	Config *config.Config
	Log    store.Log
	// Verify checks the log, and returns how many records can be relied on.
	Verify func() (int64, error)
	// Timeout bounds each wait: for another command, for the bus and for the log.
	Timeout time.Duration
}

// Prover is one command's hold on a deployment's proofs.
type Prover struct {
	Options
	lock   io.Closer
	writer *writer
}

// Open waits until no other command is working on the deployment's proofs.
func Open(ctx context.Context, o Options) (*Prover, error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	for {
		lock, err := filelock.Acquire(filepath.Join(filepath.Dir(o.Config.File), "lock"))
		switch {
		case err == nil:
			return &Prover{Options: o, lock: lock}, nil
		case !errors.Is(err, filelock.ErrHeld):
			return nil, err
		case !pause(ctx):
			return nil, errors.New("another proofs command is still running on this deployment")
		}
	}
}

// Close ends the hold.
func (p *Prover) Close() {
	if p.writer != nil {
		p.writer.conn.Close()
	}
	_ = p.lock.Close() // the file is empty
}

func (p *Prover) read(ctx context.Context) (*prooflog.Ledger, error) {
	size, err := p.Verify()
	if err != nil {
		return nil, err
	}
	return Read(ctx, p.Log, size, nil)
}

// join starts a chain, and returns the ledger. The queue is ordered, so once the
// chain's first record is in the log, so is all that a crashed command had sent.
func (p *Prover) join(ctx context.Context) (_ *prooflog.Ledger, err error) {
	if p.writer, err = connect(p.Config, p.Log, p.Timeout); err != nil {
		return nil, err
	}
	if err := p.writer.record(ctx, prooflog.Record{Kind: prooflog.Run, Release: cli.Version(), ConfigDigest: p.Config.Digest}); err != nil {
		return nil, err
	}
	return p.read(ctx)
}

// terms resolves a workspace, and returns what the config now holds it to.
func (p *Prover) terms(path string) (resolved string, terms prooflog.Terms, err error) {
	if resolved, err = config.Resolve(path); err != nil {
		return "", terms, fmt.Errorf("the workspace: %w", err)
	}
	// Without the operator's word nothing discharges, so nothing rests on where the files are.
	if p.Config.Protected {
		if err := p.Config.CheckWorkspace(resolved, p.Log.Dir, p.Log.CheckpointDir); err != nil {
			return "", terms, err
		}
	}
	terms, err = p.Config.Terms(resolved)
	return resolved, terms, err
}

// Begin opens an attempt on a workspace, and so ends the one before.
func (p *Prover) Begin(ctx context.Context, path string) (r prooflog.Record, err error) {
	path, terms, err := p.terms(path)
	if err != nil {
		return r, err
	}
	if _, err := workspace.Read(path); err != nil {
		return r, err
	}
	if _, err := p.join(ctx); err != nil {
		return r, err
	}
	r = prooflog.Record{Time: time.Now().UTC(), Kind: prooflog.Begin, AttemptID: auditlog.NewID(), Terms: terms}
	return r, p.writer.record(ctx, r)
}

// Capture records the workspace's digests, in place of any earlier ones of the attempt.
func (p *Prover) Capture(ctx context.Context, path string) (r prooflog.Record, err error) {
	path, terms, err := p.terms(path)
	if err != nil {
		return r, err
	}
	l, err := p.join(ctx)
	if err != nil {
		return r, err
	}
	if code := gate.Mismatch(l.Attempt, terms); code != "" {
		return r, errors.New(gate.Advice(code))
	}
	files, err := workspace.Read(path)
	if err != nil {
		return r, err
	}
	r = prooflog.Record{Time: time.Now().UTC(), Kind: prooflog.Capture, AttemptID: l.Attempt.ID, Files: files}
	return r, p.writer.record(ctx, r)
}

// Gate ingests what is waiting, so that no failed check is left unread, and then
// judges the attempt from the log.
func (p *Prover) Gate(ctx context.Context, path string) (v gate.Verdict, err error) {
	path, terms, err := p.terms(path)
	if err != nil {
		return v, err
	}
	ingested, err := p.Ingest(ctx)
	if err != nil {
		return v, err
	}
	l, err := p.read(ctx)
	if err != nil {
		return v, err
	}
	files, err := workspace.Read(path)
	if err != nil {
		return v, err
	}
	return gate.Decide(l.Attempt, gate.Now{Terms: terms, Files: files, Waiting: !ingested.OK}), nil
}
