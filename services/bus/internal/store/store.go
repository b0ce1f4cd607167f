// Package store looks after the bus's store_dir, while NATS runs on it and before
// NATS opens it. NATS skips, cuts or replaces a damaged file without an error, so
// this package knows enough of its layout to find the damage first and name the file.
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/dataprism-go/dataprism/internal/base/filelock"
)

// The entries of store_dir.
const (
	natsDir    = "jetstream"
	lockFile   = "lock"
	probeFile  = "probe"
	damagedDir = "damaged"
	// AcceptFile is made by an operator, to let a node of a cluster start once on damaged files.
	AcceptFile = "accept-damage"
)

const (
	// minFree is the size of the largest message. Starting and serving need the
	// same room, so the bus restarts on any disk on which it was serving.
	minFree    = 1 << 20
	probeBytes = 4096
)

// Store is a locked store_dir.
type Store struct {
	dir  string
	lock io.Closer

	mu sync.Mutex
	// streams are the folders that CheckStreams last saw.
	streams []string
}

// Open creates the folder if it is missing, and locks it until Close.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Acquire(filepath.Join(dir, lockFile))
	if err != nil {
		return nil, err
	}
	return &Store{dir: dir, lock: lock}, nil
}

// Close releases the lock.
func (s *Store) Close() error { return s.lock.Close() }

// IsFull reports whether an error comes from a full disk or a spent quota.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// FreeBytes returns the room that is left on a folder's disk.
func FreeBytes(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0, err
	}
	return disk.Bavail * uint64(disk.Bsize), nil //nolint:gosec // a block's size is positive
}

// Probe returns nil if the disk has room for a message, and takes a synced write.
func (s *Store) Probe() error {
	free, err := FreeBytes(s.dir)
	if err != nil {
		return err
	}
	if free < minFree {
		return fmt.Errorf("less than 1 MiB is free: %w", syscall.ENOSPC)
	}
	// A new file of random bytes needs a new block, even on a disk that compresses.
	content := make([]byte, probeBytes)
	rand.Read(content)
	f, err := os.OpenFile(filepath.Join(s.dir, probeFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Sync(), f.Close(), os.Remove(f.Name()))
}

// CheckStreams fails if a stream's folder has gone that an earlier call saw. NATS
// would go on acknowledging writes to the deleted files that it has open.
func (s *Store) CheckStreams() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.find(streamFolders + "/" + blocksDir)
	for _, folder := range s.streams {
		if !slices.Contains(now, folder) {
			return fmt.Errorf("%s was deleted", s.path(folder))
		}
	}
	s.streams = now
	return nil
}
