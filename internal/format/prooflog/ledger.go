package prooflog

import (
	"time"

	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/observation"
)

// Ledger is the state that the proof records lead to. The zero Ledger is empty.
type Ledger struct {
	// Attempt is the latest that was begun, or nil. Beginning one ends the one before.
	Attempt *Attempt
	// Deliveries and Conflicts hold those records, of every attempt.
	Deliveries, Conflicts []Record

	ids map[string]bool
	// files has, under the digest of each file that was recorded, whether it was a conflict.
	files map[string]bool
}

// Attempt is one try at changing a workspace.
type Attempt struct {
	ID    string
	Began time.Time
	Terms Terms
	// Capture is the latest, or nil.
	Capture *Record
	// Calls holds every observation that was ingested during the attempt.
	Calls      []Record
	Conflicted bool
}

// Apply takes in the next record. The caller vouches that the proofs writer signed it.
func (l *Ledger) Apply(r Record) {
	current := l.Attempt != nil && l.Attempt.ID == r.AttemptID
	switch r.Kind {
	case Begin:
		l.Attempt = &Attempt{ID: r.AttemptID, Began: r.Time, Terms: r.Terms}
	case Capture:
		if current {
			l.Attempt.Capture = &r
		}
	case Delivery, Change, Activity, Conflict:
		l.observe(r, current)
	}
}

// observe judges replays and conflicts afresh, in case two ingests ran at once.
func (l *Ledger) observe(r Record, current bool) {
	if _, seen := l.files[r.Proof.FileDigest]; seen {
		return
	}
	if l.ids == nil {
		l.ids, l.files = map[string]bool{}, map[string]bool{}
	}
	conflict := r.Kind == Conflict || l.ids[r.Proof.ID]
	l.ids[r.Proof.ID], l.files[r.Proof.FileDigest] = true, conflict
	if conflict {
		l.Conflicts = append(l.Conflicts, r)
	} else if r.Kind == Delivery {
		l.Deliveries = append(l.Deliveries, r)
	}
	if current && conflict {
		l.Attempt.Conflicted = true
	} else if current {
		l.Attempt.Calls = append(l.Attempt.Calls, r)
	}
}

// Admit returns the record that an observation makes, and whether the log has
// yet to get it. A file is known by its digest whatever the attempt, so one that
// a crash left in the inbox is a replay even after the next begin.
func (l *Ledger) Admit(o observation.Observation, fileDigest string, trust Trust) (r Record, fresh bool) {
	if l.Attempt != nil {
		r.AttemptID = l.Attempt.ID
	}
	r.Kind, r.Proof = Activity, Proof{
		ID:           observation.Digest(lenprefix.Join("dataprism-proof-v1", r.AttemptID, o.Host, o.ToolUseID)),
		Conversation: observation.Digest(lenprefix.Join("dataprism-conversation-v1", o.Host, o.Conversation)),
		FileDigest:   fileDigest, Host: o.Host, Observed: o.Kind, Trust: trust, Started: o.Started.UTC(), Finished: o.Finished.UTC(),
		Subagent: o.Subagent,
	}
	wasConflict, seen := l.files[fileDigest]
	switch {
	case wasConflict, !seen && l.ids[r.Proof.ID]:
		r.Kind = Conflict
	case o.Kind == observation.Answer:
		r.Kind, r.CallID, r.AnswerDigest = Delivery, o.CallID, o.AnswerDigest
	case o.Kind == observation.Shell:
		if r.Proof.Obligation, r.Code = l.Attempt.match(o); r.Code == "" {
			r.Kind, r.Proof.Run = Change, o.Run
		}
	}
	return r, !seen
}

// match returns the obligation that a command is for, and any reason why it is no proof of it.
func (a *Attempt) match(o observation.Observation) (obligation string, refusal auditlog.Code) {
	if a == nil {
		return "", NoAttempt
	}
	switch names := a.Terms.Matching(o.CommandDigest); {
	case len(names) == 0:
		return "", NoObligation
	case len(names) > 1:
		return "", Ambiguous
	case o.Started.Before(a.Began):
		return names[0], BeforeAttempt
	case observation.Digest(o.Folder) != a.Terms.Workspace:
		// A folder below the workspace is refused too: there, "." could be a decoy.
		return names[0], OutsideWorkspace
	default:
		return names[0], ""
	}
}
