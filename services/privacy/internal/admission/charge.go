package admission

import (
	"context"
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

// pay charges for a call, and uses its approval if it needs one. The real ids
// come first, so that a caller who has none left can neither ask for an approval
// nor spend the budgets that a case shares.
func (g *Gate) pay(ctx context.Context, d *Decision, req *privacyv1.AdmitRequest, now time.Time, meanwhile func()) error {
	if len(d.tried) > 0 && d.Role.RealIDs == 0 {
		return refusal.ScopeReadBudget
	}
	charges := []state.Charge{d.realIDCharge(req.GetCaller())}
	if g.needsApproval(d) {
		if err := g.State.Pay(ctx, charges...); err != nil {
			return err
		}
		if err := g.approve(ctx, d, req, now); err != nil {
			return err
		}
	}
	if d.Requested.ID != "" {
		subject, err := g.SubjectCharges(&d.Call, req.GetCaller(), now, d.Requested)
		if err != nil {
			return err
		}
		charges = append(charges, subject...)
	}
	for _, marker := range distinct(d.read) {
		charges = append(charges, state.Budget{Scope: d.Scope.ID, Kind: state.Reads, Marker: marker, Limit: d.Limits.ReadsPerSubject}.Take(1))
	}
	return g.State.PayWhile(ctx, meanwhile, charges...)
}

func (d *Decision) realIDCharge(caller *privacyv1.Caller) state.Charge {
	// The role shares the budget, but an id is free only to one who has paid for it.
	// Otherwise a caller with none left could still find a colleague's ids by trying.
	for _, marker := range distinct(d.tried) {
		d.RealIDs = append(d.RealIDs, d.Scope.Fingerprint("tried", caller.GetPrincipal(), marker))
	}
	holder := []string{"role", d.Role.Name}
	if !d.Role.Has("real_ids") { // the default bounds guessing, and never binds before subjects_per_scope
		holder = []string{"principal", caller.GetPrincipal()}
	}
	return state.Budget{Scope: d.Scope.ID, Kind: state.RealIDs, Marker: d.Scope.Fingerprint(holder...), Limit: d.Role.RealIDs}.Count(d.RealIDs...)
}

func distinct(markers []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(markers)))
}

// SubjectCharges counts distinct subjects against the caller's day and then the scope.
func (g *Gate) SubjectCharges(call *engine.Call, caller *privacyv1.Caller, now time.Time, subjects ...pseudonym.Subject) ([]state.Charge, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	day, err := g.Keys.Scope(g.realm(caller).OfPrincipal(caller.GetPrincipal(), now), g.Keys.Current, pseudonym.Algorithm)
	if err != nil {
		return nil, err
	}
	charge := func(in *pseudonym.Scope, kind state.Kind, limit int64) state.Charge {
		markers := make([]string, len(subjects))
		for i, subject := range subjects {
			markers[i] = in.Marker(subject)
		}
		return state.Budget{Scope: in.ID, Kind: kind, Limit: limit}.Count(markers...)
	}
	return []state.Charge{
		charge(day, state.DailySubjects, call.Limits.SubjectsPerPrincipalPerDay), charge(call.Scope, state.Subjects, call.Limits.SubjectsPerScope),
	}, nil
}
