package foureyes

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func anasRequest(status store.Status) store.Request {
	return store.Request{Status: status, Requester: auditlog.Actor{Tenant: "t", Principal: "ana", Client: "cli"}}
}

func someone(tenant, principal string, roles ...string) *privacyv1.Caller {
	return &privacyv1.Caller{Tenant: tenant, Principal: principal, Client: "console", Roles: roles}
}

func TestWhoMayDecideCollectAndView(t *testing.T) {
	for name, c := range map[string]struct {
		caller          *privacyv1.Caller
		decide, collect error
		view            bool
	}{
		"the requester":                {someone("t", "ana", "requester"), outcome.SelfApproval, nil, true},
		"the requester, as approver":   {someone("t", "ana", both...), outcome.SelfApproval, nil, true},
		"the requester, with no role":  {someone("t", "ana"), outcome.SelfApproval, outcome.RoleRequired, true},
		"her name in capitals":         {someone("t", "ANA", "requester"), outcome.SelfApproval, outcome.NotRequester, false},
		"her address":                  {someone("t", "ana@bank.test", both...), outcome.SelfApproval, outcome.NotRequester, true},
		"her name in another tenant":   {someone("u", "ana", both...), outcome.SelfApproval, outcome.NotRequester, true},
		"an approver":                  {someone("t", "bo", "approver"), nil, outcome.RoleRequired, true},
		"an approver who also asks":    {someone("t", "bo", both...), nil, outcome.NotRequester, true},
		"another requester":            {someone("t", "bo", "requester"), outcome.RoleRequired, outcome.NotRequester, false},
		"someone with no role or name": {nil, outcome.RoleRequired, outcome.RoleRequired, false},
	} {
		if got := checkDecide(c.caller, anasRequest(store.Pending)); !errors.Is(got, c.decide) {
			t.Errorf("%s decides: got %v, want %v", name, got, c.decide)
		}
		if got := checkCollect(c.caller, anasRequest(store.Approved)); !errors.Is(got, c.collect) {
			t.Errorf("%s collects: got %v, want %v", name, got, c.collect)
		}
		if got := mayView(c.caller, anasRequest(store.Pending)); got != c.view {
			t.Errorf("%s views: got %t", name, got)
		}
	}
}

func TestOnlyAPendingRequestIsDecidedAndOnlyAnApprovedOneCollected(t *testing.T) {
	for status, c := range map[store.Status]struct{ decide, collect error }{
		store.Pending:   {nil, outcome.NotApproved},
		store.Approved:  {outcome.AlreadyDecided, nil},
		store.Rejected:  {outcome.AlreadyDecided, outcome.NotApproved},
		store.Collected: {outcome.AlreadyDecided, outcome.AlreadyCollected},
		store.Purged:    {outcome.AlreadyDecided, outcome.NotApproved},
		store.Void:      {outcome.Voided, outcome.Voided},
		"unknown":       {outcome.AlreadyDecided, outcome.NotApproved},
	} {
		r := anasRequest(status)
		if got := checkDecide(someone("t", "bo", "approver"), r); !errors.Is(got, c.decide) {
			t.Errorf("deciding when %s: got %v, want %v", status, got, c.decide)
		}
		if got := checkCollect(someone("t", "ana", "requester"), r); !errors.Is(got, c.collect) {
			t.Errorf("collecting when %s: got %v, want %v", status, got, c.collect)
		}
	}
}

func TestARefusedCollectionSaysWhetherToWait(t *testing.T) {
	for status, want := range map[store.Status]string{store.Pending: "waits", store.Rejected: "rejected", store.Cancelled: "cancelled"} {
		got := outcome.Of(checkCollect(someone("t", "ana", "requester"), anasRequest(status)))
		if got.Code != outcome.NotApproved || !strings.Contains(got.Sentence, want) {
			t.Errorf("collecting when %s: got %v", status, got)
		}
	}
}

func TestARequestExpiresAtItsTime(t *testing.T) {
	r := store.Request{Expires: time.Unix(100, 0)}
	if err := checkUnexpired(r, r.Expires.Add(-time.Nanosecond)); err != nil {
		t.Errorf("just before: %v", err)
	}
	if err := checkUnexpired(r, r.Expires); !errors.Is(err, outcome.Expired) {
		t.Errorf("at its time: %v", err)
	}
}

func TestAListThatIsCutKeepsTheOpenRequests(t *testing.T) {
	all := slices.Repeat([]store.Request{anasRequest(store.Rejected)}, maxListed)
	if got := listFor(someone("t", "ana"), all); got.Truncated {
		t.Error("a whole list is marked as cut")
	}
	all = append(all, anasRequest(store.Pending))
	got := listFor(someone("t", "ana"), all)
	if !got.Truncated || len(got.Requests) != maxListed || got.Requests[0].Status != store.Pending {
		t.Errorf("%d requests, truncated %t", len(got.Requests), got.Truncated)
	}
	if got := listFor(someone("t", "bo", "requester"), all); len(got.Requests) != 0 {
		t.Errorf("another requester sees %d", len(got.Requests))
	}
}

func TestAScopeIsNamedInExactlyOneWay(t *testing.T) {
	var realm scope.Realm
	ofCase := realm.OfCase("C")
	ofDay := realm.OfPrincipal("p", time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC))
	for where, want := range map[Where]scope.ID{
		{Case: "C"}:                         ofCase,
		{Scope: ofCase.String()}:            ofCase,
		{Principal: "p", Day: "2026-01-31"}: ofDay,
	} {
		if got, err := where.scopeID(realm); err != nil || got != want {
			t.Errorf("%+v: got %v, %v", where, got, err)
		}
	}
	for _, where := range []Where{
		{},
		{Tenant: "t"},
		{Scope: ofCase.String(), Tenant: "t"},
		{Scope: ofCase.String(), Day: "2026-01-31"},
		{Case: "C", Principal: "p", Day: "2026-01-31"},
		{Day: "2026-01-31"},
	} {
		if _, err := where.scopeID(realm); !errors.Is(err, outcome.InvalidArgument) {
			t.Errorf("%+v: got %v", where, err)
		}
	}
}
