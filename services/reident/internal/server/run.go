// Package server wires reident together from its config.
package server

import (
	"context"
	"crypto/ecdh"
	"crypto/ed25519"
	"time"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/bus"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/internal/keys"
	"github.com/dataprism-go/dataprism/internal/oauth"
	"github.com/dataprism-go/dataprism/internal/scope"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/internal/yamlconf"
	"github.com/dataprism-go/dataprism/services/reident/internal/api"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

type config struct {
	service.Config
	service.Recording
	service.Public
	Auth oauth.Config `yaml:"auth"`
	// Deployment and MCPIssuer are what privacy derives a case's scope from.
	Deployment      string                       `yaml:"deployment"`
	MCPIssuer       string                       `yaml:"mcp_issuer"`
	Purposes        yamlconf.List[string]        `yaml:"purposes"`
	RequestLifetime yamlconf.Duration            `yaml:"request_lifetime"`
	MaxPending      int                          `yaml:"max_pending"`
	Store           yamlconf.Path                `yaml:"store_file"`
	StoreKey        yamlconf.Path                `yaml:"store_key_file"`
	IndexKeys       yamlconf.List[yamlconf.Path] `yaml:"index_key_files"`
	PrivacyKeys     yamlconf.List[yamlconf.Path] `yaml:"privacy_key_files"`
}

// Run serves until ctx ends.
func Run(ctx context.Context, configPath string) error {
	cfg := config{RequestLifetime: yamlconf.Duration(24 * time.Hour), MaxPending: 100}
	setup, err := service.Load(configPath, &cfg, &cfg.Config, "listen", "url", "auth", "deployment", "mcp_issuer", "purposes",
		"store_file", "store_key_file", "index_key_files", "privacy_key_files")
	if err != nil {
		return err
	}
	site := setup.Site(cfg.Public)
	verifier := oauth.NewVerifier(cfg.Auth, cfg.Mode == service.Development, &setup.Faults)
	auditKey := setup.AuditKey(cfg.Recording)
	storeKey := service.Read(setup, "store_key_file", cfg.StoreKey, keys.ReadSymmetric)
	feed := &feed{
		own:     service.ReadEach(setup, "index_key_files", cfg.IndexKeys, keys.ReadPrivate[*ecdh.PrivateKey]),
		signers: service.ReadEach(setup, "privacy_key_files", cfg.PrivacyKeys, keys.ReadPublic[ed25519.PublicKey]),
	}

	p, err := setup.Start(identity.Reident)
	if err != nil {
		return err
	}
	defer p.Close()
	listener, err := p.Listen("listen", cfg.Listen)
	if err != nil {
		return err
	}
	db, err := store.Open(string(cfg.Store), storeKey)
	if err != nil {
		return p.Fault("store_file", err)
	}
	defer db.Close()
	audit, conn, err := p.OpenAudit(ctx, cfg.Recording, auditKey, auditlog.Event{KeyIDs: map[string]string{"index": auditlog.KeyID(feed.own[0].PublicKey().Bytes())}})
	if err != nil {
		return err
	}
	feed.store, feed.audit = db, audit
	if err := feed.retry(); err != nil {
		return p.Fault("store_file", err)
	}
	feed.counts = p.Counter("reident_feed_total", "Entries indexed, tags that two subjects share, and forged messages.", "kind")
	handler := &api.API{
		Site: site, Verifier: verifier, Realm: scope.Realm{Deployment: cfg.Deployment, Issuer: cfg.MCPIssuer}, Audit: audit, Log: p.Log,
		Outcomes: p.Counter("reident_steps_total", "Steps of re-identification, by refusal code or OK.", "step", "code"),
		Desk: &foureyes.Desk{
			Store: db, Record: audit.Record, Now: time.Now, Purposes: cfg.Purposes, Lifetime: cfg.RequestLifetime.Std(), MaxPending: cfg.MaxPending,
		},
	}
	return p.Run(ctx,
		func(ctx context.Context) error { return service.ServeHTTP(ctx, listener, handler.Handler(), site.TLS) },
		func(ctx context.Context) error {
			conn.Consume(ctx, bus.ReverseStream, feed.add)
			return nil
		})
}
