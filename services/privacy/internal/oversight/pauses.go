package oversight

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/types/known/timestamppb"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

const (
	// maxPauses keeps all of them within one message. Pausing everything is always possible.
	maxPauses = 200
	maxScopes = 100
)

// target checks a target. A misspelt one would stop nothing while seeming to.
func (s *Server) target(in *oversightv1.Target) (auditlog.Target, error) {
	t := auditlog.Target{Kind: auditlog.TargetKind(in.GetKind()), Name: strings.TrimSpace(in.GetName())}
	var valid bool
	switch t.Kind {
	case auditlog.TargetAll:
		valid = t.Name == ""
	case auditlog.TargetTool:
		valid = new(tool.Name).UnmarshalText([]byte(t.Name)) == nil
	case auditlog.TargetSource:
		valid = s.Gate().Catalog.Source(t.Name) != nil
	case auditlog.TargetPrincipal:
		valid = t.Name != "" && len(t.Name) <= maxName && !strings.ContainsFunc(t.Name, unicode.IsControl)
	case auditlog.TargetScope:
		id, err := scope.Parse(t.Name)
		t.Name, valid = id.String(), err == nil
	}
	if !valid {
		return auditlog.Target{}, invalidArgument
	}
	return t, nil
}

// Pause implements the gRPC method.
func (s *Server) Pause(ctx context.Context, req *oversightv1.PauseRequest) (*oversightv1.PauseResponse, error) {
	return &oversightv1.PauseResponse{}, s.act(ctx, auditlog.Pause, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) (err error) {
		if event.Target, err = s.target(req.GetTarget()); err != nil {
			return err
		}
		return s.flip(ctx, event, func(others []state.Pause, _ bool) ([]state.Pause, error) {
			if len(others) >= maxPauses && event.Target.Kind != auditlog.TargetAll {
				return nil, tooManyPauses
			}
			return append(others, state.Pause{Target: event.Target, By: event.Actor, Since: time.Now().UTC(), Note: event.Note}), nil
		})
	})
}

// Resume implements the gRPC method.
func (s *Server) Resume(ctx context.Context, req *oversightv1.ResumeRequest) (*oversightv1.ResumeResponse, error) {
	return &oversightv1.ResumeResponse{}, s.act(ctx, auditlog.Resume, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) (err error) {
		// Unchecked, since a paused source may have left the catalogue. It has to match a pause.
		event.Target = auditlog.Target{Kind: auditlog.TargetKind(req.GetTarget().GetKind()), Name: strings.TrimSpace(req.GetTarget().GetName())}
		matched := false
		if err = s.flip(ctx, event, func(others []state.Pause, paused bool) ([]state.Pause, error) {
			if matched = matched || paused; !paused {
				return nil, notFound
			}
			return others, nil
		}); !matched {
			event.Target = auditlog.Target{} // it could be any text
		}
		return err
	})
}

// flip replaces the pauses with what change makes of those of other targets. It
// returns once every replica has to have seen that.
func (s *Server) flip(ctx context.Context, event *auditlog.Event, change func(others []state.Pause, paused bool) ([]state.Pause, error)) error {
	recorded := false
	err := s.Gate().State.ChangeSwitches(ctx, func(switches *state.Switches) (err error) {
		paused := switches.Covers(event.Target)
		others := slices.DeleteFunc(switches.Pauses, func(p state.Pause) bool { return p.Target == event.Target })
		if switches.Pauses, err = change(others, paused); err != nil || recorded {
			return err
		}
		recorded = true
		return s.Gate().Record(ctx, *event)
	})
	if err == nil {
		awaitLeases(ctx)
	}
	return err
}

func awaitLeases(ctx context.Context) {
	select {
	case <-time.After(state.Lease):
	case <-ctx.Done():
	}
}

// CloseScope implements the gRPC method.
func (s *Server) CloseScope(ctx context.Context, req *oversightv1.CloseScopeRequest) (*oversightv1.CloseScopeResponse, error) {
	return &oversightv1.CloseScopeResponse{}, s.act(ctx, auditlog.ScopeClose, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) error {
		id, err := scope.Parse(strings.TrimSpace(req.GetScopeId()))
		if err != nil {
			return invalidArgument
		}
		event.Scope, event.Target = id.String(), auditlog.Target{Kind: auditlog.TargetScope, Name: id.String()}
		if err := s.Gate().Record(ctx, *event); err != nil {
			return err
		}
		// Closing is two writes, and must not stop between them for a caller who leaves.
		if err = s.Gate().State.Close(context.WithoutCancel(ctx), id); err == nil {
			awaitLeases(ctx)
		}
		return err
	})
}

// ListPauses implements the gRPC method.
func (s *Server) ListPauses(ctx context.Context, _ *oversightv1.ListPausesRequest) (*oversightv1.ListPausesResponse, error) {
	switches, err := s.Gate().State.CurrentSwitches(ctx)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	res := &oversightv1.ListPausesResponse{}
	for _, p := range switches.Pauses {
		res.Pauses = append(res.Pauses, &oversightv1.PauseEntry{
			Target: &oversightv1.Target{Kind: string(p.Target.Kind), Name: p.Target.Name}, Person: person(p.By), Since: timestamppb.New(p.Since), Note: p.Note,
		})
	}
	return res, nil
}

// ListScopes implements the gRPC method.
func (s *Server) ListScopes(ctx context.Context, req *oversightv1.ListScopesRequest) (*oversightv1.ListScopesResponse, error) {
	var only *scope.ID
	if req.GetScopeId() != "" {
		id, err := scope.Parse(req.GetScopeId())
		if only = &id; err != nil {
			return nil, s.refuse(invalidArgument).Err()
		}
	}
	uses, err := s.Gate().State.Uses(ctx, only, maxScopes)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	res, limits := &oversightv1.ListScopesResponse{}, s.Gate().Policy.Limits
	for _, use := range uses {
		res.Scopes = append(res.Scopes, &oversightv1.ScopeUse{
			ScopeId: use.ID.String(), CaseId: use.Case, Principal: use.Principal, Opened: timestamppb.New(use.Opened), Ends: timestamppb.New(use.Ends),
			Closed: use.Closed, Subjects: use.Subjects, SubjectsLimit: limits.SubjectsPerScope, Bytes: use.Bytes, BytesLimit: int64(limits.BytesPerScope),
		})
	}
	return res, nil
}
