package admission

import (
	"testing"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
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

// laterPage returns a request that carries a cursor of its own question.
func (w *world) laterPage(first *Decision, req *privacyv1.AdmitRequest, offset int, seen uint64) *privacyv1.AdmitRequest {
	w.t.Helper()
	handles, err := first.Call.Scope.Handles()
	if err != nil {
		w.t.Fatal(err)
	}
	cursor := pseudonym.Cursor{Source: "crm", Offset: offset, Mark: pseudonym.Mark{Seen: seen}}
	req.Arguments.Cursor, err = handles.SealCursor(first.Call.Question, cursor)
	if err != nil {
		w.t.Fatal(err)
	}
	return req
}

func TestEachLaterPageHasReadsOfItsOwn(t *testing.T) {
	w := newWorld(t, "reads_per_subject: 2")
	first := w.want(admitted, get("analyst", "1"))
	for offset := range 10 {
		w.want(admitted, w.laterPage(first, get("analyst", "1"), offset, 1))
	}
	w.want(admitted, get("analyst", "1"))
	w.want(refusal.ScopeReadBudget, get("analyst", "1"))

	// A source that changes gives other cursors for the same place.
	w.want(admitted, w.laterPage(first, get("analyst", "1"), 5, 2))
	w.want(refusal.ScopeReadBudget, w.laterPage(first, get("analyst", "1"), 5, 3))
}

func TestALaterPageIsApprovedAndPausedLikeAnyCall(t *testing.T) {
	w := newWorld(t, "")
	first := w.want(admitted, search("analyst", "plan", "eq", "gold"))
	w.want(refusal.ApprovalRequired, w.laterPage(first, search("junior", "plan", "eq", "gold"), 25, 1))
	w.pause(auditlog.TargetSource, "crm")
	w.want(refusal.Paused, w.laterPage(first, search("analyst", "plan", "eq", "gold"), 25, 1))
}
