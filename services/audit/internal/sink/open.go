package sink

import (
	"crypto/ed25519"
	"io"
	"os"
	"path/filepath"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/cli"
	"github.com/dataprism-go/dataprism/internal/identity"
	"github.com/dataprism-go/dataprism/services/audit/internal/config"
	"github.com/dataprism-go/dataprism/services/audit/internal/segments"
)

// open reads where each chain stands, repairs what a crash left, and records
// the start. The caller holds the lock.
func open(cfg *config.Config, key ed25519.PrivateKey, committed func(int, []auditlog.Code)) (*sink, error) {
	dir := string(cfg.LogDir)
	s := &sink{
		keys: cfg.WriterKeys, asideDir: filepath.Join(dir, "aside"), own: auditlog.NewChain(identity.Audit, key),
		heads: map[string]auditlog.Head{}, committed: committed,
	}
	s.stored, _ = lru.New[auditlog.Hash, struct{}](remembered) // only a size below one is an error
	paths, err := segments.List(dir)
	if err != nil {
		return nil, err
	}
	var records, whole int64
	var last string
	for _, last = range paths {
		var n int64
		if n, whole, err = s.scan(last); err != nil {
			return nil, err
		}
		records += n
	}
	torn, err := s.cutTail(last, whole)
	if err != nil {
		return nil, err
	}
	if s.log, err = segments.NewWriter(dir, last, records, int64(cfg.SegmentBytes)); err != nil {
		return nil, err
	}
	w := s.begin()
	if err = w.record(auditlog.Event{Kind: auditlog.Start, Release: cli.Version()}); err == nil && len(torn) > 0 {
		err = w.incident(torn, auditlog.TornTail, auditlog.MessageRecord{})
	}
	if err == nil {
		err = w.commit()
	}
	return s, err
}

// scan returns the lines and bytes of a segment up to the end of its last batch.
// Judging them is left to verification: a damaged past must not stop the present.
func (s *sink) scan(path string) (lines, size int64, err error) {
	for line, err := range segments.Lines(path) {
		if err != nil {
			return 0, 0, err
		}
		if link, err := auditlog.ParseLink(line.Bytes); err == nil && !line.Torn && link.Signature != nil {
			s.heads[link.Writer], lines, size = link.Head, int64(line.Number), line.End
			s.stored.Add(link.Hash, struct{}{})
		}
	}
	return lines, size, nil
}

// cutTail moves an unfinished batch out of the log. It was never acknowledged,
// so the bus delivers it again.
func (s *sink) cutTail(path string, whole int64) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Seek(whole, io.SeekStart); err != nil {
		return nil, err
	}
	torn, err := io.ReadAll(f)
	if err != nil || len(torn) == 0 {
		return nil, err
	}
	if err := s.keep(torn); err != nil {
		return nil, err
	}
	return torn, f.Truncate(whole)
}
