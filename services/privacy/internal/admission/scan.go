package admission

import (
	"context"
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
)

// A scan's size is known only once it has ended, so it is paid for in two steps. Admission
// takes a deposit, which refuses a scope that has spent its budget before any source is
// asked. The rest is paid before anything of the outcome leaves. Scans that run at once can
// so read more than the budget has left, but only those that fit tell their caller anything.
const scanDeposit = 1

// scans reports whether the limits and the budget of scans hold for a call.
func scans(call *engine.Call) bool {
	isScan := func(q *grantv1.Query) bool { return q.GetScan() || q.GetNeedsText() }
	return slices.ContainsFunc(call.Queries, isScan)
}

func scanBudget(call *engine.Call) state.Budget {
	return state.Budget{Scope: call.Scope.ID, Kind: state.Scanned, Limit: call.Limits.ScannedRecordsPerScope}
}

// ScanCost returns what a call that scanned a number of records is charged, or 0 if it is no scan.
func ScanCost(call *engine.Call, scanned int64) int64 {
	if !scans(call) {
		return 0
	}
	return max(scanned, scanDeposit)
}

// PayForScans charges what is left of a cost after the deposit. A cost that does not fit
// uses up the budget. The charge is made even if the caller has hung up.
func (g *Gate) PayForScans(ctx context.Context, call *engine.Call, cost int64) error {
	return g.State.Pay(context.WithoutCancel(ctx), scanBudget(call).Drain(cost-scanDeposit))
}
