package oversight

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

const maxListed = 500

// ListApprovals implements the gRPC method.
func (s *Server) ListApprovals(ctx context.Context, _ *oversightv1.ListApprovalsRequest) (*oversightv1.ListApprovalsResponse, error) {
	now := time.Now()
	// A minute more, for a bus whose clock is behind.
	pending, truncated, err := s.Gate().State.PendingApprovals(ctx, now.Add(-s.Gate().Policy.Limits.ApprovalLifetime.Std()-time.Minute), now, maxListed)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	res := &oversightv1.ListApprovalsResponse{Truncated: truncated}
	for _, a := range pending {
		res.Approvals = append(res.Approvals, show(a))
	}
	return res, nil
}

// DecideApproval implements the gRPC method.
func (s *Server) DecideApproval(ctx context.Context, req *oversightv1.DecideApprovalRequest) (*oversightv1.DecideApprovalResponse, error) {
	kind, outcome := auditlog.ApprovalReject, state.Rejected
	if req.GetApprove() {
		kind, outcome = auditlog.ApprovalApprove, state.Approved
	}
	var decided state.Approval
	err := s.act(ctx, kind, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) (err error) {
		if err := s.checkGuidance(ctx, req.GetNote()); err != nil {
			return err
		}
		decided, err = s.Gate().State.Decide(ctx, req.GetId(), func(a *state.Approval) error {
			event.ApprovalID, event.Tier, event.Scope, event.Case, event.Subject = a.ID, a.Call.Tier, a.Call.Scope, a.Call.Case, a.Call.Subject
			switch {
			case strings.EqualFold(event.Principal, a.Call.Principal):
				return selfApproval
			case a.Status != state.Pending:
				return alreadyDecided
			case !time.Now().Before(a.Expires):
				return expired
			}
			a.Status, a.Decider, a.Note = outcome, event.Actor, event.Note
			return s.Gate().Record(ctx, *event)
		})
		if errors.Is(err, state.ErrNoApproval) {
			return notFound
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &oversightv1.DecideApprovalResponse{Approval: show(decided)}, nil
}

// checkGuidance asks the plugins too about a note that a model will read. A
// pause's note skips them, so that a plugin which is down cannot hold one up.
func (s *Server) checkGuidance(ctx context.Context, note string) error {
	if s.Engine().Plugins == nil || note == "" {
		return nil
	}
	switch spans, ok := s.Engine().Plugins(ctx, []string{note}); {
	case !ok:
		return errors.New("a detector plugin could not check the note")
	case len(spans[0]) > 0:
		return noteRefused
	}
	return nil
}

func show(a state.Approval) *oversightv1.Approval {
	call := a.Call
	shown := &oversightv1.Approval{
		Id: a.ID, Status: string(a.Status), Caller: person(call.Actor), Role: call.Role, Purpose: call.Purpose, CaseId: call.Case, ScopeId: call.Scope,
		Tool: string(call.Tool), Tier: string(call.Tier), EntityType: call.EntityType, Sources: a.Sources, Filters: a.Filters,
		Requested: timestamppb.New(call.Time), Expires: timestamppb.New(a.Expires), Note: a.Note,
	}
	if call.Subject != "" {
		shown.Subject = call.Subject.Subject()
	}
	if a.Status != state.Pending {
		shown.Decider = person(a.Decider)
	}
	return shown
}
