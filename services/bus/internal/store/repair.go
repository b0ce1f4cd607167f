package store

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// DamageAccepted reports whether an operator has made AcceptFile.
func (s *Store) DamageAccepted() bool { return len(s.find(AcceptFile)) > 0 }

// ForgetAcceptance removes AcceptFile, so that it does not cover later damage.
func (s *Store) ForgetAcceptance() error { return s.remove(AcceptFile) }

// KeepCopy copies a damaged file to the same path under damaged/, since NATS
// drops all that follows the damage. A later copy of a file replaces an earlier
// one, which bounds the folder. It returns the copy, or "" if the file is missing.
func (s *Store) KeepCopy(d Damage) (string, error) {
	data, err := s.read(d.File)
	if err != nil || data == nil {
		return "", err
	}
	kept := filepath.Join(s.dir, damagedDir, d.File)
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(kept, data, 0o600); err != nil {
		return "", errors.Join(err, os.Remove(kept))
	}
	return kept, nil
}

// Repair prepares a damaged file for NATS, so that NATS starts with all that can
// still be read, and counts the rest as gone from the start.
func (s *Store) Repair(d Damage) error {
	if !strings.HasSuffix(d.File, ".blk") {
		if d.File == metaGroup {
			return nil
		}
		// NATS writes such a file again if it is missing, but not if it is damaged.
		return s.remove(d.File)
	}
	// NATS trusts its index, and would find the damage only when a message is read. The
	// index also holds the last sequence number, so it is outdated and not removed:
	// on finding a block that is newer than the index, NATS reads every block.
	blocks := path.Dir(d.File)
	if len(s.find(path.Join(blocks, indexFile))) == 0 {
		return nil
	}
	last := blockNumber(d.File)
	for _, block := range s.find(blocks + "/*.blk") {
		last = max(last, blockNumber(block))
	}
	return os.WriteFile(s.path(path.Join(blocks, blockName(last+1))), nil, 0o600)
}

// DropStaleIndexes removes the streams' indexes unless the bus stopped in good order.
// It is for a node of a cluster, which fetches the end of a stream that it has lost,
// but not if an index says that the stream went further.
func (s *Store) DropStaleIndexes() error {
	if len(s.find(inventoryFile)) > 0 {
		return nil
	}
	for _, index := range s.find(path.Join(streamFolders, blocksDir, indexFile)) {
		if err := s.remove(index); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) remove(file string) error {
	if err := os.Remove(s.path(file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
