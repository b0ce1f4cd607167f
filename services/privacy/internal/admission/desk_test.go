package admission

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/state"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

var deskRealm = scope.Realm{Issuer: "https://issuer.test"}

// newDeskWorld has a desk over crm alone, for addresses alone.
func newDeskWorld(t *testing.T, subjectsPerDay int64) *world {
	t.Helper()
	w := newWorld(t, "")
	w.gate.Policy.Desk = &policy.Desk{Sources: []string{"crm"}, Namespaces: []catalog.Namespace{catalog.Email}, SubjectsPerDay: subjectsPerDay}
	return w
}

func warrantFor(caseID string) *deskv1.Warrant {
	id := deskRealm.OfCase(caseID)
	return &deskv1.Warrant{
		CallId:    "CALL",
		RequestId: "REQ",
		Purpose:   "support",
		Requester: &privacyv1.Caller{Principal: "ana"},
		Approver:  &privacyv1.Caller{Principal: "bo"},
		Scope:     &deskv1.Scope{Id: id[:], Issuer: deskRealm.Issuer, CaseId: caseID},
	}
}

// revealOf asks for the names of some people, as the first key shows them in a case.
func (w *world) revealOf(caseID string, ids ...string) *deskv1.AdmitRevealRequest {
	keyed := pseudonym.NewScope(testKey(w.t, 1), deskRealm.OfCase(caseID))
	req := &deskv1.AdmitRevealRequest{Warrant: warrantFor(caseID)}
	for _, id := range ids {
		req.Text += "Dear " + keyed.Persona(pseudonym.Subject{Type: "PERSON", ID: id}).StandIn(catalog.PersonName) + ". "
		req.Subjects = append(req.Subjects, &privacyv1.Identity{EntityType: "PERSON", Id: id})
	}
	return req
}

func lookupOf(id string) *deskv1.AdmitLookupRequest {
	return &deskv1.AdmitLookupRequest{Warrant: warrantFor("C-1"), EntityType: "PERSON", SubjectId: id}
}

func lookupBy(field, op string, values ...string) *deskv1.AdmitLookupRequest {
	req := lookupOf("")
	req.Filters = []*privacyv1.Filter{{Field: field, Op: op, Values: values}}
	return req
}

func (w *world) wantCode(code refusal.Code, err error) {
	w.t.Helper()
	got := admitted
	if err != nil {
		got = refusal.Of(err)
	}
	if got != code {
		w.t.Fatalf("got %q (%v), want %q", string(got), err, string(code))
	}
}

func (w *world) wantReveal(code refusal.Code, req *deskv1.AdmitRevealRequest) *DeskDecision {
	w.t.Helper()
	d, err := w.gate.AdmitReveal(w.t.Context(), req, w.now)
	w.wantCode(code, err)
	return d
}

func (w *world) wantLookup(code refusal.Code, req *deskv1.AdmitLookupRequest) *DeskDecision {
	w.t.Helper()
	d, err := w.gate.AdmitLookup(w.t.Context(), req, w.now)
	w.wantCode(code, err)
	return d
}

func TestAWarrantNeedsTwoPeopleAndATrueScope(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*deskv1.Warrant)
		want   refusal.Code
	}{
		"no approver":         {func(w *deskv1.Warrant) { w.Approver = nil }, refusal.ApprovalRequired},
		"the same person":     {func(w *deskv1.Warrant) { w.Approver.Principal = "Ana@bank.test" }, refusal.ApprovalRequired},
		"no requester":        {func(w *deskv1.Warrant) { w.Requester = nil }, refusal.InvalidArgument},
		"no request":          {func(w *deskv1.Warrant) { w.RequestId = "" }, refusal.InvalidArgument},
		"no scope":            {func(w *deskv1.Warrant) { w.Scope = nil }, refusal.InvalidArgument},
		"another case":        {func(w *deskv1.Warrant) { w.Scope.CaseId = "C-2" }, refusal.InvalidArgument},
		"another tenant":      {func(w *deskv1.Warrant) { w.Scope.Tenant = "other" }, refusal.InvalidArgument},
		"a case and a person": {func(w *deskv1.Warrant) { w.Scope.Principal = "p1" }, refusal.InvalidArgument},
	} {
		t.Run(name, func(t *testing.T) {
			w := newDeskWorld(t, 10)
			reveal := w.revealOf("C-1", "7")
			c.change(reveal.Warrant)
			w.wantReveal(c.want, reveal)
			lookup := lookupOf("7")
			c.change(lookup.Warrant)
			w.wantLookup(c.want, lookup)
			if w.state.spent() != 0 || len(w.state.pins) != 0 {
				t.Error("a refused warrant left a charge or a scope")
			}
		})
	}
}

func TestARevealFetchesOnlyWhomItsTextNames(t *testing.T) {
	w := newDeskWorld(t, 10)
	plan, private := w.wantReveal(admitted, w.revealOf("C-1", "7", "8", "7")).Grant(w.now)
	if len(plan.GetDesk().GetSubjects()) != 2 || !slices.Equal(plan.GetSources(), []string{"crm"}) || strings.Contains(plan.String(), "Dear") {
		t.Errorf("got the plan %v", plan)
	}
	resumed, err := w.gate.ResumeDesk(plan, private)
	w.wantCode(admitted, err)
	if call := w.gate.RevealCall(resumed); len(call.Subjects) != 2 || !strings.HasPrefix(call.Text, "Dear") {
		t.Errorf("got the call %+v", call)
	}
	if len(w.state.pins) != 0 {
		t.Error("a reveal opened a scope")
	}

	unnamed := w.revealOf("C-1", "7")
	unnamed.Subjects[0].Id = "9"
	w.wantReveal(refusal.InvalidArgument, unnamed)
	foreign := w.revealOf("C-2", "7")
	foreign.Warrant = warrantFor("C-1")
	w.wantReveal(refusal.InvalidArgument, foreign)

	idsOnly := w.revealOf("C-1", "7")
	idsOnly.Text = resumed.subjects[0].Tag.Subject()
	if d := w.wantReveal(admitted, idsOnly); len(d.Call.Sources) != 0 {
		t.Error("a text with only ids asks a source")
	}

	w.gate.Policy.Desk = nil
	_, err = w.gate.ResumeDesk(plan, private)
	w.wantCode(refusal.ToolNotPermitted, err)
	if d := w.wantReveal(admitted, w.revealOf("C-1", "7")); len(d.Call.Sources) != 0 {
		t.Error("a policy without a desk asks a source")
	}
	w.wantLookup(refusal.ToolNotPermitted, lookupOf("7"))
}

func TestAClosedScopeAllowsARevealUnderItsOwnKey(t *testing.T) {
	w := newDeskWorld(t, 10)
	inFlight := w.wantLookup(admitted, lookupOf("7"))
	pin := w.state.pins[inFlight.scopeID]
	pin.Closed = true
	w.state.pins[inFlight.scopeID] = pin

	_, err := w.gate.ConfirmDesk(t.Context(), inFlight, w.now)
	w.wantCode(refusal.ScopeClosed, err)
	w.wantLookup(refusal.ScopeClosed, lookupOf("7"))

	w.gate.Keys = pseudonym.NewKeyring(testKey(t, 2), testKey(t, 1))
	reveal := w.wantReveal(admitted, w.revealOf("C-1", "7"))
	_, err = w.gate.ConfirmDesk(t.Context(), reveal, w.now)
	w.wantCode(admitted, err)

	w.gate.Keys = pseudonym.NewKeyring(testKey(t, 2))
	w.wantReveal(refusal.ScopeClosed, w.revealOf("C-1", "7"))
}

func TestPausesStopTheDesk(t *testing.T) {
	id := deskRealm.OfCase("C-1")
	for target, want := range map[auditlog.Target]refusal.Code{
		{Kind: auditlog.TargetAll}:                      refusal.Paused,
		{Kind: auditlog.TargetPrincipal, Name: "ana"}:   refusal.Paused,
		{Kind: auditlog.TargetScope, Name: id.String()}: refusal.Paused,
		{Kind: auditlog.TargetSource, Name: "crm"}:      refusal.Paused,
		{Kind: auditlog.TargetAll, Tenant: "of-scope"}:  refusal.Paused,
		{Kind: auditlog.TargetAll, Tenant: "other"}:     admitted,
		{Kind: auditlog.TargetSource, Name: "vault"}:    admitted,
		{Kind: auditlog.TargetPrincipal, Name: "cas"}:   admitted,
	} {
		t.Run(fmt.Sprint(target), func(t *testing.T) {
			w := newDeskWorld(t, 10)
			inFlight := w.wantLookup(admitted, lookupOf("7"))
			pin := w.state.pins[id]
			pin.Tenant = "of-scope"
			w.state.pins[id] = pin
			w.state.switches.Pauses = []state.Pause{{Target: target}}

			w.wantReveal(want, w.revealOf("C-1", "7"))
			w.wantLookup(want, lookupOf("7"))
			w.wantLookup(want, lookupBy("email", "eq", "ana@bank.test"))
			paused, err := w.gate.ConfirmDesk(t.Context(), inFlight, w.now)
			if slices.Contains(paused, "crm") {
				err = refusal.Paused
			}
			w.wantCode(want, err)
		})
	}

	w := newWorld(t, "")
	w.pause(auditlog.TargetAll, "")
	w.wantReveal(refusal.Paused, w.revealOf("C-1", "7"))
}

func TestTheDeskIsChargedOnceADayForEachSubjectAndValue(t *testing.T) {
	w := newDeskWorld(t, 4)
	w.wantReveal(admitted, w.revealOf("C-1", "1", "2"))
	w.wantReveal(admitted, w.revealOf("C-2", "2"))
	w.wantLookup(admitted, lookupOf("1"))
	w.wantLookup(refusal.ScopeReadBudget, lookupBy("email", "in", "a@bank.test", "b@bank.test", "c@bank.test"))
	w.wantLookup(admitted, lookupBy("email", "in", "a@bank.test", "b@bank.test", "a@bank.test"))
	w.wantLookup(refusal.ScopeReadBudget, lookupOf("3"))
	w.wantReveal(refusal.ScopeReadBudget, w.revealOf("C-3", "1", "3"))

	w.now = w.now.Add(12 * time.Hour)
	w.wantReveal(admitted, w.revealOf("C-3", "1", "3"))
	for _, method := range []string{"Pinned", "Switches", "Pay"} {
		w.state.failing = method
		w.wantReveal(refusal.BudgetUnavailable, w.revealOf("C-3", "1"))
		w.wantLookup(refusal.BudgetUnavailable, lookupOf("1"))
	}
}

func TestALookupTakesOnlyAnIDOrAListedRealValue(t *testing.T) {
	const typed = "typed-value"
	both := lookupBy("email", "eq", typed)
	both.SubjectId = typed
	ofOtherSource := lookupOf(typed)
	ofOtherSource.EntityType = "SAFE"
	for name, req := range map[string]*deskv1.AdmitLookupRequest{
		"neither":               lookupOf(""),
		"both":                  both,
		"a type of vault":       ofOtherSource,
		"a pseudonym":           lookupOf("SUBJ-7QF2K9XA3M"),
		"an unlisted namespace": lookupBy("name", "eq", typed),
		"no reason":             lookupBy("secret", "eq", typed),
		"a safe field":          lookupBy("plan", "eq", typed),
		"a ref":                 lookupBy("manager", "eq", typed),
		"an unknown field":      lookupBy(typed, "eq", typed),
		"a range":               lookupBy("email", "gte", typed),
		"a wildcard":            lookupBy("email", "eq", typed+"*"),
		"no value":              lookupBy("email", "eq"),
	} {
		w := newDeskWorld(t, 10)
		d, err := w.gate.AdmitLookup(t.Context(), req, w.now)
		if !refusal.IsBare(err) || w.state.spent() != 0 {
			t.Errorf("%s: got %v, and %d was spent", name, err, w.state.spent())
			continue
		}
		record, _ := json.Marshal(w.gate.DeskEvent(auditlog.DeskAdmission, d))
		if strings.Contains(err.Error()+string(record), typed) {
			t.Errorf("%s: the value is in %v or %s", name, err, record)
		}
	}

	w := newDeskWorld(t, 10)
	plan, private := w.wantLookup(admitted, lookupBy("email", "eq", typed)).Grant(w.now)
	if plan.GetDesk() == nil || !slices.Equal(plan.GetSources(), []string{"crm"}) {
		t.Errorf("got the plan %v", plan)
	}
	w.gate.Policy.Desk.Namespaces = nil
	_, err := w.gate.ResumeDesk(plan, private)
	w.wantCode(refusal.InvalidArgument, err)
}

func TestALookupOpensAScopeAsAnAgentWould(t *testing.T) {
	ofDay := func(day time.Time) *deskv1.Scope {
		id := deskRealm.OfPrincipal("p1", day)
		return &deskv1.Scope{Id: id[:], Issuer: deskRealm.Issuer, Principal: "p1", Day: day.Format(time.DateOnly)}
	}
	now := newWorld(t, "").now
	for role, stated := range map[string]*deskv1.Scope{"analyst": warrantFor("C-1").GetScope(), "reader": ofDay(now)} {
		call := get(role, "7")
		call.Caller.Purpose = "fraud"
		byAgent := newWorld(t, "").want(admitted, call)

		w := newDeskWorld(t, 10)
		req := lookupOf("7")
		req.Warrant.Scope = &deskv1.Scope{Id: stated.GetId()}
		w.wantLookup(refusal.InvalidArgument, req)
		req.Warrant.Scope = stated
		w.wantLookup(admitted, req)
		if got := w.state.pins[byAgent.Call.Scope.ID]; got != byAgent.Pin {
			t.Errorf("%s: got the pin %+v, want %+v", role, got, byAgent.Pin)
		}
		req.Warrant.Scope = &deskv1.Scope{Id: stated.GetId()}
		w.wantLookup(admitted, req)
	}

	tomorrow := lookupOf("7")
	tomorrow.Warrant.Scope = ofDay(now.AddDate(0, 0, 1))
	newDeskWorld(t, 10).wantLookup(refusal.InvalidArgument, tomorrow)
}

func TestValuesThatArePaidForCannotBeCombinedForFree(t *testing.T) {
	w := newDeskWorld(t, 6)
	w.gate.Policy.Desk.Namespaces = []catalog.Namespace{catalog.Email, catalog.PersonName}
	pair := func(name, email string) *deskv1.AdmitLookupRequest {
		req := lookupBy("name", "eq", name)
		req.Filters = append(req.Filters, lookupBy("email", "eq", email).Filters...)
		return req
	}
	w.wantLookup(admitted, pair("Ann Lee", "a@bank.test"))
	w.wantLookup(admitted, pair("Bo Ray", "b@bank.test"))
	w.wantLookup(admitted, pair("Ann Lee", "b@bank.test"))
	w.wantLookup(refusal.ScopeReadBudget, pair("Bo Ray", "a@bank.test"))

	repeated := pair("Ann Lee", "a@bank.test")
	slices.Reverse(repeated.Filters)
	w.wantLookup(admitted, repeated)
}

func TestAnIDCannotBeTestedAgainstATagForFree(t *testing.T) {
	w := newDeskWorld(t, 1)
	wrongGuess := w.revealOf("C-1", "7")
	wrongGuess.Subjects[0].Id = "9"
	w.wantReveal(refusal.InvalidArgument, wrongGuess)
	w.wantReveal(refusal.ScopeReadBudget, w.revealOf("C-1", "7"))

	w.gate.Policy.Desk = nil
	for _, guess := range []*deskv1.AdmitRevealRequest{wrongGuess, w.revealOf("C-1", "7")} {
		if call := w.gate.RevealCall(w.wantReveal(admitted, guess)); len(call.Subjects) > 0 {
			t.Error("without a desk, the answer depends on the subjects")
		}
	}
}
