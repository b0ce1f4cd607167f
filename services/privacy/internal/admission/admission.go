// Package admission decides whether a call may happen, and charges for it.
package admission

import (
	"cmp"
	"context"
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/policy"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/internal/scope"
	"github.com/dataprism-go/dataprism/services/privacy/internal/engine"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

// Gate admits calls under one policy and catalogue.
type Gate struct {
	Deployment string
	Policy     *policy.Policy
	Catalog    *catalog.Catalog
	Keys       *pseudonym.Keyring
	State      *state.Store
	Rates      *Rates
}

// Decision is what the gate has established about a call. After a refusal it
// holds as much as was known by then, for the record.
type Decision struct {
	engine.Call
	Purpose     string
	Pin         state.Pin
	Fingerprint string
	// RealIDs holds the markers under which real ids were charged.
	RealIDs []string
	// tried holds a marker for each real id or value, and read for each subject asked about.
	tried, read []string
}

// Admit returns a nil error only for a call that is permitted and paid for.
func (g *Gate) Admit(ctx context.Context, req *privacyv1.AdmitRequest, now time.Time) (*Decision, error) {
	d := &Decision{Call: engine.Call{ID: req.GetCallId(), Limits: g.Policy.Limits}}
	caller := req.GetCaller()
	if err := g.authorise(d, req, now); err != nil {
		return d, err
	}
	id := g.realm(caller).OfPrincipal(caller.GetPrincipal(), now)
	if d.Role.Scope == policy.CaseScope {
		id = g.realm(caller).OfCase(caller.GetCaseId())
	}
	if err := g.open(ctx, d, id, now); err != nil {
		return d, err
	}
	if err := g.interpret(d, req.GetArguments()); err != nil {
		return d, err
	}
	if g.needsApproval(d) {
		return d, refusal.ApprovalRequired
	}
	return d, g.charge(ctx, d, caller, now)
}

func (g *Gate) realm(caller *privacyv1.Caller) scope.Realm {
	return scope.Realm{Deployment: g.Deployment, Issuer: caller.GetIssuer(), Tenant: caller.GetTenant()}
}

// authorise needs nothing but the token and the policy.
func (g *Gate) authorise(d *Decision, req *privacyv1.AdmitRequest, now time.Time) error {
	caller := req.GetCaller()
	if d.Tool.UnmarshalText([]byte(req.GetTool())) != nil || caller.GetPrincipal() == "" {
		return refusal.InvalidArgument
	}
	if d.Role = g.Policy.RoleFor(caller.GetRoles()...); d.Role == nil || !slices.Contains(d.Role.Tools, d.Tool) {
		return refusal.ToolNotPermitted
	}
	if d.Purpose = cmp.Or(caller.GetPurpose(), d.Role.Purpose); d.Purpose == "" || !slices.Contains(g.Policy.Purposes, d.Purpose) {
		return refusal.PurposeNotAllowed
	}
	if d.Role.Scope == policy.CaseScope && caller.GetCaseId() == "" {
		return refusal.CaseRequired
	}
	if !g.Rates.allow(caller, g.Policy.Limits.CallsPerMinute, now) {
		return refusal.CallerRateLimited
	}
	return nil
}

func (g *Gate) open(ctx context.Context, d *Decision, id scope.ID, now time.Time) (err error) {
	d.Pin, err = g.State.Open(ctx, id, state.Pin{
		KeyID: g.Keys.Current, Algorithm: pseudonym.Algorithm, Opened: now.UTC(), Ends: now.Add(g.Policy.Limits.ScopeLifetime.Std()).UTC(),
	})
	if err != nil {
		return err
	}
	d.Scope, err = g.Keys.Scope(id, d.Pin.KeyID, d.Pin.Algorithm)
	if !now.Before(d.Pin.Ends) {
		return refusal.ScopeClosed
	}
	return err
}

func (g *Gate) needsApproval(d *Decision) bool {
	tier := d.Tool.Tier()
	for _, name := range d.Sources {
		tier = max(tier, g.Catalog.Source(name).Tier)
	}
	return d.Role.ApprovalFrom != "" && tier >= d.Role.ApprovalFrom
}
