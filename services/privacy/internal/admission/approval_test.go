package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

func (w *world) decide(id string, status state.ApprovalStatus) {
	w.state.approvals[strings.TrimPrefix(id, "apr_")].Status = status
}

func TestAnApprovalAdmitsOneCall(t *testing.T) {
	w := newWorld(t, "")
	req := get("junior", "1")
	id := w.want(refusal.ApprovalRequired, req).ApprovalID
	w.want(refusal.ApprovalPending, req)

	w.decide(id, state.Approved)
	if d := w.want(admitted, req); d.ApprovalID != id {
		t.Errorf("the call names the approval %q", d.ApprovalID)
	}
	if paid := w.state.paidApprovals; len(paid) != 1 || paid[0] != id {
		t.Errorf("the uses of %v were charged", paid)
	}

	id = w.want(refusal.ApprovalRequired, req).ApprovalID
	w.decide(id, state.Rejected)
	w.want(refusal.ApprovalRejected, req)
}

func TestAnApprovalCoversNoOtherCall(t *testing.T) {
	type req = *privacyv1.AdmitRequest
	changes := map[string]func(req){
		"subject":   func(r req) { r.Arguments.SubjectId = "2" },
		"sources":   func(r req) { r.Arguments.Sources = []string{"vault"} },
		"principal": func(r req) { r.Caller.Principal = "p2" },
		"client":    func(r req) { r.Caller.Client = "another" },
		"case":      func(r req) { r.Caller.CaseId = "C-2" },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "")
			r := get("junior", "1")
			w.decide(w.want(refusal.ApprovalRequired, r).ApprovalID, state.Approved)
			change(r)
			w.want(refusal.ApprovalRequired, r)
		})
	}
}

func TestTheTierIsTheHighestOfTheToolAndItsSources(t *testing.T) {
	w := newWorld(t, "")
	w.want(admitted, get("junior", "1", "crm"))
	w.want(refusal.ApprovalRequired, get("junior", "1", "vault"))
	w.want(refusal.ApprovalRequired, search("junior", "plan", "eq", "gold"))
}

func TestBreakGlassSkipsApprovalAndIsMarked(t *testing.T) {
	if d := newWorld(t, "").want(admitted, get("oncall", "1")); !d.Bypass {
		t.Error("the call is not marked as a bypass")
	}
}

func TestRequestsForApprovalAreLimited(t *testing.T) {
	w := newWorld(t, "approvals_per_principal_per_day: 1")
	w.want(refusal.ApprovalRequired, get("junior", "1"))
	w.want(refusal.ScopeReadBudget, get("junior", "2"))
}

func TestARequestThatCannotBeRecordedIsNotStored(t *testing.T) {
	w := newWorld(t, "")
	w.log.err = errors.New("the bus is down")
	w.want(refusal.AuditUnavailable, get("junior", "1"))
	if len(w.state.approvals) > 0 {
		t.Error("the request was stored")
	}
}

func TestARequestHoldsNoValue(t *testing.T) {
	w := newWorld(t, "")
	w.want(refusal.ApprovalRequired, get("junior", "canary-id"))
	w.want(refusal.ApprovalRequired, search("junior", "email", "eq", "canary@example.com"))
	stored, err := json.Marshal([]any{w.state.approvals, w.log.events})
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(stored, []byte("email eq")) || bytes.Contains(stored, []byte("canary")) {
		t.Errorf("stored %s", stored)
	}
}
