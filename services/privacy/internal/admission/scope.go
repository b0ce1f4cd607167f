package admission

import (
	"context"
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// openedScope is a call's scope, and what is paused within it.
type openedScope struct {
	pin           state.Pin
	scope         *pseudonym.Scope
	pausedSources []string
}

// openScope finds or starts the call's scope, and checks that nothing has stopped
// it. With a refusal it returns as much as it had established, for the record.
func (g *Gate) openScope(ctx context.Context, caller *privacyv1.Caller, r rights, now time.Time) (openedScope, error) {
	id, proposed := g.proposeScope(caller, r.role.Scope, now)

	switches, err := g.State.Switches(ctx)
	if err != nil {
		return openedScope{}, err
	}
	if isPaused(switches, r.tool, id, caller) {
		return openedScope{}, refusal.Paused
	}

	pin, err := g.State.Open(ctx, id, switches, proposed)
	if err != nil {
		return openedScope{}, err
	}
	keyed, keyErr := g.Keys.Scope(id, pin.KeyID, pin.Algorithm)
	opened := openedScope{pin: pin, scope: keyed, pausedSources: switches.Sources(caller.GetTenant())}

	// An ended scope is reported as that, even if its key has been retired since.
	if !pin.Live(now) {
		return opened, refusal.ScopeClosed
	}
	return opened, keyErr
}

// proposeScope returns the id of a caller's scope, and what to pin if the scope is new.
func (g *Gate) proposeScope(caller *privacyv1.Caller, kind policy.ScopeKind, now time.Time) (scope.ID, state.Pin) {
	pin := state.Pin{
		KeyID:     g.Keys.Current,
		Algorithm: pseudonym.Algorithm,
		Opened:    now.UTC(),
		Ends:      now.Add(g.Policy.Limits.ScopeLifetime.Std()).UTC(),
		Tenant:    caller.GetTenant(),
	}
	if kind == policy.CaseScope {
		pin.Case = caller.GetCaseId()
		return g.realm(caller).OfCase(caller.GetCaseId()), pin
	}
	pin.Principal = caller.GetPrincipal()
	return g.dayOf(caller, now), pin
}

func (g *Gate) realm(caller *privacyv1.Caller) scope.Realm {
	return scope.Realm{Deployment: g.Deployment, Issuer: caller.GetIssuer(), Tenant: caller.GetTenant()}
}

// dayOf returns the scope that holds a principal's daily budgets.
func (g *Gate) dayOf(caller *privacyv1.Caller, now time.Time) scope.ID {
	return g.realm(caller).OfPrincipal(caller.GetPrincipal(), now)
}

// isPaused reports whether a pause covers the whole call. A paused source stops only its own part.
func isPaused(switches *state.Switches, name tool.Name, id scope.ID, caller *privacyv1.Caller) bool {
	return switches.Covers(caller.GetTenant(),
		auditlog.Target{Kind: auditlog.TargetAll},
		auditlog.Target{Kind: auditlog.TargetTool, Name: string(name)},
		auditlog.Target{Kind: auditlog.TargetPrincipal, Name: caller.GetPrincipal()},
		auditlog.Target{Kind: auditlog.TargetScope, Name: id.String()},
	)
}

// allPaused reports whether a call has sources, and none that it could read.
func allPaused(sources, paused []string) bool {
	for _, name := range sources {
		if !slices.Contains(paused, name) {
			return false
		}
	}
	return len(sources) > 0
}

// Confirm refuses a call in flight that has been paused, or whose scope has
// ended, since it was admitted. It returns the sources that are paused now.
func (g *Gate) Confirm(ctx context.Context, call *engine.Call, caller *privacyv1.Caller, now time.Time) (pausedSources []string, err error) {
	switches, err := g.State.Switches(ctx)
	if err != nil {
		return nil, err
	}
	if isPaused(switches, call.Tool, call.Scope.ID, caller) {
		return nil, refusal.Paused
	}

	// Admission stored the scope's pin. If it has been lost, the empty pin that is
	// proposed here takes its place, and an empty pin has ended.
	pin, err := g.State.Open(ctx, call.Scope.ID, switches, state.Pin{})
	if err != nil {
		return nil, err
	}
	if !pin.Live(now) {
		return nil, refusal.ScopeClosed
	}
	return switches.Sources(caller.GetTenant()), nil
}
