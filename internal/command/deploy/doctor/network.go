package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/oauth"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// maxSkew is well within what a grant and a token allow.
const maxSkew = 5 * time.Second

// checkClock compares a time that a peer gave since asked with this machine's.
func checkClock(asked, theirs time.Time) error {
	if theirs.IsZero() || theirs.After(asked.Add(-maxSkew)) && theirs.Before(time.Now().Add(maxSkew)) {
		return nil
	}
	return fmt.Errorf("its clock differs from this machine's by %s, so tokens and grants expire wrongly; synchronise both", time.Until(theirs).Abs().Round(time.Second))
}

func checkIssuer(ctx context.Context, cfg *config) error {
	var faults yamlconf.Faults
	verifier, asked := oauth.NewVerifier(cfg.Auth, cfg.Mode == service.Development, &faults), time.Now()
	if err := faults.Err(); err != nil {
		return err
	}
	clock, err := verifier.Reach(ctx)
	if err != nil {
		return fmt.Errorf("its keys cannot be loaded; check issuer, jwks_url, ca_file and the route to it: %w", err)
	}
	return checkClock(asked, clock)
}

func checkBus(ctx context.Context, id *identity.Identity, cfg *config) error {
	conn, err := cfg.Connect(id, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer conn.Close()
	if !conn.Connected(ctx) {
		return errors.New("it cannot be joined; check that it is running, the URLs under bus, and that it trusts this certificate's CA")
	}
	// Each service may look only at its own streams.
	transport := bus.Streams(bus.Transport, 0)
	var problems []error
	for _, want := range map[identity.Name][]jetstream.StreamConfig{
		identity.Audit: transport[:1], identity.Reident: transport[1:], identity.Privacy: bus.Streams(bus.State, 0),
	}[id.Name] {
		asked := time.Now()
		info, err := conn.Info(ctx, want.Name)
		if err != nil {
			return fmt.Errorf("the stream %s is missing or has no leader; start the other nodes, or run `dataprism bus provision`: %w", want.Name, err)
		}
		if err := checkClock(asked, info.TimeStamp); err != nil {
			return err
		}
		if got := info.Config; got.Storage != want.Storage || got.Retention != want.Retention || got.Discard != want.Discard || got.MaxAge != want.MaxAge ||
			max(got.MaxMsgs, 0) != want.MaxMsgs || max(got.MaxMsgsPerSubject, 0) != want.MaxMsgsPerSubject || !got.DenyDelete || !got.DenyPurge || got.Duplicates < want.Duplicates {
			return fmt.Errorf("the stream %s has settings under which it can lose data; run `dataprism bus provision`", want.Name)
		}
		if len(cfg.Bus) > 1 && info.Config.Replicas < 3 {
			problems = append(problems, soft{fmt.Errorf("the stream %s has one copy; provision it with --replicas 3", want.Name)})
		}
		if limit := info.Config.MaxBytes; limit > 0 && info.State.Bytes > uint64(limit)/2 {
			problems = append(problems, soft{fmt.Errorf("the queue %s is over half full, and calls are refused when it is full; see to its reader", want.Name)})
		}
	}
	if cfg.BusCA != "" && id.Name == identity.Audit {
		problems = append(problems, soft{errors.New("a client cannot see whether this NATS syncs each write; make sure that it has sync_interval: always")})
	}
	return errors.Join(problems...)
}
