package recovery

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

var (
	now     = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	keyring = pseudonym.NewKeyring(keys.NewSymmetric())
	ana     = auditlog.Actor{Issuer: "https://issuer.example", Tenant: "north", Principal: "ana"}
	realm   = scope.Realm{Deployment: "test", Issuer: ana.Issuer, Tenant: ana.Tenant}
)

// admission returns a record as the first release wrote it.
func admission(caseID string, age time.Duration, subject tag.Tag) auditlog.Event {
	at := now.Add(-age)
	return auditlog.Event{
		Time: at, Kind: auditlog.Admission, Decision: auditlog.Accept, CallID: "call", Actor: ana, Role: "analyst",
		Case: caseID, Scope: realm.OfCase(caseID).String(), Subject: subject,
		ScopeKeyID: keyring.Current, ScopeEnds: at.Add(90 * 24 * time.Hour),
	}
}

func historyOf(events ...auditlog.Event) *history {
	h := newHistory("test", keyring, now)
	for _, e := range events {
		h.apply("privacy.1", &e)
	}
	return h
}

func TestRecordsWithoutChargesAreEstimated(t *testing.T) {
	id := realm.OfCase("A")
	refused := admission("A", time.Hour, "THREE")
	refused.Decision = auditlog.Deny
	refused.Code = auditlog.Code(refusal.ScopeReadBudget)
	mistaken := admission("A", time.Hour, "FOUR")
	mistaken.Decision = auditlog.Deny
	mistaken.Code = auditlog.Code(refusal.InvalidArgument)
	release := auditlog.Event{Time: now.Add(-time.Hour), Kind: auditlog.Release, Decision: auditlog.Allow, Scope: id.String(), AnswerBytes: 700}
	h := historyOf(admission("A", 72*time.Hour, "ONE"), admission("A", time.Hour, "TWO"), admission("A", time.Hour, "TWO"), refused, mistaken, release)

	keyed, err := keyring.Scope(id, keyring.Current, pseudonym.Algorithm)
	if err != nil {
		t.Fatal(err)
	}
	var want ledger.Spending
	want.Estimate(scopeBudget(id, state.Subjects), 3)
	want.Estimate(scopeBudget(id, state.Bytes), 700)
	want.Estimate(scopeBudget(realm.OfPrincipal("ana", now), state.DailySubjects), 2)
	want.Estimate(state.Budget{Scope: id, Kind: state.Reads, Marker: keyed.TagMarker("ONE")}.InLedger(), 1)
	want.Estimate(state.Budget{Scope: id, Kind: state.Reads, Marker: keyed.TagMarker("TWO")}.InLedger(), 2)
	for _, holder := range []string{keyed.PrincipalMarker("ana"), keyed.RoleMarker("analyst")} {
		want.Add(state.Budget{Scope: id, Kind: state.RealIDs, Marker: holder}.Count())
	}
	if !reflect.DeepEqual(h.budgets.spending, want) {
		t.Error("the estimates differ")
	}
}

func TestAWriterThatRecordsChargesIsNotEstimated(t *testing.T) {
	start := auditlog.Event{Kind: auditlog.Start, RecordsCharges: true}
	repeats := auditlog.Event{Time: now, Kind: auditlog.Admission, Decision: auditlog.Deny, Code: auditlog.Code(refusal.ScopeReadBudget), Actor: ana, Repeats: 9}
	if h := historyOf(start, admission("A", time.Hour, "ONE"), repeats); len(slices.Collect(h.budgets.spending.Accounts())) != 0 {
		t.Error("something was charged")
	}
	if h := historyOf(repeats); len(slices.Collect(h.budgets.spending.Accounts())) != 1 {
		t.Error("the repeats of an earlier release were not charged to the day")
	}
	underRetiredKey := admission("A", time.Hour, "ONE")
	underRetiredKey.Charges = &auditlog.Charges{KeyID: "retired", Sealed: []byte("unreadable")}
	if h := historyOf(start, underRetiredKey); h.budgets.estimated != 1 {
		t.Error("charges that cannot be read were not estimated")
	}
}

func TestARecentGrantIsVoid(t *testing.T) {
	recent := admission("A", time.Minute, "")
	h := historyOf(auditlog.Event{Kind: auditlog.Start, RecordsCharges: true}, recent)
	var want ledger.Spending
	want.Add(state.Once(realm.OfCase("A"), recent.CallID, recent.Time.Add(grantLife)))
	if !reflect.DeepEqual(h.budgets.spending, want) {
		t.Error("the grant could release again")
	}
}

func TestNothingIsKeptOfScopesThatHaveEnded(t *testing.T) {
	var events []auditlog.Event
	for i := range 100 {
		e := admission(fmt.Sprint(i), 100*24*time.Hour, "ONE")
		e.ApprovalID = fmt.Sprint("apr_", i)
		events = append(events, e)
	}
	h := historyOf(events...)
	kept := len(h.budgets.scopes) + len(h.budgets.counted) + len(h.settled) + len(slices.Collect(h.budgets.spending.Accounts()))
	if kept != 0 {
		t.Errorf("%d entries were kept", kept)
	}
	if _, pin, isShown := pinOf("test", &events[0]); !isShown || pin.Live(now) || pin.Case != "0" || pin.Tenant != "north" {
		t.Errorf("an ended scope has the pin %+v", pin)
	}
}

func TestAReportedPauseHoldsUntilItIsResumed(t *testing.T) {
	all := auditlog.Target{Kind: auditlog.TargetAll}
	reported := auditlog.Event{Kind: auditlog.Incident, Code: auditlog.StateLost, Actor: ana, Target: all}
	resumed := auditlog.Event{Kind: auditlog.Resume, Decision: auditlog.Accept, Actor: ana, Target: all}
	failed := auditlog.Event{Kind: auditlog.Resume, Decision: auditlog.Deny, Code: auditlog.Code(refusal.Unavailable), Actor: ana, Target: all}
	for name, c := range map[string]struct {
		events []auditlog.Event
		want   int
	}{
		"reported twice":      {[]auditlog.Event{reported, reported}, 1},
		"resumed":             {[]auditlog.Event{reported, resumed}, 0},
		"perhaps not resumed": {[]auditlog.Event{reported, resumed, failed}, 1},
	} {
		if got := historyOf(c.events...).pauses(); len(got) != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnApprovalThatMayHaveBeenUsedDoesNotComeBack(t *testing.T) {
	used := admission("A", time.Hour, "ONE")
	used.ApprovalID = "used"
	waiting := admission("A", time.Hour, "ONE")
	waiting.ApprovalID = "unused"
	waiting.Decision = auditlog.Deny
	waiting.Code = auditlog.Code(refusal.ApprovalPending)
	h := historyOf(used, waiting, auditlog.Event{Time: now, Kind: auditlog.ApprovalReject, Decision: auditlog.Accept, ApprovalID: "rejected"})
	statusOf := func(id string) state.ApprovalStatus {
		return h.settle(state.Approval{ID: id, Status: state.Approved, Call: waiting}, false)
	}
	for id, want := range map[string]state.ApprovalStatus{"used": state.Used, "unused": state.Approved, "rejected": state.Rejected} {
		if got := statusOf(id); got != want {
			t.Errorf("%s is %s", id, got)
		}
	}
	h.noteIncident(&auditlog.Event{Time: now, Kind: auditlog.Incident, Code: auditlog.RecordsLost})
	if got := statusOf("unused"); got != state.Used {
		t.Errorf("after records were lost, an approval is %s", got)
	}
}

// An old copy of the bus's store has the approval as it was, and neither the record of its use nor the ledger's note of that record.
func TestAnApprovalFromBeforeAReplacedQueueCountsAsUsed(t *testing.T) {
	h := historyOf()
	h.noteIncident(&auditlog.Event{Time: now.Add(-time.Hour), Kind: auditlog.Incident, Code: auditlog.QueueReplaced})
	for age, want := range map[time.Duration]state.ApprovalStatus{2 * time.Hour: state.Used, time.Minute: state.Approved} {
		approval := state.Approval{ID: "open", Status: state.Approved, Call: admission("A", age, "ONE")}
		if got := h.settle(approval, false); got != want {
			t.Errorf("one that was asked for %s ago is %s", age, got)
		}
	}
}

func TestTheFirstKeyAndTheEarlierEndStand(t *testing.T) {
	first := state.Pin{KeyID: "first", Opened: now, Ends: now.Add(2 * time.Hour)}
	second := state.Pin{KeyID: "second", Opened: now.Add(time.Minute), Ends: now.Add(time.Hour)}
	closed := state.Pin{Closed: true}
	want := state.Pin{KeyID: "first", Opened: now, Ends: second.Ends, Closed: true}
	for _, order := range [][]state.Pin{{first, second, closed}, {closed, second, first}, {second, closed, first}} {
		var got state.Pin
		for _, pin := range order {
			got = got.Stricter(pin)
		}
		if got != want {
			t.Errorf("got %+v", got)
		}
	}
}
