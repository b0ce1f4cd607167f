package recovery

import (
	"math"
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// This file errs upwards for a record that does not hold its charges, such as one of the first release.

// countedName is a subject or an id in one budget, as the records of one scope name it.
type countedName struct {
	budget ledger.Budget
	in     scope.ID
	name   string
}

// afterCharging holds the refusals of an admission that can come once a budget has been charged.
var afterCharging = []refusal.Code{refusal.ScopeReadBudget, refusal.BudgetUnavailable, refusal.AuditUnavailable, refusal.Unavailable}

// mayHaveCharged reports whether an admission got as far as its budgets.
func mayHaveCharged(e *auditlog.Event) bool {
	return e.Decision != auditlog.Deny || slices.Contains(afterCharging, refusal.Code(e.Code))
}

func (b *budgets) estimate(id scope.ID, e *auditlog.Event) {
	b.estimated++
	switch e.Kind {
	case auditlog.Admission:
		b.estimateAdmission(id, e)
	case auditlog.Release:
		b.estimateRelease(id, e)
	case auditlog.ApprovalRequest:
		for _, day := range b.dailyBudgets(e, state.Approvals) {
			b.spending.Estimate(day, 1)
		}
	default:
		b.estimateDesk(id, e)
	}
}

func (b *budgets) estimateAdmission(id scope.ID, e *auditlog.Event) {
	// Real ids are charged before an approval is asked for.
	paidRealIDs := e.Decision != auditlog.Deny || e.ApprovalID != ""
	for _, budget := range b.realIDBudgets(id, e) {
		if paidRealIDs {
			b.spending.Add(budget.Count(e.RealIDs...))
		} else if mayHaveCharged(e) {
			b.countOnce(budget.InLedger(), id, e.RealIDs...)
		}
	}
	if !mayHaveCharged(e) {
		return
	}
	if e.Query.Scan || e.Query.Text {
		b.spending.Estimate(scopeBudget(id, state.Scanned), 1)
	}
	read := slices.Clone(e.Linked)
	if e.Subject != "" {
		b.countSubjects(id, e, e.Subject)
		// A read is the last charge, so a budget that refused a call refused its read too.
		if refusal.Code(e.Code) != refusal.ScopeReadBudget {
			read = append(read, e.Subject)
		}
	}
	b.estimateReads(id, read)
}

func (b *budgets) estimateRelease(id scope.ID, e *auditlog.Event) {
	b.spending.Estimate(scopeBudget(id, state.Bytes), e.AnswerBytes)
	b.spending.Estimate(scopeBudget(id, state.Scanned), max(e.ScannedRecords-1, 0)) // admission took one
	b.countSubjects(id, e, e.Subjects...)
	if e.Tool != tool.SearchEntityData {
		return
	}
	// The first release charged a read for a link in a filter, and did not record whose. It is one that the hits show.
	if e.Charges == nil {
		b.estimateReads(id, e.Tags)
	}
	// A refusal does not name the owners of its hits. The day is charged for them before the scope refuses them.
	if e.Decision == auditlog.Deny && e.AnswerBytes > 0 {
		hits := int64(0)
		for _, source := range e.Sources {
			hits += int64(source.Records)
		}
		for _, day := range b.dailyBudgets(e, state.DailySubjects) {
			b.spending.Estimate(day, hits)
		}
	}
}

func (b *budgets) estimateDesk(id scope.ID, e *auditlog.Event) {
	if b.now.Sub(e.Time) > dayLife {
		return
	}
	day := scopeBudget(scope.OfDesk(b.deployment, e.Time), state.DeskSubjects)
	b.countOnce(day, id, e.RealIDs...)
	for _, subject := range e.Tags {
		b.countOnce(day, id, string(subject))
	}
}

// estimateRepeats is for a record that stands for many refusals, and names only their caller
// and case. Each may have paid for one more id, and one more subject of the day, before it was refused.
func (b *budgets) estimateRepeats(e *auditlog.Event) {
	if e.Kind != auditlog.Admission || e.Principal == "" || !mayHaveCharged(e) {
		return
	}
	repeats := int64(e.Repeats)
	for _, day := range b.dailyBudgets(e, state.DailySubjects) {
		b.spending.Estimate(day, repeats)
	}
	realm := realmOf(b.deployment, e)
	for _, id := range []scope.ID{realm.OfCase(e.Case), realm.OfPrincipal(e.Principal, e.Time)} {
		for _, budget := range b.realIDBudgets(id, e) {
			b.spending.Estimate(budget.InLedger(), repeats)
		}
	}
}

// estimateReads counts under the subjects' tags, as admission does for every read.
func (b *budgets) estimateReads(id scope.ID, subjects []tag.Tag) {
	keyed := b.keyed(id)
	if keyed == nil {
		return
	}
	for _, subject := range subjects {
		reads := state.Budget{Scope: id, Kind: state.Reads, Marker: keyed.TagMarker(subject)}
		b.spending.Estimate(reads.InLedger(), 1)
	}
}

// realIDBudgets returns both budgets that a record's real ids may have been charged to. The policy chose one.
func (b *budgets) realIDBudgets(id scope.ID, e *auditlog.Event) []state.Budget {
	keyed := b.keyed(id)
	if keyed == nil {
		return nil
	}
	return []state.Budget{
		{Scope: id, Kind: state.RealIDs, Marker: keyed.PrincipalMarker(e.Principal), Limit: math.MaxInt64},
		{Scope: id, Kind: state.RealIDs, Marker: keyed.RoleMarker(e.Role), Limit: math.MaxInt64},
	}
}

// keyed returns nil for a scope whose calls are refused anyway, because it has ended or its key is gone.
func (b *budgets) keyed(id scope.ID) *pseudonym.Scope {
	if !b.isLive(id) {
		return nil
	}
	keyed, err := b.keys.Scope(id, b.scopes[id].keyID, pseudonym.Algorithm)
	if err != nil {
		return nil
	}
	return keyed
}

// countSubjects counts subjects by their tags. The ledger knows a subject by a marker, which
// cannot be had from a tag, so the next call about one of them pays for them again.
func (b *budgets) countSubjects(id scope.ID, e *auditlog.Event, subjects ...tag.Tag) {
	for _, budget := range b.subjectBudgets(id, e) {
		for _, subject := range subjects {
			b.countOnce(budget, id, string(subject))
		}
	}
}

func (b *budgets) countOnce(budget ledger.Budget, in scope.ID, names ...string) {
	for _, name := range names {
		key := countedName{budget: budget, in: in, name: name}
		if _, isCounted := b.counted[key]; !isCounted {
			b.counted[key] = true
			b.spending.Estimate(budget, 1)
		}
	}
}

// correctEstimates takes back the estimate for each subject whose exact charge a record holds.
func (b *budgets) correctEstimates(id scope.ID, e *auditlog.Event) {
	var paid []tag.Tag
	if e.Kind == auditlog.Admission && e.Decision == auditlog.Accept {
		paid = []tag.Tag{e.Subject}
	}
	if e.Kind == auditlog.Release && e.Decision == auditlog.Allow {
		paid = e.Subjects
	}
	if len(b.counted) == 0 {
		return
	}
	for _, budget := range b.subjectBudgets(id, e) {
		for _, subject := range paid {
			key := countedName{budget: budget, in: id, name: string(subject)}
			if b.counted[key] {
				b.counted[key] = false
				b.spending.Estimate(budget, -1)
			}
		}
	}
}

func (b *budgets) subjectBudgets(id scope.ID, e *auditlog.Event) []ledger.Budget {
	return append(b.dailyBudgets(e, state.DailySubjects), scopeBudget(id, state.Subjects))
}

// dailyBudgets returns the caller's budget for the day of a record, or none if that day is over.
func (b *budgets) dailyBudgets(e *auditlog.Event, kind state.Kind) []ledger.Budget {
	if b.now.Sub(e.Time) > dayLife {
		return nil
	}
	day := realmOf(b.deployment, e).OfPrincipal(e.Principal, e.Time)
	return []ledger.Budget{scopeBudget(day, kind)}
}

func scopeBudget(id scope.ID, kind state.Kind) ledger.Budget {
	return state.Budget{Scope: id, Kind: kind}.InLedger()
}
