// Package intake is the account of what reident has taken from its queue, and of what it has lost.
package intake

import (
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// maxUnrecorded bounds the incidents that wait for the audit log. One is enough to raise the alarm.
const maxUnrecorded = 64

// State is kept in both the journal and the store, so that it outlasts either.
type State struct {
	// Revision counts the changes, and so tells which of two copies is the later.
	Revision uint64 `json:"revision"`
	// Cursor is how far the queue has been read.
	Cursor []byte `json:"cursor,omitempty"`
	// LastLoss is when entries were last found to be lost.
	LastLoss time.Time `json:"lastLoss,omitzero"`
	// Unrecorded are the incidents that the audit log does not have yet, the oldest first.
	Unrecorded []auditlog.Event `json:"unrecorded,omitempty"`
}

// Later returns the later of two copies.
func Later(a, b State) State {
	if b.Revision > a.Revision {
		return b
	}
	return a
}

// Note keeps an incident for the audit log.
func (s *State) Note(incident auditlog.Event, now time.Time) {
	if incident.Code == auditlog.EntriesLost {
		s.LastLoss = now.UTC()
	}
	if len(s.Unrecorded) < maxUnrecorded {
		s.Unrecorded = append(slices.Clip(s.Unrecorded), incident)
	}
}

// Loss returns the incident for entries that were lost after they had left the queue.
func Loss(cause auditlog.LossCause) auditlog.Event {
	loss := &auditlog.LossRecord{Queue: bus.ReverseStream, Cause: cause}
	return auditlog.Event{Kind: auditlog.Incident, Code: auditlog.EntriesLost, Loss: loss}
}
