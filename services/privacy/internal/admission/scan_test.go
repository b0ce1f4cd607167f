package admission

import (
	"context"
	"fmt"
	"testing"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

func (w *world) admitCount() *Decision {
	w.t.Helper()
	return w.want(admitted, w.payments("analyst", tool.AggregateEntityData, `measures: "count"`))
}

func (w *world) scanned(d *Decision) int64 {
	return w.state.totals[scanBudget(&d.Call).Take(0).Budget]
}

func TestAScopeThatHasSpentItsScansIsRefusedAtAdmission(t *testing.T) {
	w := newScanWorld(t, "scanned_records_per_scope: 200")
	for range 2 {
		if err := w.gate.PayForScans(t.Context(), &w.admitCount().Call, 100); err != nil {
			t.Fatal(err)
		}
	}
	req := w.payments("analyst", tool.SearchEntityData, "")
	_, err := w.gate.Admit(t.Context(), req, w.now, func(*Decision) {})
	if refusal.AdviceIn(err).Mistake != refusal.ScanBudget {
		t.Errorf("got %v", err)
	}

	w.want(admitted, w.payments("analyst", tool.GetEntityContext, `subject_id: "1" fields: "fee"`))
	req.Caller.CaseId = "C-2"
	w.want(admitted, req)
}

func TestOfScansThatRunAtOnceOnlyThoseThatFitAreReleased(t *testing.T) {
	w := newScanWorld(t, "scanned_records_per_scope: 250")
	var running []*Decision
	for range 5 {
		running = append(running, w.admitCount())
	}
	released := 0
	for _, d := range running {
		err := w.gate.PayForScans(t.Context(), &d.Call, 100)
		if err == nil {
			released++
		} else if refusal.AdviceIn(err).Mistake != refusal.ScanBudget {
			t.Errorf("got %v", err)
		}
	}
	if spent := w.scanned(running[0]); released != 2 || spent != 250 {
		t.Errorf("%d scans were released, for %d", released, spent)
	}
}

func TestAnAbandonedScanIsCharged(t *testing.T) {
	w := newScanWorld(t, "")
	d := w.admitCount()
	hungUp, hangUp := context.WithCancel(t.Context())
	hangUp()
	if err := w.gate.PayForScans(hungUp, &d.Call, 70); err != nil || w.scanned(d) != 70 {
		t.Errorf("got %v, and a charge of %d", err, w.scanned(d))
	}
}

func TestAScanCostsItsRecordsAndAtLeastItsDeposit(t *testing.T) {
	scan := &newScanWorld(t, "").admitCount().Call
	if ScanCost(scan, 70) != 70 || ScanCost(scan, 0) != 1 {
		t.Errorf("70 records cost %d, and none %d", ScanCost(scan, 70), ScanCost(scan, 0))
	}
	plain := &newWorld(t, "").want(admitted, search("analyst", "plan", "eq", "gold")).Call
	if got := ScanCost(plain, 0); got != 0 {
		t.Errorf("a search that is no scan costs %d", got)
	}
}

func TestASubjectHasOneBudgetOfReadsHoweverAFilterNamesIt(t *testing.T) {
	w := newScanWorld(t, "reads_per_subject: 3")
	first := w.want(admitted, get("analyst", "1"))
	pseudonym := first.Call.Scope.Persona(first.Call.Requested).Tag.Subject()
	byTag := w.payments("analyst", tool.SearchEntityData, fmt.Sprintf(`filters {field: "payer" op: "eq" values: %q}`, pseudonym))
	following := w.payments("analyst", tool.SearchEntityData, fmt.Sprintf(`filters {field: "phone" op: "same_as" values: %q}`, w.link(first, "1")))

	w.want(admitted, byTag)
	w.want(admitted, following)
	w.want(refusal.ScopeReadBudget, byTag)
	w.want(refusal.ScopeReadBudget, following)
	w.want(refusal.ScopeReadBudget, get("analyst", "1"))
	w.want(admitted, get("analyst", "2"))
}

func TestReadsThatAnEarlierReleaseCountedStillCount(t *testing.T) {
	w := newWorld(t, "reads_per_subject: 3")
	call := w.want(admitted, get("analyst", "1")).Call
	released := state.Budget{Scope: call.Scope.ID, Kind: "reads", Marker: call.Scope.Marker(call.Requested), Limit: 3}
	if err := w.state.Pay(t.Context(), released.Take(2)); err != nil {
		t.Fatal(err)
	}
	w.want(refusal.ScopeReadBudget, get("analyst", "1"))
}

// madeUpTags returns a filter with 50 tags that are different for each number.
func madeUpTags(number int) string {
	filter := `filters {field: "payer" op: "in"`
	for i := range 50 {
		filter += fmt.Sprintf(" values: %q", tag.Tag(fmt.Sprintf("A%06dA%02d", number, i)).Subject())
	}
	return filter + "} "
}

func TestTagsCostNoSubjectAndNoRealIDButCannotBeMadeUpForEver(t *testing.T) {
	w := newScanWorld(t, "subjects_per_scope: 1, calls_per_minute: 10000")
	for i := range maxTypedTags / 50 {
		w.want(admitted, w.payments("follower", tool.SearchEntityData, madeUpTags(i)))
	}
	w.want(refusal.ScopeReadBudget, w.payments("follower", tool.SearchEntityData, madeUpTags(maxTypedTags)))
	w.want(admitted, w.payments("follower", tool.SearchEntityData, madeUpTags(0)))
	w.want(admitted, get("analyst", "1"))
}

func TestTheTiersOfAggregatesAndOfReadsWithFilters(t *testing.T) {
	w := newScanWorld(t, "")
	w.want(admitted, w.payments("junior", tool.GetEntityContext, `subject_id: "1" sources: "cards" filters {field: "fee" op: "gt" values: "1"}`))
	w.want(refusal.ApprovalRequired, w.payments("junior", tool.AggregateEntityData, `measures: "count" sources: "cards"`))
	w.want(admitted, w.payments("senior", tool.AggregateEntityData, `measures: "count" sources: "cards"`))
	w.want(refusal.ApprovalRequired, w.payments("senior", tool.AggregateEntityData, `measures: "count"`))
}
