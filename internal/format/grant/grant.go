// Package grant seals what passes through processes that must not read it: the
// grant through the gateway, and the outcome through the orchestrator.
//
// A grant has two sealed parts. The plan says what to fetch, and is sealed with a key
// that privacy shares with the orchestrator. The context says who asked, and is sealed
// with a key that only privacy has. The context is bound to the sealed plan, so
// although the orchestrator can seal a plan, it cannot make a grant that privacy redeems.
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

// Each use of a key has its own label, so what was sealed for one cannot be opened as another.
const (
	contextUse   = "dataprism-grant-context-v1"
	callKeyUse   = "dataprism-call-key-v1"
	outcomeUse   = "dataprism-outcome-v1"
	principalUse = "dataprism-principal-key-v1"
)

// padBlock is what plans and outcomes are padded to a multiple of. Their exact length
// would tell the gateway how long an id is, and the orchestrator which refusal it carries.
const padBlock = 512

// Issuer is privacy's side.
type Issuer struct {
	// Shared is the key that the orchestrator has too.
	Shared keys.Symmetric
	// Own is the key that only privacy has.
	Own keys.Symmetric
}

// Issue seals a grant, and returns it with the key that will seal its outcome.
// It sets the plan's principal key.
func (i Issuer) Issue(plan *grantv1.Plan, context *grantv1.Context) (grant []byte, callKey keys.Symmetric, err error) {
	plan.PrincipalKey = i.principalKey(context.GetCaller())
	version := versionFor(context)
	sealedPlan, err := sealPadded(i.Shared, plan, planUses[version])
	if err != nil {
		return nil, keys.Symmetric{}, err
	}
	contextBytes, err := proto.Marshal(context)
	if err != nil {
		return nil, keys.Symmetric{}, err
	}
	g := &grantv1.Grant{
		SealedPlan:    sealedPlan,
		SealedContext: i.contextKey().Seal(contextBytes, string(sealedPlan)),
		Version:       version,
	}
	grant, err = proto.Marshal(g)
	if err != nil {
		return nil, keys.Symmetric{}, err
	}
	return grant, i.callKey(g), nil
}

// Redeemed is the content of a grant that privacy itself issued.
type Redeemed struct {
	Plan    *grantv1.Plan
	Context *grantv1.Context
	CallKey keys.Symmetric
}

// Redeem opens a grant and checks that it is authentic and has not expired. It
// keeps no state, so it is for the caller to see that a grant is used only once.
func (i Issuer) Redeem(grant []byte, now time.Time) (*Redeemed, error) {
	g, plan, err := open(i.Shared, grant, now)
	if err != nil {
		return nil, err
	}
	contextBytes, err := i.contextKey().Open(g.GetSealedContext(), string(g.GetSealedPlan()))
	if err != nil {
		return nil, ErrInvalid
	}
	context := &grantv1.Context{}
	if err := proto.Unmarshal(contextBytes, context); err != nil {
		return nil, ErrInvalid
	}
	return &Redeemed{Plan: plan, Context: context, CallKey: i.callKey(g)}, nil
}

func (i Issuer) contextKey() keys.Symmetric { return i.Own.Derive(contextUse) }

// principalKey is a MAC under Own, so the orchestrator cannot test a guess at the name.
// It leaves out the client and the case, of which one principal can have many.
func (i Issuer) principalKey(caller *privacyv1.Caller) []byte {
	const size = 16
	sum := i.Own.Derive(principalUse).MAC(caller.GetIssuer(), caller.GetTenant(), caller.GetPrincipal())
	return sum[:size]
}

// callKey is derived from the grant, so any replica of privacy can work it out again
// and nothing has to be stored. The orchestrator sees the grant, but lacks Own.
func (i Issuer) callKey(g *grantv1.Grant) keys.Symmetric {
	return i.Own.Derive(callKeyUse, string(g.GetSealedPlan()), string(g.GetSealedContext()))
}

// OpenPlan is the orchestrator's side: it returns what a current grant permits.
func OpenPlan(shared keys.Symmetric, grant []byte, now time.Time) (*grantv1.Plan, error) {
	_, plan, err := open(shared, grant, now)
	return plan, err
}

// open parses a grant, opens its plan, and checks that it has not expired.
func open(shared keys.Symmetric, grant []byte, now time.Time) (*grantv1.Grant, *grantv1.Plan, error) {
	g := &grantv1.Grant{}
	if err := proto.Unmarshal(grant, g); err != nil {
		return nil, nil, ErrInvalid
	}
	planUse, isKnown := planUses[g.GetVersion()]
	if !isKnown {
		return nil, nil, ErrInvalid
	}
	plan := &grantv1.Plan{}
	if err := openPadded(shared, g.GetSealedPlan(), planUse, plan); err != nil {
		return nil, nil, ErrInvalid
	}
	if now.UnixMilli() > plan.GetExpiresUnixMs() {
		return nil, nil, ErrInvalid
	}
	return g, plan, nil
}

// SealOutcome seals an answer or a refusal for the gateway.
func SealOutcome(callKey keys.Symmetric, outcome *privacyv1.Outcome) ([]byte, error) {
	return sealPadded(callKey, outcome, outcomeUse)
}

// OpenOutcome returns what privacy sealed for this call, and fails on anything else.
func OpenOutcome(callKey keys.Symmetric, sealed []byte) (*privacyv1.Outcome, error) {
	outcome := &privacyv1.Outcome{}
	if err := openPadded(callKey, sealed, outcomeUse, outcome); err != nil {
		return nil, err
	}
	return outcome, nil
}

func sealPadded(key keys.Symmetric, message proto.Message, use string) ([]byte, error) {
	plain, err := proto.Marshal(message)
	if err != nil {
		return nil, err
	}
	return key.Seal(keys.Pad(plain, padBlock), use), nil
}

// openPadded gives one error for every failure, so that it says nothing of the content.
func openPadded(key keys.Symmetric, sealed []byte, use string, into proto.Message) error {
	padded, err := key.Open(sealed, use)
	if err != nil {
		return keys.ErrNotAuthentic
	}
	plain, ok := keys.Unpad(padded)
	if !ok {
		return keys.ErrNotAuthentic
	}
	if err := proto.Unmarshal(plain, into); err != nil {
		return keys.ErrNotAuthentic
	}
	return nil
}
