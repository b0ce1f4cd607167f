package oversight

import (
	"context"
	"time"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
)

// WaitingCall is what may be said of an approval to someone who is no approver.
type WaitingCall struct {
	ID        string
	Tool      string
	Requested time.Time
}

// Waiting returns the oldest calls that wait, of every tenant. It is for the webhook, and acts for no person.
func (c *Client) Waiting(ctx context.Context) ([]WaitingCall, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	res, err := c.deployment.ListApprovals(ctx, &oversightv1.ListApprovalsRequest{})
	if err != nil {
		return nil, outcome.PrivacyUnavailable
	}
	return each(res.GetApprovals(), func(a *oversightv1.Approval) WaitingCall {
		return WaitingCall{ID: a.GetId(), Tool: a.GetTool(), Requested: a.GetRequested().AsTime()}
	}), nil
}
