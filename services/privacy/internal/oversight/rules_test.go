package oversight

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

func TestOnlyReidentMaySayWhoActs(t *testing.T) {
	stated := &oversightv1.Person{Issuer: "i", Tenant: "t", Principal: "bo"}
	want := auditlog.Actor{Issuer: "i", Tenant: "t", Principal: "bo", Client: string(identity.Reident)}
	if got := actor(identity.Reident, stated); got != want {
		t.Errorf("through reident: %+v", got)
	}
	const operator = identity.OperatorPrefix + "ana"
	want = auditlog.Actor{Principal: "ana", Client: operator}
	if got := actor(operator, stated); got != want {
		t.Errorf("as an operator: %+v", got)
	}
}

func TestActorsAndNotesHaveLimits(t *testing.T) {
	for name, c := range map[string]struct{ got, want error }{
		"the longest actor":   {checkActor(auditlog.Actor{Principal: strings.Repeat("a", maxActor)}), nil},
		"a longer actor":      {checkActor(auditlog.Actor{Principal: strings.Repeat("a", maxActor), Tenant: "t"}), invalidArgument},
		"no principal":        {checkActor(actor(identity.Reident, nil)), invalidArgument},
		"the longest note":    {checkNote(strings.Repeat("a", maxNote)), nil},
		"a longer note":       {checkNote(strings.Repeat("a", maxNote+1)), invalidArgument},
		"a note in lines":     {checkNote("one\r\n\ttwo"), nil},
		"a terminal's escape": {checkNote("\x1b[2J"), invalidArgument},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestAPendingApprovalIsDecidedInTimeBySomeoneElse(t *testing.T) {
	pending := state.Approval{Status: state.Pending, Expires: time.Unix(100, 0)}
	pending.Call.Actor = auditlog.Actor{Issuer: "i", Tenant: "t", Principal: "ana"}
	rejected := pending
	rejected.Status = state.Rejected
	bo := auditlog.Actor{Principal: "bo"}
	inTime := pending.Expires.Add(-time.Nanosecond)
	for name, c := range map[string]struct{ got, want error }{
		"someone else":         {checkDecide(bo, pending, inTime), nil},
		"the caller":           {checkDecide(pending.Call.Actor, pending, inTime), selfApproval},
		"the caller elsewhere": {checkDecide(auditlog.Actor{Tenant: "u", Principal: "ANA"}, pending, inTime), selfApproval},
		"the caller's address": {checkDecide(auditlog.Actor{Principal: "ana@bank.test"}, pending, inTime), selfApproval},
		"a second decision":    {checkDecide(bo, rejected, inTime), alreadyDecided},
		"at its expiry":        {checkDecide(bo, pending, pending.Expires), expired},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestATargetThatWouldStopNothingIsRefused(t *testing.T) {
	for _, c := range []struct {
		kind auditlog.TargetKind
		name string
		want error
	}{
		{auditlog.TargetAll, "", nil},
		{auditlog.TargetAll, "crm", invalidArgument},
		{auditlog.TargetTool, "no_such_tool", invalidArgument},
		{auditlog.TargetSource, "no_such_source", invalidArgument},
		{auditlog.TargetPrincipal, " ana ", nil},
		{auditlog.TargetPrincipal, " ", invalidArgument},
		{auditlog.TargetPrincipal, "a\nb", invalidArgument},
		{auditlog.TargetScope, strings.Repeat("a", 64), nil},
		{auditlog.TargetScope, strings.Repeat("a", 63), invalidArgument},
		{"tenant", "t", invalidArgument},
	} {
		_, err := parseTarget(&oversightv1.Target{Kind: string(c.kind), Name: c.name}, &catalog.Catalog{})
		if !errors.Is(err, c.want) {
			t.Errorf("%s %q: got %v, want %v", c.kind, c.name, err, c.want)
		}
	}
}

func TestAFullListOfPausesStillTakesAPauseOfEverything(t *testing.T) {
	pauseOf := func(n int) state.Pause {
		return state.Pause{Target: auditlog.Target{Kind: auditlog.TargetPrincipal, Name: fmt.Sprint(n)}}
	}
	var full []state.Pause
	for n := range maxPauses {
		full = append(full, pauseOf(n))
	}
	if _, err := withPause(full, pauseOf(maxPauses)); !errors.Is(err, tooManyPauses) {
		t.Errorf("one more: %v", err)
	}
	if got, err := withPause(full, pauseOf(0)); err != nil || len(got) != maxPauses {
		t.Errorf("the same target again: %d pauses, %v", len(got), err)
	}
	everything := state.Pause{Target: auditlog.Target{Kind: auditlog.TargetAll}}
	if got, err := withPause(full, everything); err != nil || len(got) != maxPauses+1 {
		t.Errorf("everything: %d pauses, %v", len(got), err)
	}
}
