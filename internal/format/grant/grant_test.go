package grant

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/tool"

	"google.golang.org/protobuf/proto"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
)

var (
	deadline = time.UnixMilli(1_800_000_000_000)
	privacy  = Issuer{Shared: keys.NewSymmetric(), Own: keys.NewSymmetric()}
)

func issue(t *testing.T, by Issuer, subject string) ([]byte, keys.Symmetric) {
	t.Helper()
	grant, key, err := by.Issue(&grantv1.Plan{SubjectId: subject, ExpiresUnixMs: deadline.UnixMilli()}, &grantv1.Context{Role: "analyst"})
	if err != nil {
		t.Fatal(err)
	}
	return grant, key
}

func TestGrantHoldsUntilItsDeadline(t *testing.T) {
	grant, key := issue(t, privacy, "customer-7")
	r, err := privacy.Redeem(grant, deadline)
	if err != nil || r.Context.GetRole() != "analyst" || r.CallKey.Reveal() != key.Reveal() {
		t.Errorf("got %v, %v", r, err)
	}
	if plan, err := OpenPlan(privacy.Shared, grant, deadline); err != nil || plan.GetSubjectId() != "customer-7" {
		t.Errorf("got %v, %v", plan, err)
	}
	if short, _ := issue(t, privacy, "7"); len(short) != len(grant) || bytes.Contains(grant, []byte("customer-7")) {
		t.Error("the grant shows the id or its length")
	}
	_, redeemErr := privacy.Redeem(grant, deadline.Add(time.Millisecond))
	_, openErr := OpenPlan(privacy.Shared, grant, deadline.Add(time.Millisecond))
	if !errors.Is(redeemErr, ErrInvalid) || !errors.Is(openErr, ErrInvalid) {
		t.Errorf("after the deadline: got %v and %v", redeemErr, openErr)
	}
}

func TestSharedKeyCannotForgeOrAlter(t *testing.T) {
	genuine, _ := issue(t, privacy, "7")
	forged, _ := issue(t, Issuer{Shared: privacy.Shared, Own: privacy.Shared}, "8")
	var g, f grantv1.Grant
	if err := errors.Join(proto.Unmarshal(genuine, &g), proto.Unmarshal(forged, &f)); err != nil {
		t.Fatal(err)
	}
	spliced, _ := proto.Marshal(&grantv1.Grant{SealedPlan: f.GetSealedPlan(), SealedContext: g.GetSealedContext()})
	bad := [][]byte{nil, forged, spliced}
	for i := range genuine {
		altered := bytes.Clone(genuine)
		altered[i] ^= 1
		bad = append(bad, altered)
	}
	for i, grant := range bad {
		if _, err := privacy.Redeem(grant, deadline); !errors.Is(err, ErrInvalid) {
			t.Errorf("grant %d: got %v", i, err)
		}
	}
}

// opensInFirstRelease does as a service that knows only version 1, and so ignores the version field.
func opensInFirstRelease(t *testing.T, grant []byte) bool {
	t.Helper()
	g := &grantv1.Grant{}
	if err := proto.Unmarshal(grant, g); err != nil {
		t.Fatal(err)
	}
	return openPadded(privacy.Shared, g.GetSealedPlan(), "dataprism-grant-plan-v1", &grantv1.Plan{}) == nil
}

func issueWith(t *testing.T, context *grantv1.Context) []byte {
	t.Helper()
	grant, _, err := privacy.Issue(&grantv1.Plan{ExpiresUnixMs: deadline.UnixMilli()}, context)
	if err != nil {
		t.Fatal(err)
	}
	return grant
}

func TestAnEarlierReleaseOpensOnlyTheGrantsThatItUnderstands(t *testing.T) {
	cases := map[string]struct {
		context *grantv1.Context
		opens   bool
	}{
		"a plain call":        {&grantv1.Context{Role: "analyst"}, true},
		"arguments":           {&grantv1.Context{Arguments: &privacyv1.Arguments{}}, false},
		"a cursor with marks": {&grantv1.Context{CursorMark: []byte{1}}, false},
	}
	for name, c := range cases {
		grant := issueWith(t, c.context)
		if got := opensInFirstRelease(t, grant); got != c.opens {
			t.Errorf("%s: opens: %t", name, got)
		}
		redeemed, err := privacy.Redeem(grant, deadline)
		if err != nil || !proto.Equal(redeemed.Context, c.context) {
			t.Errorf("%s: got %v, %v", name, redeemed, err)
		}
	}
}

func TestAGrantOpensOnlyUnderItsOwnVersion(t *testing.T) {
	g := &grantv1.Grant{}
	if err := proto.Unmarshal(issueWith(t, &grantv1.Context{Arguments: &privacyv1.Arguments{}}), g); err != nil {
		t.Fatal(err)
	}
	for _, version := range []uint32{0, 1, 3} {
		g.Version = version
		relabelled, _ := proto.Marshal(g)
		if _, err := OpenPlan(privacy.Shared, relabelled, deadline); !errors.Is(err, ErrInvalid) {
			t.Errorf("version %d: got %v", version, err)
		}
	}
}

func TestAGrantOfVersion1CoversOnlyTheArgumentsOfThatVersion(t *testing.T) {
	filters := []*privacyv1.Filter{{Field: "kind", Op: "eq", Values: []string{"a"}}}
	sources := []string{"crm"}
	cases := []struct {
		tool    tool.Name
		args    *privacyv1.Arguments
		covered bool
	}{
		{tool.GetEntityContext, &privacyv1.Arguments{EntityType: "A", SubjectId: "1", Sources: sources, Cursor: "c"}, true},
		{tool.SearchEntityData, &privacyv1.Arguments{EntityType: "A", Filters: filters, Limit: 3, Cursor: "c"}, true},
		{tool.GetEntityContext, &privacyv1.Arguments{SubjectId: "1", Filters: filters}, false},
		{tool.GetEntityContext, &privacyv1.Arguments{SubjectId: "1", Fields: []string{"kind"}}, false},
		{tool.GetEntityContext, &privacyv1.Arguments{SubjectId: "1", OmitLinks: true}, false},
		{tool.SearchEntityData, &privacyv1.Arguments{Filters: filters, Sources: sources}, false},
		{tool.SearchEntityData, &privacyv1.Arguments{Filters: filters, OrderBy: []*privacyv1.Order{{}}}, false},
		{tool.AggregateEntityData, &privacyv1.Arguments{Measures: []string{"count"}}, false},
	}
	for _, c := range cases {
		if got := Covers(issueWith(t, &grantv1.Context{}), c.tool, c.args); got != c.covered {
			t.Errorf("%s %v: covered by version 1: %t", c.tool, c.args, got)
		}
		if !Covers(issueWith(t, &grantv1.Context{Arguments: c.args}), c.tool, c.args) {
			t.Errorf("%s %v: not covered by version 2", c.tool, c.args)
		}
	}
}

func TestOutcomeOpensOnlyForItsCall(t *testing.T) {
	_, key := issue(t, privacy, "7")
	_, otherCall := issue(t, privacy, "7")
	outcome := &privacyv1.Outcome{Result: &privacyv1.Outcome_Answer{Answer: []byte("{}")}}
	for sealer, want := range map[keys.Symmetric]error{key: nil, otherCall: keys.ErrNotAuthentic, privacy.Shared: keys.ErrNotAuthentic} {
		sealed, _ := SealOutcome(sealer, outcome)
		if got, err := OpenOutcome(key, sealed); !errors.Is(err, want) || proto.Equal(got, outcome) != (want == nil) {
			t.Errorf("got %v, %v, want the error %v", got, err, want)
		}
	}
}

func TestADeskGrantHidesItsTextAndIsNoEarlierVersion(t *testing.T) {
	const text = "Dear Rory Vance"
	plan := &grantv1.Plan{Desk: &grantv1.DeskPlan{}, ExpiresUnixMs: deadline.UnixMilli()}
	sealed, _, err := privacy.Issue(plan, &grantv1.Context{Desk: &grantv1.DeskContext{Text: text}})
	if err != nil {
		t.Fatal(err)
	}
	opened, err := OpenPlan(privacy.Shared, sealed, deadline)
	if err != nil || opened.GetDesk() == nil || bytes.Contains(sealed, []byte(text)) {
		t.Errorf("got %v, %v", opened, err)
	}

	// A released service knows only the labels of these versions.
	var g grantv1.Grant
	if err := proto.Unmarshal(sealed, &g); err != nil {
		t.Fatal(err)
	}
	for _, version := range []uint32{version1, version2} {
		if _, err := privacy.Shared.Open(g.GetSealedPlan(), planUses[version]); err == nil {
			t.Errorf("the plan opens as version %d", version)
		}
	}
}

func TestThePrincipalKeyTellsPrincipalsApartAndNoMore(t *testing.T) {
	keyOf := func(by Issuer, caller *privacyv1.Caller) string {
		sealed, _, err := by.Issue(&grantv1.Plan{ExpiresUnixMs: deadline.UnixMilli()}, &grantv1.Context{Caller: caller})
		if err != nil {
			t.Fatal(err)
		}
		g, plan, err := open(by.Shared, sealed, deadline)
		if err != nil || g.GetVersion() != version1 {
			t.Fatalf("version %d: %v", g.GetVersion(), err)
		}
		return string(plan.GetPrincipalKey())
	}
	ada := &privacyv1.Caller{Issuer: "i", Tenant: "t", Principal: "ada"}
	key := keyOf(privacy, ada)
	if key != keyOf(privacy, &privacyv1.Caller{Issuer: "i", Tenant: "t", Principal: "ada", Client: "c", CaseId: "C-2"}) {
		t.Error("a client or a case makes a new principal")
	}
	for _, other := range []*privacyv1.Caller{
		{Issuer: "j", Tenant: "t", Principal: "ada"}, {Issuer: "i", Tenant: "u", Principal: "ada"},
		{Issuer: "i", Tenant: "t", Principal: "bob"}, {Issuer: "i", Tenant: "ta", Principal: "da"},
	} {
		if key == keyOf(privacy, other) {
			t.Errorf("%v has the same key", other)
		}
	}
	if key == keyOf(Issuer{Shared: privacy.Shared, Own: keys.NewSymmetric()}, ada) {
		t.Error("the orchestrator could work the key out")
	}
}
