package trust

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// file needs no other, so that it can be handed over and kept as one piece.
type file struct {
	yamlconf.Pos
	Version   yamlconf.Version                       `yaml:"version"`
	Log       yamlconf.List[logKey]                  `yaml:"log_keys"`
	Writers   yamlconf.Map[yamlconf.List[writerKey]] `yaml:"writer_keys"`
	Witnesses []struct {
		yamlconf.Pos
		URL checkpoint.URL `yaml:"url"`
		Key witnessKey     `yaml:"key"`
	} `yaml:"witnesses"`
	Quorum *int `yaml:"witness_quorum"`
}

type (
	logKey     checkpoint.Key
	witnessKey checkpoint.Key
	writerKey  ed25519.PublicKey
)

func (k *logKey) UnmarshalText(text []byte) error {
	key, err := checkpoint.ParseLogKey(string(text))
	*k = logKey(key)
	return err
}

func (k *witnessKey) UnmarshalText(text []byte) error {
	key, err := checkpoint.ParseWitnessKey(string(text))
	*k = witnessKey(key)
	return err
}

func (k *writerKey) UnmarshalText(text []byte) (err error) {
	if *k, err = base64.StdEncoding.AppendDecode(nil, text); err != nil || len(*k) != ed25519.PublicKeySize {
		return errors.New("must be the 32 bytes of an Ed25519 public key, in base64")
	}
	return nil
}

// Load reads a keys file.
func Load(path string) (*Keys, error) {
	var f file
	if err := yamlconf.Load(path, &f); err != nil {
		return nil, err
	}
	var faults yamlconf.Faults
	faults.Require(f.Pos, "version", "log_keys")
	k := &Keys{Writers: auditlog.Keys{}}
	for _, key := range f.Log {
		k.Log = append(k.Log, checkpoint.Key(key))
	}
	if f.Has("log_keys") && (len(k.Log) == 0 || slices.ContainsFunc(k.Log, func(key checkpoint.Key) bool { return key.Name() != k.Origin() })) {
		faults.Add(f.Key("log_keys"), "log_keys must hold at least one key, and all must be named after the log's origin")
	}
	for _, service := range f.Writers {
		for _, key := range service.Value {
			k.Writers[identity.Name(service.Key)] = append(k.Writers[identity.Name(service.Key)], ed25519.PublicKey(key))
		}
	}
	var witnesses []Witness
	for _, w := range f.Witnesses {
		faults.Require(w.Pos, "key")
		witnesses = append(witnesses, Witness{w.URL, checkpoint.Key(w.Key)})
	}
	if faults.Err() == nil {
		faults.Check(f.Pos, "witnesses", k.SetWitnesses(witnesses, f.Quorum))
	}
	return k, faults.Err()
}

// Marshal returns the keys as Load reads them.
func (k *Keys) Marshal() []byte {
	out := []byte("version: 1\nlog_keys:\n")
	for _, key := range k.Log {
		out = fmt.Appendf(out, "  - %q\n", key.Text)
	}
	out = append(out, "writer_keys:\n"...)
	for _, service := range slices.Sorted(maps.Keys(k.Writers)) {
		out = fmt.Appendf(out, "  %s:\n", service)
		for _, key := range k.Writers[service] {
			out = fmt.Appendf(out, "    - %q\n", base64.StdEncoding.EncodeToString(key))
		}
	}
	if len(k.Witnesses) == 0 {
		return out
	}
	out = append(out, "witnesses:\n"...)
	for _, w := range k.Witnesses {
		out = fmt.Appendf(out, "  - key: %q\n    url: %q\n", w.Key.Text, w.URL)
	}
	return fmt.Appendf(out, "witness_quorum: %d\n", k.Quorum)
}
