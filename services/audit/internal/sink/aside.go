package sink

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// recoverAtOnce is how many messages one commit recovers.
const recoverAtOnce = 64

func (s *sink) asideDir() string { return filepath.Join(s.Dir, "aside") }

func digest(message []byte) string {
	sum := sha256.Sum256(message)
	return hex.EncodeToString(sum[:])
}

// setAside keeps a message out of the log, and records that once.
func (s *sink) setAside(message []byte, code auditlog.Code, about auditlog.MessageRecord) error {
	if s.recent.Contains(incidentKey(code, digest(message))) {
		return nil
	}
	if err := s.keep(message); err != nil {
		return err
	}
	return s.incident(message, code, about)
}

// keep stores bytes that do not belong in the log, under their digest.
func (s *sink) keep(message []byte) error {
	if err := os.MkdirAll(s.asideDir(), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(s.asideDir(), digest(message)), message)
}

func (s *sink) incident(message []byte, code auditlog.Code, about auditlog.MessageRecord) error {
	about.Digest, about.Bytes = digest(message), len(message)
	s.noticed(code)
	return s.record(auditlog.Event{Kind: auditlog.Incident, Code: code, Message: &about})
}

// recoverAside moves into the log the messages that were set aside and that a key now
// vouches for. It runs before the bus is read, so each chain stays in order.
func (s *sink) recoverAside() error {
	paths, err := s.recoverable()
	if err != nil {
		return err
	}
	for some := range slices.Chunk(paths, recoverAtOnce) {
		var done []string
		for _, path := range some {
			message, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			b, genuine := s.parse(message)
			if !genuine || s.forks(b) && !s.repeats(b) {
				continue
			}
			if done = append(done, path); !s.repeats(b) {
				about := auditlog.MessageRecord{Digest: digest(message), Bytes: len(message), Writer: b.first.Writer, Got: b.first.Seq}
				if err := errors.Join(s.accept(b), s.record(auditlog.Event{Kind: auditlog.Recovery, Message: &about})); err != nil {
					return err
				}
			}
		}
		if err := s.commit(); err != nil {
			return err
		}
		for _, path := range done {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// recoverable returns the files of genuine batches, in the order of their chains.
func (s *sink) recoverable() ([]string, error) {
	entries, err := os.ReadDir(s.asideDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	firsts := map[string]auditlog.Link{}
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > auditlog.MaxBatch {
			continue
		}
		path := filepath.Join(s.asideDir(), entry.Name())
		message, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if b, genuine := s.parse(message); genuine {
			paths, firsts[path] = append(paths, path), b.first
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(firsts[a].Writer, firsts[b].Writer), cmp.Compare(firsts[a].Seq, firsts[b].Seq))
	})
	return paths, nil
}
