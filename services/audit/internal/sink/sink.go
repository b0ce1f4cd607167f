// Package sink is the audit service: the one process that writes the log.
package sink

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/durable"
	"github.com/dataprism-go/dataprism/services/audit/internal/segments"
)

// remembered is how many batches back a repeat is recognised. The bus repeats
// only what it has no acknowledgement for, which is far fewer.
const remembered = 1 << 16

// sink holds what the log holds: its fields change only after a synced write.
type sink struct {
	log      *segments.Writer
	keys     auditlog.Keys
	asideDir string
	own      auditlog.Chain
	heads    map[string]auditlog.Head
	// stored holds the last hash of each recent batch.
	stored *lru.Cache[auditlog.Hash, struct{}]
	// committed is told what each write held.
	committed func(records int, incidents []auditlog.Code)
}

// write is one append in the making.
type write struct {
	*sink
	lines     []byte
	own       auditlog.Chain
	moved     map[string]auditlog.Head
	batches   map[auditlog.Hash]bool
	incidents []auditlog.Code
}

func (s *sink) begin() *write {
	return &write{sink: s, own: s.own, moved: map[string]auditlog.Head{}, batches: map[auditlog.Hash]bool{}}
}

func (w *write) commit() error {
	if len(w.lines) == 0 {
		return nil
	}
	if err := w.log.Append(w.lines); err != nil {
		return err
	}
	w.sink.own = w.own
	maps.Copy(w.heads, w.moved)
	for hash := range w.batches {
		w.stored.Add(hash, struct{}{})
	}
	w.committed(bytes.Count(w.lines, []byte{'\n'}), w.incidents)
	return nil
}

// store returns nil once every message is in the log, set aside, or a repeat.
func (s *sink) store(messages [][]byte) error {
	w := s.begin()
	for _, message := range messages {
		if err := w.add(message); err != nil {
			return err
		}
	}
	return w.commit()
}

func (w *write) add(message []byte) error {
	first, last, genuine := w.parse(message)
	if !genuine {
		return w.setAside(message, auditlog.JunkMessage, auditlog.MessageRecord{})
	}
	if w.batches[last.Hash] || w.stored.Contains(last.Hash) {
		return nil
	}
	head, ok := w.moved[first.Writer]
	if !ok {
		head = w.heads[first.Writer]
	}
	about := auditlog.MessageRecord{Writer: first.Writer, Expected: head.Seq + 1, Got: first.Seq}
	switch {
	case first.Follows(head):
	case first.Seq > head.Seq+1:
		// What follows a gap is kept all the same; verification reports the gap.
		if err := w.incident(message, auditlog.ChainGap, about); err != nil {
			return err
		}
	default:
		return w.setAside(message, auditlog.ChainFork, about)
	}
	w.lines, w.moved[last.Writer], w.batches[last.Hash] = append(w.lines, message...), last.Head, true
	return nil
}

// parse accepts whole lines of one chain, with its writer's signature on the last alone.
func (s *sink) parse(message []byte) (first, last auditlog.Link, genuine bool) {
	if len(message) > auditlog.MaxBatch {
		return first, last, false
	}
	for line := range bytes.Lines(message) {
		line, whole := bytes.CutSuffix(line, []byte{'\n'})
		link, err := auditlog.ParseLink(line)
		switch {
		case err != nil || !whole || !jsontext.Value(line).IsValid():
			return first, last, false
		case first.Writer == "":
			first = link
		case link.Writer != last.Writer || !link.Follows(last.Head) || last.Signature != nil:
			return first, last, false
		}
		last = link
	}
	return first, last, s.keys.Signed(last)
}

func (w *write) setAside(message []byte, code auditlog.Code, about auditlog.MessageRecord) error {
	if err := w.keep(message); err != nil {
		return err
	}
	return w.incident(message, code, about)
}

// keep stores bytes that do not belong in the log, under their digest.
func (s *sink) keep(message []byte) error {
	if err := os.MkdirAll(s.asideDir, 0o700); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(s.asideDir, digest(message)), message)
}

func (w *write) incident(message []byte, code auditlog.Code, about auditlog.MessageRecord) error {
	about.Digest, about.Bytes = digest(message), len(message)
	w.incidents = append(w.incidents, code)
	return w.record(auditlog.Event{Kind: auditlog.Incident, Code: code, Message: &about})
}

// record adds an event to the sink's own chain.
func (w *write) record(event auditlog.Event) error {
	body, err := auditlog.Encode(event)
	if err == nil {
		w.lines = append(w.lines, w.own.Append(body)...)
	}
	return err
}

func (s *sink) note(event auditlog.Event) error {
	w := s.begin()
	if err := w.record(event); err != nil {
		return err
	}
	return w.commit()
}

func digest(message []byte) string {
	sum := sha256.Sum256(message)
	return hex.EncodeToString(sum[:])
}
