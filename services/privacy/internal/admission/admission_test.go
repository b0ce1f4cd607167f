package admission

import (
	"errors"
	"slices"
	"testing"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func TestACallerWithoutTheRightIsRefusedAtNoCost(t *testing.T) {
	type req = *privacyv1.AdmitRequest
	cases := map[string]struct {
		change func(req)
		want   refusal.Code
	}{
		"unknown tool":       {func(r req) { r.Tool = "delete_entity" }, refusal.InvalidArgument},
		"no principal":       {func(r req) { r.Caller.Principal = "" }, refusal.InvalidArgument},
		"no caller":          {func(r req) { r.Caller = nil }, refusal.InvalidArgument},
		"unknown role":       {func(r req) { r.Caller.Roles = []string{"admin"} }, refusal.ToolNotPermitted},
		"tool not listed":    {func(r req) { r.Tool = string(tool.CompareEntitySources) }, refusal.ToolNotPermitted},
		"purpose not listed": {func(r req) { r.Caller.Purpose = "marketing" }, refusal.PurposeNotAllowed},
		"no purpose at all":  {func(r req) { r.Caller.Roles = []string{"reader"} }, refusal.PurposeNotAllowed},
		"no case":            {func(r req) { r.Caller.CaseId = "" }, refusal.CaseRequired},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			r := get("analyst", "1")
			c.change(r)
			w.want(c.want, r)
			if len(w.state.pins) > 0 || w.state.spent() > 0 {
				t.Error("the call opened a scope or was charged")
			}
		})
	}
}

func TestWhenTheStateCannotTellTheCallIsRefused(t *testing.T) {
	for _, method := range []string{"Switches", "Open", "Pay", "Claim"} {
		w := newWorld(t, "")
		w.state.failing = method
		w.want(refusal.BudgetUnavailable, get("junior", "1"))
	}
}

func TestTheRateLimitIsEachPrincipalsOwn(t *testing.T) {
	w := newWorld(t, "calls_per_minute: 1")
	w.want(admitted, get("analyst", "1"))
	w.want(refusal.CallerRateLimited, get("analyst", "1"))

	colleague := get("analyst", "1")
	colleague.Caller.Principal = "p2"
	w.want(admitted, colleague)

	w.now = w.now.Add(time.Minute)
	w.want(admitted, get("analyst", "1"))
}

func TestAPauseStopsAdmissionAndCallsInFlight(t *testing.T) {
	for _, kind := range []auditlog.TargetKind{auditlog.TargetAll, auditlog.TargetTool, auditlog.TargetPrincipal, auditlog.TargetScope} {
		w := newWorld(t, "")
		req := get("analyst", "1")
		d := w.want(admitted, req)
		names := map[auditlog.TargetKind]string{
			auditlog.TargetTool:      req.GetTool(),
			auditlog.TargetPrincipal: "p1",
			auditlog.TargetScope:     d.Call.Scope.ID.String(),
		}

		w.pause(kind, "another")
		w.want(admitted, req)

		w.pause(kind, names[kind])
		w.want(refusal.Paused, req)
		if _, err := w.gate.Confirm(t.Context(), &d.Call, req.GetCaller(), w.now); !errors.Is(err, refusal.Paused) {
			t.Errorf("%s: a call in flight got %v", kind, err)
		}
	}
}

func TestAPausedSourceStopsOnlyItsOwnPart(t *testing.T) {
	w := newWorld(t, "")
	w.pause(auditlog.TargetSource, "crm")
	w.want(refusal.Paused, get("analyst", "1", "crm"))

	plan := w.want(admitted, get("analyst", "1")).Plan(w.now)
	if !slices.Equal(plan.GetPausedSources(), []string{"crm"}) {
		t.Errorf("the plan skips %v", plan.GetPausedSources())
	}
}

func TestAScopeThatHasEndedStaysEnded(t *testing.T) {
	w := newWorld(t, "scope_lifetime: 1h")
	req := get("analyst", "1")
	d := w.want(admitted, req)

	w.now = w.now.Add(time.Hour)
	w.want(refusal.ScopeClosed, req)
	if _, err := w.gate.Confirm(t.Context(), &d.Call, req.GetCaller(), w.now); !errors.Is(err, refusal.ScopeClosed) {
		t.Errorf("a call in flight got %v", err)
	}
	req.Caller.CaseId = "C-2"
	w.want(admitted, req)
}

func TestAScopeKeepsItsKeyAfterARotation(t *testing.T) {
	w := newWorld(t, "")
	before := w.want(admitted, get("analyst", "1"))

	w.gate.Keys = pseudonym.NewKeyring(testKey(t, 2), testKey(t, 1))
	after := w.want(admitted, get("analyst", "1"))
	if w.link(before, "1") != w.link(after, "1") {
		t.Error("the scope changed its key")
	}

	w.gate.Keys = pseudonym.NewKeyring(testKey(t, 2))
	w.want(refusal.Unavailable, get("analyst", "1"))
}

func TestAGrantIsResumedOnlyWhileThePolicyAllowsIt(t *testing.T) {
	w := newWorld(t, "")
	req := get("analyst", "1")
	d := w.want(admitted, req)
	plan := d.Plan(w.now)
	private := d.Context(req)

	call, err := w.gate.Resume(plan, private)
	if err != nil {
		t.Fatal(err)
	}
	if call.Requested != d.Call.Requested || call.Scope.ID != d.Call.Scope.ID || call.Question != d.Call.Question {
		t.Error("the resumed call differs from the admitted one")
	}
	// A reader may not read the vault, and the policy has no admin.
	for _, role := range []string{"reader", "admin"} {
		private.Role = role
		if _, err := w.gate.Resume(plan, private); !errors.Is(err, refusal.ToolNotPermitted) {
			t.Errorf("%s: got %v", role, err)
		}
	}
}
