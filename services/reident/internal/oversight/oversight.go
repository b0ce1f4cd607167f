// Package oversight lets an approver use privacy's OversightService. Reident
// vouches for who the person is; privacy decides and records.
package oversight

import (
	"context"
	"slices"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

const (
	callTime = 8 * time.Second
	maxNote  = 2000
	maxName  = 256
)

// Kinds are what can be paused.
var Kinds = []string{"all", "tool", "source", "principal", "scope"}

// relayed are privacy's refusals that mean the same here.
var relayed = []outcome.Code{
	outcome.InvalidArgument, outcome.NoteRefused, outcome.NotFound, outcome.SelfApproval, outcome.AlreadyDecided,
	outcome.Expired, outcome.TooManyPauses, outcome.AuditUnavailable,
}

var invalid = outcome.InvalidArgument.Because

// Client is safe for concurrent use.
type Client struct {
	privacy oversightv1.OversightServiceClient
}

// New returns a client of the privacy service at the other end of conn.
func New(conn grpc.ClientConnInterface) *Client {
	return &Client{oversightv1.NewOversightServiceClient(conn)}
}

// call is the one way to privacy, so that no method can skip the role. fault is
// what is wrong with the input, if anything.
func call[Req, Res any](ctx context.Context, caller *privacyv1.Caller, fault error,
	method func(context.Context, *Req, ...grpc.CallOption) (*Res, error), req *Req,
) (*Res, error) {
	if !foureyes.IsApprover(caller) {
		return nil, outcome.RoleRequired
	}
	if fault != nil {
		return nil, fault
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	res, err := method(ctx, req)
	if err == nil {
		return res, nil
	}
	if code := outcome.Code(status.Convert(err).Message()); slices.Contains(relayed, code) {
		return nil, code
	}
	return nil, outcome.PrivacyUnavailable
}

func personOf(c *privacyv1.Caller) *oversightv1.Person {
	return &oversightv1.Person{Issuer: c.GetIssuer(), Tenant: c.GetTenant(), Principal: c.GetPrincipal(), Client: c.GetClient()}
}

func check(name, note string) error {
	switch {
	case len(name) > maxName || !utf8.ValidString(name):
		return invalid("A name or id is UTF-8, of 256 bytes at most.")
	case len(note) > maxNote || !utf8.ValidString(note):
		return invalid("A note is UTF-8, of 2,000 bytes at most.")
	}
	return nil
}

func checkScope(id, note string) error {
	if _, err := scope.Parse(id); err != nil {
		return invalid("A scope id is 64 hexadecimal digits.")
	}
	return check(id, note)
}

// Check says what is wrong with an order.
func (o Order) Check() error {
	switch {
	case !slices.Contains(Kinds, o.Kind):
		return invalid("The kind is all, tool, source, principal or scope.")
	case (o.Kind == "all") != (o.Name == ""):
		return invalid("A tool, source, principal or scope needs its name, and all takes none.")
	case o.Kind == "scope":
		return checkScope(o.Name, o.Note)
	}
	return check(o.Name, o.Note)
}

func (o Order) target() *oversightv1.Target { return &oversightv1.Target{Kind: o.Kind, Name: o.Name} }

// Approvals returns the calls that wait.
func (c *Client) Approvals(ctx context.Context, caller *privacyv1.Caller) (Approvals, error) {
	res, err := call(ctx, caller, nil, c.privacy.ListApprovals, &oversightv1.ListApprovalsRequest{})
	return Approvals{each(res.GetApprovals(), approvalOf), res.GetTruncated()}, err
}

// Decide approves or rejects a call.
func (c *Client) Decide(ctx context.Context, caller *privacyv1.Caller, id string, approve bool, note string) (Approval, error) {
	res, err := call(ctx, caller, check(id, note), c.privacy.DecideApproval,
		&oversightv1.DecideApprovalRequest{Person: personOf(caller), Id: id, Approve: approve, Note: note})
	return approvalOf(res.GetApproval()), err
}

// Pauses returns what is paused.
func (c *Client) Pauses(ctx context.Context, caller *privacyv1.Caller) ([]Pause, error) {
	res, err := call(ctx, caller, nil, c.privacy.ListPauses, &oversightv1.ListPausesRequest{})
	return each(res.GetPauses(), pauseOf), err
}

// Pause returns nil once no replica can release what the order covers.
func (c *Client) Pause(ctx context.Context, caller *privacyv1.Caller, o Order) error {
	_, err := call(ctx, caller, o.Check(), c.privacy.Pause, &oversightv1.PauseRequest{Person: personOf(caller), Target: o.target(), Note: o.Note})
	return err
}

// Resume lifts a pause.
func (c *Client) Resume(ctx context.Context, caller *privacyv1.Caller, o Order) error {
	_, err := call(ctx, caller, o.Check(), c.privacy.Resume, &oversightv1.ResumeRequest{Person: personOf(caller), Target: o.target(), Note: o.Note})
	return err
}

// Close ends a scope for good.
func (c *Client) Close(ctx context.Context, caller *privacyv1.Caller, id, note string) error {
	_, err := call(ctx, caller, checkScope(id, note), c.privacy.CloseScope, &oversightv1.CloseScopeRequest{Person: personOf(caller), ScopeId: id, Note: note})
	return err
}

// Scopes returns the budget use of one scope or, with no id, of the latest.
func (c *Client) Scopes(ctx context.Context, caller *privacyv1.Caller, id string) ([]ScopeUse, error) {
	var fault error
	if id != "" {
		fault = checkScope(id, "")
	}
	res, err := call(ctx, caller, fault, c.privacy.ListScopes, &oversightv1.ListScopesRequest{ScopeId: id})
	return each(res.GetScopes(), scopeUseOf), err
}
