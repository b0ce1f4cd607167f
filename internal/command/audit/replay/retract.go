package replay

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

// lifted is a pause, and who ended it.
type lifted struct {
	pause Act
	by    auditlog.Actor
}

// retract takes in a denied act of oversight. An act is recorded before it is
// stored, so the denial can be the end of one that the log shows as accepted.
// Where the outcome is unknown, the stricter state stands: a pause or a close holds.
func (s *State) retract(e *auditlog.Event) {
	unknown := refusal.Code(e.Code) == refusal.Unavailable || refusal.Code(e.Code) == refusal.AuditUnavailable
	switch e.Kind {
	case auditlog.ApprovalApprove, auditlog.ApprovalReject:
		a := s.Approvals[e.ApprovalID]
		// With no rival, the denial is of someone who repeats a decision that held.
		if a == nil || len(a.decisions) < 2 && (!unknown || a.Status == Used) {
			return
		}
		if i := slices.IndexFunc(a.decisions, func(d Act) bool { return d.Kind == e.Kind && d.Actor == e.Actor }); i >= 0 {
			a.decisions = slices.Delete(a.decisions, i, i+1)
			a.settle()
		}
	case auditlog.Resume:
		if l, ok := s.lifted[e.Target]; ok && unknown && l.by == e.Actor {
			s.Pauses = append(s.Pauses, l.pause)
			delete(s.lifted, e.Target)
		}
	}
}

// settle puts the last decision that stands in force.
func (a *Approval) settle() {
	status := Pending
	if a.Decided = nil; len(a.decisions) > 0 {
		a.Decided = new(a.decisions[len(a.decisions)-1])
		status = map[auditlog.Kind]Status{auditlog.ApprovalApprove: Approved, auditlog.ApprovalReject: Rejected}[a.Decided.Kind]
	}
	if a.Status != Used {
		a.Status = status
	}
}
