package admission

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/services/privacy/internal/engine"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

// chargeRealIDs comes first, so that a caller who has none left can neither ask
// for an approval nor spend the budgets that a case shares.
func (g *Gate) chargeRealIDs(ctx context.Context, d *Decision, caller *privacyv1.Caller) error {
	if len(d.tried) > 0 && d.Role.RealIDs == 0 {
		return refusal.ScopeReadBudget
	}
	// The role shares the budget, but an id is free only to one who has paid for it.
	// Otherwise a caller with none left could still find a colleague's ids by trying.
	for _, marker := range distinct(d.tried) {
		d.RealIDs = append(d.RealIDs, d.Scope.Fingerprint("tried", caller.GetPrincipal(), marker))
	}
	realIDs := state.Budget{Scope: d.Scope.ID, Kind: state.RealIDs, Marker: d.Scope.Fingerprint("role", d.Role.Name), Limit: d.Role.RealIDs}
	if !d.Role.Has("real_ids") { // the default bounds guessing, and never binds before subjects_per_scope
		realIDs.Marker = d.Scope.Fingerprint("principal", caller.GetPrincipal())
	}
	return g.State.ChargeDistinct(ctx, realIDs, d.RealIDs...)
}

func (g *Gate) charge(ctx context.Context, d *Decision, caller *privacyv1.Caller, now time.Time) error {
	var charges errgroup.Group
	if d.Requested.ID != "" {
		charges.Go(func() error { return g.ChargeSubjects(ctx, &d.Call, caller, now, d.Requested) })
	}
	for _, marker := range distinct(d.read) {
		charges.Go(func() error {
			return g.State.Charge(ctx, state.Budget{Scope: d.Scope.ID, Kind: state.Reads, Marker: marker, Limit: d.Limits.ReadsPerSubject}, 1, "")
		})
	}
	return charges.Wait()
}

func distinct(markers []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(markers)))
}

// ChargeSubjects counts subjects against the caller's day and then the scope.
func (g *Gate) ChargeSubjects(ctx context.Context, call *engine.Call, caller *privacyv1.Caller, now time.Time, subjects ...pseudonym.Subject) error {
	day, err := g.Keys.Scope(g.realm(caller).OfPrincipal(caller.GetPrincipal(), now), g.Keys.Current, pseudonym.Algorithm)
	if err != nil {
		return err
	}
	charge := func(in *pseudonym.Scope, kind state.Kind, limit int64) error {
		markers := make([]string, len(subjects))
		for i, subject := range subjects {
			markers[i] = in.Marker(subject)
		}
		return g.State.ChargeDistinct(ctx, state.Budget{Scope: in.ID, Kind: kind, Limit: limit}, markers...)
	}
	if err := charge(day, state.DailySubjects, call.Limits.SubjectsPerPrincipalPerDay); err != nil {
		return err
	}
	return charge(call.Scope, state.Subjects, call.Limits.SubjectsPerScope)
}
