// Package workspace digests the catalogue and policy that a model works on. It
// parses neither: whether they are any good is for the obligations to show.
package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/proofs/nofollow"
	"github.com/dataprism-go/dataprism/internal/format/observation"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

const maxEntries = 10_000

// Read returns the digests that privacy records when it puts the same files in
// force. It follows no link, whose target could change unseen.
func Read(path string) (files prooflog.Files, err error) {
	note := func(changed time.Time) {
		if changed.After(files.Changed) {
			files.Changed = changed
		}
	}
	root, err := nofollow.Open(path)
	if err != nil {
		return files, fmt.Errorf("the workspace: %w", err)
	}
	defer root.Close()
	policy, err := root.ReadFlushed("policy.yaml", yamlconf.MaxFileSize)
	if err != nil {
		return files, fmt.Errorf("the workspace's policy.yaml: %w", err)
	}
	note(policy.Changed)

	catalog, err := nofollow.Open(path + "/catalog")
	if err != nil {
		return files, fmt.Errorf("the workspace's catalog/: %w", err)
	}
	defer catalog.Close()
	names, more, err := catalog.Names(maxEntries)
	if err != nil {
		return files, fmt.Errorf("the workspace's catalog/: %w", err)
	} else if more {
		return files, fmt.Errorf("the workspace's catalog/ has more than %d entries", maxEntries)
	}
	digest := sha256.New()
	for _, name := range names {
		if ext := strings.ToLower(filepath.Ext(name)); ext != ".yaml" && ext != ".yml" || strings.HasPrefix(name, ".") {
			continue
		}
		file, err := catalog.ReadFlushed(name, yamlconf.MaxFileSize)
		if err != nil {
			return files, fmt.Errorf("%+q in the workspace's catalog/: %w", name, err)
		}
		digest.Write(lenprefix.Join(name, string(file.Data)))
		note(file.Changed)
	}
	// The folder's own time shows a file that came and went.
	info, err := catalog.Info()
	note(info.Changed)
	files.PolicyDigest, files.CatalogDigest = observation.Digest(policy.Data), hex.EncodeToString(digest.Sum(nil))
	return files, err
}
