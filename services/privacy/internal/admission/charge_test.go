package admission

import (
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

func TestReadsAreCountedForEachSubjectHoweverItIsNamed(t *testing.T) {
	w := newWorld(t, "reads_per_subject: 2")
	link := w.link(w.want(admitted, get("analyst", "1")), "1")
	w.want(admitted, get("analyst", link))
	w.want(refusal.ScopeReadBudget, get("analyst", "1"))
	w.want(refusal.ScopeReadBudget, search("analyst", "manager", "eq", link))
	w.want(admitted, get("analyst", "2"))
}

func TestAScopeCountsDistinctSubjects(t *testing.T) {
	w := newWorld(t, "subjects_per_scope: 1")
	w.want(admitted, get("analyst", "1"))
	w.want(admitted, get("analyst", "1"))
	w.want(refusal.ScopeReadBudget, get("analyst", "2"))
}

func TestANewCaseDoesNotRenewTheDailyBudget(t *testing.T) {
	w := newWorld(t, "subjects_per_principal_per_day: 1")
	w.want(admitted, get("analyst", "1"))
	req := get("analyst", "2")
	req.Caller.CaseId = "C-2"
	w.want(refusal.ScopeReadBudget, req)
	w.now = w.now.Add(24 * time.Hour)
	w.want(admitted, req)
}

func TestARoleWithNoRealIDsTypesNoRealValue(t *testing.T) {
	w := newWorld(t, "")
	w.want(refusal.ScopeReadBudget, get("follower", "1"))
	w.want(refusal.ScopeReadBudget, search("follower", "email", "eq", "a@example.com"))
	w.want(admitted, search("follower", "plan", "eq", "gold"))
}

func TestARealIDIsFreeOnlyToWhoeverPaidForIt(t *testing.T) {
	w := newWorld(t, "")
	w.want(admitted, get("guesser", "1"))
	w.want(admitted, search("guesser", "email", "eq", "a@example.com"))
	w.want(refusal.ScopeReadBudget, get("guesser", "2"))
	w.want(admitted, get("guesser", "1"))

	colleague := get("guesser", "1")
	colleague.Caller.Principal = "p2"
	w.want(refusal.ScopeReadBudget, colleague)
}
