package grant

import (
	"bytes"
	"errors"
	"testing"
	"time"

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
