package sink

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

const (
	// recoverAtOnce is how many messages one commit recovers.
	recoverAtOnce = 64
	// blockBytes is what even the smallest file takes of a disk.
	blockBytes = 4096
	// measureEvery is how soon the sink notices that an operator has made room.
	measureEvery = 10 * time.Second
)

// asideUsage is how full the aside folder is.
type asideUsage struct {
	bytes      int64
	measuredAt time.Time
	// discarded counts the messages that did not fit, and are not yet recorded.
	discarded int
}

func onDisk(size int64) int64 { return (size/blockBytes + 1) * blockBytes }

func (s *sink) asideDir() string { return filepath.Join(s.Dir, "aside") }

func digest(message []byte) string {
	sum := sha256.Sum256(message)
	return hex.EncodeToString(sum[:])
}

// setAside keeps a message out of the log, and records that once. One for which there
// is no room is only counted.
func (s *sink) setAside(message []byte, code auditlog.Code, about auditlog.MessageRecord) error {
	if s.recent.Contains(incidentKey(code, digest(message))) {
		return nil
	}
	if err := s.measureAside(); err != nil {
		return err
	}
	size := onDisk(int64(len(message)))
	if s.aside.bytes+size > s.asideLimit(message) {
		s.aside.discarded++
		return nil
	}
	if err := s.keep(message); err != nil {
		return err
	}
	s.aside.bytes += size
	return s.incident(message, code, about)
}

// asideLimit saves half of the room for what looks like a batch, since a key that is
// listed later may yet bring that into the log.
func (s *sink) asideLimit(message []byte) int64 {
	firstLine, _, _ := bytes.Cut(message, []byte{'\n'})
	if _, err := auditlog.ParseLink(firstLine); err != nil {
		return s.asideBytes / 2
	}
	return s.asideBytes
}

func (s *sink) measureAside() error {
	if time.Since(s.aside.measuredAt) < measureEvery {
		return nil
	}
	entries, err := os.ReadDir(s.asideDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.aside.bytes = 0
	for _, entry := range entries {
		// An error is from a file that has just been removed.
		if info, err := entry.Info(); err == nil {
			s.aside.bytes += onDisk(info.Size())
		}
	}
	s.aside.measuredAt = time.Now()
	return nil
}

// recordDiscarded writes one record for all that did not fit. With a record for each,
// junk would fill the disk through the log.
func (s *sink) recordDiscarded() error {
	if s.aside.discarded == 0 {
		return nil
	}
	if err := s.record(auditlog.Event{Kind: auditlog.Incident, Code: auditlog.AsideFull, Repeats: s.aside.discarded}); err != nil {
		return err
	}
	s.noticed(auditlog.AsideFull)
	s.discarded(s.aside.discarded)
	s.aside.discarded = 0
	return nil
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
