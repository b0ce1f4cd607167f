// Package deskclient takes an approved reveal or lookup through privacy and the orchestrator.
// It passes on what privacy sealed for that call, or a fixed refusal, and nothing else.
package deskclient

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

const (
	admitTime = 10 * time.Second
	// scopeTime is short because a person waits for it, and can do without the answer.
	scopeTime = 2 * time.Second
)

// Client is safe for concurrent use.
type Client struct {
	Desk      deskv1.DeskServiceClient
	Oversight oversightv1.OversightServiceClient
	// Orchestrator is nil if the config names none.
	Orchestrator orchestratorv1.OrchestratorServiceClient
	Log          *slog.Logger
}

// Reveal returns the real values of what a text holds.
func (c *Client) Reveal(ctx context.Context, req *deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) {
	admitCtx, cancel := context.WithTimeout(ctx, admitTime)
	defer cancel()
	res, err := c.Desk.AdmitReveal(admitCtx, req)
	if err != nil {
		c.logFailure("privacy", req.GetWarrant(), err)
		return nil, outcome.PrivacyUnavailable
	}
	if revealed := res.GetRevealed(); revealed != nil {
		return revealed, nil
	}
	if res.GetAdmission() == nil {
		return nil, refusalOf(res.GetRefusal())
	}
	revealed := &deskv1.Revealed{}
	if err := c.gather(ctx, req.GetWarrant(), res.GetAdmission(), revealed); err != nil {
		return nil, err
	}
	return revealed, nil
}

// Lookup returns the subjects that an id or some filters find.
func (c *Client) Lookup(ctx context.Context, req *deskv1.AdmitLookupRequest) (*deskv1.Found, error) {
	admitCtx, cancel := context.WithTimeout(ctx, admitTime)
	defer cancel()
	res, err := c.Desk.AdmitLookup(admitCtx, req)
	if err != nil {
		c.logFailure("privacy", req.GetWarrant(), err)
		return nil, outcome.PrivacyUnavailable
	}
	if res.GetAdmission() == nil {
		return nil, refusalOf(res.GetRefusal())
	}
	found := &deskv1.Found{}
	if err := c.gather(ctx, req.GetWarrant(), res.GetAdmission(), found); err != nil {
		return nil, err
	}
	return found, nil
}

// HasScope reports whether a call has opened the scope.
func (c *Client) HasScope(ctx context.Context, id scope.ID) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, scopeTime)
	defer cancel()
	res, err := c.Oversight.ListScopes(ctx, &oversightv1.ListScopesRequest{ScopeId: id.String()})
	if err != nil {
		return false, outcome.PrivacyUnavailable
	}
	return len(res.GetScopes()) > 0, nil
}

// gather takes the grant to the orchestrator. The orchestrator never has the call
// key, so whatever opens under it was written by privacy, for this call.
func (c *Client) gather(ctx context.Context, warrant *deskv1.Warrant, admission *privacyv1.Admission, answer proto.Message) error {
	if c.Orchestrator == nil {
		return outcome.NoDesk.Because("The policy has a desk, but reident's config names no orchestrator. Ask the security team to add it.")
	}
	callKey, err := keys.SymmetricFrom(admission.GetCallKey())
	if err != nil {
		return outcome.PrivacyUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(admission.GetValidForMs())*time.Millisecond)
	defer cancel()
	gathered, err := c.Orchestrator.Gather(ctx, &orchestratorv1.GatherRequest{Grant: admission.GetGrant()})
	if err != nil {
		c.logFailure("orchestrator", warrant, err)
		return outcome.SourcesUnavailable
	}

	opened, err := grant.OpenOutcome(callKey, gathered.GetSealedOutcome())
	if err != nil {
		c.Log.Error("the orchestrator returned something that privacy did not seal", "call", warrant.GetCallId())
		return outcome.SourcesUnavailable
	}
	// An answer with nothing in it has no bytes, so it is told from a refusal by its type.
	result, isAnswer := opened.GetResult().(*privacyv1.Outcome_Answer)
	if !isAnswer {
		return refusalOf(opened.GetRefusal())
	}
	if proto.Unmarshal(result.Answer, answer) != nil {
		return outcome.PrivacyUnavailable
	}
	return nil
}

// logFailure logs only a status code that gRPC defines. The message, and any other number, is the peer's to choose.
func (c *Client) logFailure(peer string, warrant *deskv1.Warrant, err error) {
	const firstUndefined = codes.Unauthenticated + 1
	code := min(status.Code(err), firstUndefined)
	c.Log.Warn("a call failed", "call", warrant.GetCallId(), "peer", peer, "status", code.String())
}
