// Package admission decides whether a call may happen, and charges for it.
package admission

import (
	"cmp"
	"context"
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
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
	Audit      *auditlog.Writer
}

// Decision is what the gate has established about a call. After a refusal it
// holds as much as was known by then, for the record.
type Decision struct {
	engine.Call
	Purpose     string
	Pin         state.Pin
	Fingerprint string
	Tier        tool.Tier
	// ApprovalID names the approval that the call used, or that refused it.
	ApprovalID string
	Bypass     bool
	// RealIDs holds the markers under which real ids were charged.
	RealIDs []string
	// tried holds a marker for each real id or value, and read for each subject asked about.
	tried, read []string
}

// Admit returns a nil error only for a call that is permitted and paid for. It may
// call paying, with the whole decision, while charges that seem to fit are written.
func (g *Gate) Admit(ctx context.Context, req *privacyv1.AdmitRequest, now time.Time, paying func(*Decision)) (*Decision, error) {
	d := &Decision{Call: engine.Call{ID: req.GetCallId(), Limits: g.Policy.Limits}}
	caller := req.GetCaller()
	if err := g.authorise(d, req, now); err != nil {
		return d, err
	}
	if err := g.open(ctx, d, caller, now); err != nil {
		return d, err
	}
	if err := g.interpret(d, req.GetArguments()); err != nil {
		return d, err
	}
	if d.allPaused() {
		return d, refusal.Paused
	}
	return d, g.pay(ctx, d, req, now, func() { paying(d) })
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

// open finds the call's scope, and checks that nothing has stopped it.
func (g *Gate) open(ctx context.Context, d *Decision, caller *privacyv1.Caller, now time.Time) error {
	pin := state.Pin{KeyID: g.Keys.Current, Algorithm: pseudonym.Algorithm, Opened: now.UTC(), Ends: now.Add(d.Limits.ScopeLifetime.Std()).UTC()}
	var id scope.ID
	if d.Role.Scope == policy.CaseScope {
		id, pin.Case = g.realm(caller).OfCase(caller.GetCaseId()), caller.GetCaseId()
	} else {
		id, pin.Principal = g.realm(caller).OfPrincipal(caller.GetPrincipal(), now), caller.GetPrincipal()
	}
	switches, err := g.State.Switches(ctx)
	if err == nil {
		err = checkPauses(switches, &d.Call, id, caller)
	}
	if err == nil {
		d.Pin, err = g.State.Open(ctx, id, switches, pin)
	}
	if err != nil {
		return err
	}
	d.PausedSources = switches.Sources()
	if d.Scope, err = g.Keys.Scope(id, d.Pin.KeyID, d.Pin.Algorithm); !d.Pin.Live(now) {
		return refusal.ScopeClosed
	}
	return err
}
