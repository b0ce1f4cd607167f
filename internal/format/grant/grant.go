// Package grant seals what passes through processes that must not read it: the
// grant through the gateway, and the outcome through the orchestrator.
package grant

import (
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
)

// ErrInvalid covers a grant that is forged, altered or expired.
var ErrInvalid = errors.New("the grant is not valid")

const (
	planUse    = "dataprism-grant-plan-v1"
	contextUse = "dataprism-grant-context-v1"
	callKeyUse = "dataprism-call-key-v1"
	outcomeUse = "dataprism-outcome-v1"
	padBlock   = 512
)

// Issuer is privacy's side. Shared is also the orchestrator's; Own is not.
type Issuer struct{ Shared, Own keys.Symmetric }

// Issue seals a grant, and returns it with the key that will seal its outcome.
func (i Issuer) Issue(plan *grantv1.Plan, context *grantv1.Context) (grant []byte, callKey keys.Symmetric, err error) {
	planBytes, planErr := proto.Marshal(plan)
	contextBytes, contextErr := proto.Marshal(context)
	g := &grantv1.Grant{SealedPlan: i.Shared.Seal(keys.Pad(planBytes, padBlock), planUse)}
	g.SealedContext = i.Own.Derive(contextUse).Seal(contextBytes, string(g.GetSealedPlan()))
	grant, err = proto.Marshal(g)
	return grant, i.callKey(g), errors.Join(planErr, contextErr, err)
}

// Redeemed is the content of a grant that privacy itself issued.
type Redeemed struct {
	Plan    *grantv1.Plan
	Context *grantv1.Context
	CallKey keys.Symmetric
}

// Redeem opens a grant and checks that it is authentic and current.
func (i Issuer) Redeem(grant []byte, now time.Time) (*Redeemed, error) {
	g, plan, err := open(i.Shared, grant, now)
	if err != nil {
		return nil, err
	}
	r := &Redeemed{plan, &grantv1.Context{}, i.callKey(g)}
	plain, err := i.Own.Derive(contextUse).Open(g.GetSealedContext(), string(g.GetSealedPlan()))
	if err != nil || proto.Unmarshal(plain, r.Context) != nil {
		return nil, ErrInvalid
	}
	return r, nil
}

func (i Issuer) callKey(g *grantv1.Grant) keys.Symmetric {
	return i.Own.Derive(callKeyUse, string(g.GetSealedPlan()), string(g.GetSealedContext()))
}

// OpenPlan is the orchestrator's side: it returns what a current grant permits.
func OpenPlan(shared keys.Symmetric, grant []byte, now time.Time) (*grantv1.Plan, error) {
	_, plan, err := open(shared, grant, now)
	return plan, err
}

func open(shared keys.Symmetric, grant []byte, now time.Time) (*grantv1.Grant, *grantv1.Plan, error) {
	g, plan := &grantv1.Grant{}, &grantv1.Plan{}
	if proto.Unmarshal(grant, g) != nil {
		return nil, nil, ErrInvalid
	}
	padded, err := shared.Open(g.GetSealedPlan(), planUse)
	plain, ok := keys.Unpad(padded)
	if err != nil || !ok || proto.Unmarshal(plain, plan) != nil || now.UnixMilli() > plan.GetExpiresUnixMs() {
		return nil, nil, ErrInvalid
	}
	return g, plan, nil
}

// SealOutcome seals an answer or a refusal for the gateway.
func SealOutcome(callKey keys.Symmetric, outcome *privacyv1.Outcome) ([]byte, error) {
	plain, err := proto.Marshal(outcome)
	// Padded, so that the orchestrator cannot tell one refusal from another.
	return callKey.Seal(keys.Pad(plain, padBlock), outcomeUse), err
}

// OpenOutcome returns what privacy sealed for this call, and fails on anything else.
func OpenOutcome(callKey keys.Symmetric, sealed []byte) (*privacyv1.Outcome, error) {
	padded, err := callKey.Open(sealed, outcomeUse)
	plain, ok := keys.Unpad(padded)
	outcome := &privacyv1.Outcome{}
	if err != nil || !ok || proto.Unmarshal(plain, outcome) != nil {
		return nil, keys.ErrNotAuthentic
	}
	return outcome, nil
}
