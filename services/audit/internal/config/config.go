// Package config reads the audit service's config.yaml, for the sink and for
// the commands that need to know where the log and the public keys are.
package config

import (
	"crypto/ed25519"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/internal/keys"
	"github.com/dataprism-go/dataprism/internal/service"
	"github.com/dataprism-go/dataprism/internal/yamlconf"
)

// Config is the audit service's config.yaml.
type Config struct {
	service.Config
	service.Recording
	LogDir       yamlconf.Path  `yaml:"log_dir"`
	SegmentBytes yamlconf.Bytes `yaml:"segment_bytes"`
	// WriterKeyFiles lists each service's public keys, retired ones too.
	WriterKeyFiles yamlconf.Map[yamlconf.List[yamlconf.Path]] `yaml:"writer_keys"`

	WriterKeys auditlog.Keys
}

// Load reads the config and the public keys. It reads no secret.
func Load(path string) (*Config, *service.Setup, error) {
	cfg := &Config{SegmentBytes: 64 << 20, WriterKeys: auditlog.Keys{}}
	setup, err := service.Load(path, cfg, &cfg.Config, "log_dir", "writer_keys")
	if err != nil {
		return nil, nil, err
	}
	for _, writer := range cfg.WriterKeyFiles {
		cfg.WriterKeys[identity.Name(writer.Key)] = service.ReadEach(setup, "writer_keys", writer.Value, keys.ReadPublic[ed25519.PublicKey])
	}
	return cfg, setup, setup.Err()
}
