package admission

import (
	"context"
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

func checkPauses(switches *state.Switches, call *engine.Call, id scope.ID, caller *privacyv1.Caller) error {
	if switches.Covers(
		auditlog.Target{Kind: auditlog.TargetAll},
		auditlog.Target{Kind: auditlog.TargetTool, Name: string(call.Tool)},
		auditlog.Target{Kind: auditlog.TargetPrincipal, Name: caller.GetPrincipal()},
		auditlog.Target{Kind: auditlog.TargetScope, Name: id.String()},
	) {
		return refusal.Paused
	}
	return nil
}

// Confirm refuses a call in flight that has been paused, or whose scope has
// ended, since it was admitted. It returns the sources that are paused now.
func (g *Gate) Confirm(ctx context.Context, call *engine.Call, caller *privacyv1.Caller) (pausedSources []string, err error) {
	switches, err := g.State.Switches(ctx)
	if err == nil {
		err = checkPauses(switches, call, call.Scope.ID, caller)
	}
	if err != nil {
		return nil, err
	}
	// Were the scope's record lost, the empty pin proposed here would end it.
	pin, err := g.State.Open(ctx, call.Scope.ID, switches, state.Pin{})
	if err == nil && !pin.Live(time.Now()) {
		err = refusal.ScopeClosed
	}
	return switches.Sources(), err
}

// needsApproval finds a call's tier.
func (g *Gate) needsApproval(d *Decision) bool {
	d.Tier = d.Tool.Spec().Tier
	for _, name := range d.Sources {
		d.Tier = max(d.Tier, g.Catalog.Source(name).Tier)
	}
	d.Bypass = d.Role.BreakGlass
	return !d.Bypass && d.Role.ApprovalFrom != "" && d.Tier >= d.Role.ApprovalFrom
}

// approve lets a call through that uses up an approval.
func (g *Gate) approve(ctx context.Context, d *Decision, req *privacyv1.AdmitRequest, now time.Time) error {
	caller := req.GetCaller()
	// The sources too, so that one added to the catalogue is not read under an earlier approval.
	call := d.Scope.Fingerprint(append([]string{"approval", d.Fingerprint, caller.GetPrincipal(), caller.GetClient(), d.Role.Name, d.Purpose}, d.Sources...)...)
	approval, isNew, err := g.State.Claim(ctx, call, now, func(a *state.Approval) error {
		day := g.realm(caller).OfPrincipal(caller.GetPrincipal(), now)
		if err := g.State.Pay(ctx, state.Budget{Scope: day, Kind: state.Approvals, Limit: d.Limits.ApprovalsPerPrincipalPerDay}.Take(1)); err != nil {
			return err
		}
		a.Call, a.Sources, a.Expires = g.Event(auditlog.ApprovalRequest, &d.Call, d.Context(req)), d.Sources, now.Add(d.Limits.ApprovalLifetime.Std()).UTC()
		a.Call.Time, a.Call.Decision, a.Call.ApprovalID = now.UTC(), auditlog.Accept, a.ID
		for _, query := range d.Queries {
			for _, c := range query.GetConditions() {
				a.Filters = append(a.Filters, c.GetFilter()+" "+c.GetOp())
			}
		}
		a.Filters = distinct(a.Filters)
		return g.Record(ctx, a.Call)
	})
	if err != nil {
		return err
	}
	switch d.ApprovalID = approval.ID; {
	case isNew:
		return refusal.ApprovalRequired
	case approval.Status == state.Used:
		d.Guidance = approval.Note
		return nil
	case approval.Status == state.Pending:
		return refusal.ApprovalPending
	}
	return refusal.ApprovalRejected
}

// allPaused reports whether a call has sources, and none that it could read.
func (d *Decision) allPaused() bool {
	return len(d.Sources) > 0 && !slices.ContainsFunc(d.Sources, func(name string) bool { return !slices.Contains(d.PausedSources, name) })
}
