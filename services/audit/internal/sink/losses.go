package sink

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// cursorName is the file that says how far the queue has been read.
const cursorName = store.Cursor

// deliver returns nil once a delivery's incidents and messages are durable, and then its cursor.
func (s *sink) deliver(d bus.Delivery) error {
	// While the disk is full, take no more into memory.
	if err := s.commit(); err != nil {
		return err
	}
	for _, incident := range d.Incidents {
		if err := s.recordLoss(incident); err != nil {
			return err
		}
	}
	for _, message := range d.Messages {
		if err := s.add(message); err != nil {
			return err
		}
	}
	if err := s.recordDiscarded(); err != nil {
		return err
	}
	if err := s.commit(); err != nil {
		return err
	}
	return s.saveCursor(d.Cursor)
}

// saveCursor writes in place, which takes one sync and no new space. A cursor has a
// checksum, so a torn one is never believed.
func (s *sink) saveCursor(cursor []byte) error {
	f, err := os.OpenFile(filepath.Join(s.Dir, cursorName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err := f.Write(cursor); err != nil {
		return errors.Join(err, f.Close())
	}
	return errors.Join(f.Truncate(int64(len(cursor))), f.Sync(), f.Close())
}

// readCursor returns nil if the log has none, as is the case after an upgrade.
func (s *sink) readCursor() ([]byte, error) {
	cursor, err := os.ReadFile(filepath.Join(s.Dir, cursorName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return cursor, err
}

func (s *sink) recordLoss(incident auditlog.Event) error {
	s.noticeLoss(incident.Code, incident.Loss)
	return s.record(incident)
}

// noticeLoss counts a loss, and has the next commit leave a notice of it.
func (s *sink) noticeLoss(code auditlog.Code, loss *auditlog.LossRecord) {
	s.noticed(code)
	if code != auditlog.QueueReplaced {
		s.unposted = append(s.unposted, notice{code: code, text: loss.String()})
	}
}

// noticeIndexLoss takes up what reident reports of its own queue, so that one metric
// and one check cover both queues.
func (s *sink) noticeIndexLoss(b batch) {
	if b.first.Service() != identity.Reident {
		return
	}
	for line := range bytes.Lines(b.lines) {
		var e auditlog.Event
		if err := json.Unmarshal(line, &e); err != nil || e.Kind != auditlog.Incident || e.Loss == nil {
			continue
		}
		if e.Code == auditlog.EntriesLost || e.Code == auditlog.QueueReplaced {
			s.noticeLoss(e.Code, e.Loss)
		}
	}
}

// notice is a loss that an operator has to see.
type notice struct {
	code auditlog.Code
	text string
}

// postNotices runs before the incidents reach the log, so that no crash leaves one without its notice.
func (s *sink) postNotices() error {
	for len(s.unposted) > 0 {
		if err := s.PostLoss(s.unposted[0].code, s.unposted[0].text); err != nil {
			return err
		}
		s.unposted = s.unposted[1:]
	}
	return nil
}

// undelivered returns the losses among what replicas had acknowledged, but for those in the log already.
func (s *state) undelivered(acknowledged []auditlog.Progress) []auditlog.LossRecord {
	var losses []auditlog.LossRecord
	for _, p := range acknowledged {
		stored := s.heads[p.Writer].Seq
		if p.Records <= stored || !auditlog.IsWriter(p.Writer) {
			continue
		}
		loss := auditlog.LossRecord{Queue: bus.AuditStream, Cause: auditlog.Undelivered, Writer: p.Writer, First: stored + 1, Last: p.Records}
		if !s.recent.Contains(lossKey(loss)) {
			losses = append(losses, loss)
		}
	}
	return losses
}

func lossKey(loss auditlog.LossRecord) auditlog.Hash {
	return incidentKey(auditlog.RecordsLost, fmt.Sprint(loss.Writer, loss.Last))
}
