// Package config reads the operator's proofs/config.yaml and obligations. It is
// the only source of trust.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/format/observation"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

const (
	maxObligations = 64
	maxCommand     = 4096
)

// Config is DIR/proofs/config.yaml. Its paths are absolute.
type Config struct {
	yamlconf.Pos
	Version  yamlconf.Version `yaml:"version"`
	Identity identity.Files   `yaml:"identity"`
	service.Recording
	Namespace yamlconf.Path `yaml:"namespace"`
	// Protected is the operator's word that the model cannot write to Namespace.
	Protected       bool          `yaml:"namespace_protected"`
	ObligationsFile yamlconf.Path `yaml:"obligations_file"`

	// Dir is the deployment, and Digest that of this file.
	Dir, Digest string
	// named is Dir as the operator gave it, links and all.
	named string
}

// Load reads the config of the deployment in dir.
func Load(dir string) (*Config, error) {
	// The operator may reach the deployment through a link, which a namespace inside it must not inherit.
	resolved, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(resolved, string(identity.Proofs), "config.yaml")
	data, err := yamlconf.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; add proofs to a deployment with `dataprism proofs init`", path)
	} else if err != nil {
		return nil, err
	}
	c := &Config{Dir: resolved, Digest: observation.Digest(data)}
	if c.named, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	faults := yamlconf.Decode(path, data, c)
	if c.Line != 0 {
		faults.Require(c.Pos, "version", "identity", "bus", "audit_key_file", "namespace", "obligations_file")
	}
	if len(faults) == 0 && (c.Namespace == "" || strings.Contains(string(c.Namespace), "/~")) {
		faults.Add(c.Key("namespace"), "namespace must name a folder, and ~ is not expanded; write the path out")
	}
	c.Namespace = yamlconf.Path(filepath.Clean(string(c.Namespace)))
	return c, faults.Err()
}

// Resolve returns the absolute path of something that exists, without links.
func Resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("a path is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Trust is what a proof from the namespace is worth.
func (c *Config) Trust() prooflog.Trust {
	if c.Protected {
		return prooflog.HostToolResult
	}
	return prooflog.Caller
}

// Terms returns what an attempt on a workspace is held to.
func (c *Config) Terms(workspace string) (prooflog.Terms, error) {
	obligations, err := LoadObligations(string(c.ObligationsFile))
	return prooflog.Terms{
		Workspace: observation.Digest(workspace), Namespace: observation.Digest(c.Namespace), Trust: c.Trust(), Obligations: obligations,
	}, err
}

// LoadObligations reads the commands that an attempt has to run.
func LoadObligations(path string) ([]prooflog.Obligation, error) {
	var file struct {
		yamlconf.Pos
		Version     yamlconf.Version     `yaml:"version"`
		Obligations yamlconf.Map[string] `yaml:"obligations"`
	}
	if err := yamlconf.Load(path, &file); err != nil {
		return nil, err
	}
	var faults yamlconf.Faults
	faults.Require(file.Pos, "version")
	if n := len(file.Obligations); n == 0 || n > maxObligations {
		faults.Add(file.Key("obligations"), "obligations must hold from 1 to %d commands, each under a name", maxObligations)
	}
	var all []prooflog.Obligation
	name := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	for _, entry := range file.Obligations {
		if !name.MatchString(entry.Key) {
			faults.Add(entry.At, "an obligation's name must be at most 64 letters, digits, dots, dashes and underscores")
		}
		// No model would type the newline that ends a YAML block, or a pasted no-break space.
		if command := entry.Value; command == "" || len(command) > maxCommand || command != strings.TrimSpace(command) || strings.ContainsAny(command, "\u00a0\u200b") {
			faults.Add(entry.At, "a command is matched byte for byte: it must be 1 to %d bytes, with plain spaces, and no space or newline at either end", maxCommand)
		}
		all = append(all, prooflog.Obligation{Name: entry.Key, CommandDigest: observation.Digest(entry.Value)})
	}
	return all, faults.Err()
}
