package oversight

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

// Pause implements the gRPC method.
func (s *Server) Pause(ctx context.Context, req *oversightv1.PauseRequest) (*oversightv1.PauseResponse, error) {
	err := s.act(ctx, auditlog.Pause, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) error {
		return s.pause(ctx, event, s.confinement(req.GetConfinement()), req.GetTarget())
	})
	return &oversightv1.PauseResponse{}, err
}

func (s *Server) pause(ctx context.Context, event *auditlog.Event, within confinement, stated *oversightv1.Target) error {
	target, err := parseTarget(stated, s.Gate().Catalog)
	if err != nil {
		return err
	}
	target, err = within.narrow(target)
	if err != nil {
		return err
	}
	if target.Kind == auditlog.TargetScope {
		if err := s.checkReach(ctx, within, target.Name); err != nil {
			return err
		}
	}
	event.Target = target
	return s.changePauses(ctx, event, func(current *state.Switches) ([]state.Pause, error) {
		pause := state.Pause{Target: target, By: event.Actor, Since: time.Now().UTC(), Note: event.Note}
		return withPause(current.Pauses, pause)
	})
}

// Resume implements the gRPC method.
func (s *Server) Resume(ctx context.Context, req *oversightv1.ResumeRequest) (*oversightv1.ResumeResponse, error) {
	err := s.act(ctx, auditlog.Resume, req.GetPerson(), req.GetNote(), func(event *auditlog.Event) error {
		return s.resume(ctx, event, s.confinement(req.GetConfinement()), req.GetTarget())
	})
	return &oversightv1.ResumeResponse{}, err
}

// resume does not check its target as pause does, since a paused source may have
// left the catalogue. The target could therefore be any text, and enters the event
// only once it has matched a pause.
func (s *Server) resume(ctx context.Context, event *auditlog.Event, within confinement, stated *oversightv1.Target) error {
	target, err := within.narrow(statedTarget(stated))
	if err != nil {
		return err
	}
	return s.changePauses(ctx, event, func(current *state.Switches) ([]state.Pause, error) {
		remaining := withoutPause(current.Pauses, target)
		if len(remaining) == len(current.Pauses) {
			return nil, notFound
		}
		event.Target = target
		return remaining, nil
	})
}

// changePauses records the event, and then stores the pauses that change returns. It
// returns nil once every replica obeys them.
//
// The store is a compare-and-swap, so change runs again if someone else changes the
// pauses in between. The event is recorded only the first time.
func (s *Server) changePauses(ctx context.Context, event *auditlog.Event, change func(current *state.Switches) ([]state.Pause, error)) error {
	recorded := false
	err := s.State.ChangeSwitches(ctx, func(current *state.Switches) error {
		pauses, err := change(current)
		if err != nil {
			return err
		}
		if !recorded {
			if err := s.Gate().Record(ctx, *event); err != nil {
				return err
			}
			recorded = true
		}
		current.Pauses = pauses
		return nil
	})
	if err != nil {
		return err
	}
	awaitLeases(ctx)
	return nil
}

// awaitLeases waits until a stored change is in force everywhere. A replica may rely
// on what it last read for one lease, so after that long all have to read it again.
func awaitLeases(ctx context.Context) {
	select {
	case <-time.After(state.Lease):
	case <-ctx.Done():
	}
}

// ListPauses implements the gRPC method.
func (s *Server) ListPauses(ctx context.Context, req *oversightv1.ListPausesRequest) (*oversightv1.ListPausesResponse, error) {
	switches, err := s.State.CurrentSwitches(ctx)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	within := s.confinement(req.GetConfinement())
	reachable, err := s.reachable(ctx, within, pausedScopes(switches.Pauses)...)
	if err != nil {
		return nil, s.refuse(err).Err()
	}
	res := &oversightv1.ListPausesResponse{}
	for _, p := range within.visiblePauses(switches.Pauses, reachable) {
		res.Pauses = append(res.Pauses, &oversightv1.PauseEntry{
			Target: &oversightv1.Target{Kind: string(p.Target.Kind), Name: p.Target.Name, Tenant: p.Target.Tenant},
			Person: person(p.By),
			Since:  timestamppb.New(p.Since),
			Note:   p.Note,
		})
	}
	return res, nil
}

func pausedScopes(pauses []state.Pause) (ids []string) {
	for _, p := range pauses {
		if p.Target.Kind == auditlog.TargetScope {
			ids = append(ids, p.Target.Name)
		}
	}
	return ids
}
