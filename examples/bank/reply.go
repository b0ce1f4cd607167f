package bank

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/command/dev/demo"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// draftReply writes to the member of the ring whose payout was held last. The agent
// sees the amount only as a bucket, so it names the field in its place.
func draftReply(ctx context.Context, a *agent, ring []suspect) (string, error) {
	found, err := a.ask(ctx, tool.SearchEntityData, call{
		EntityType: "PAYMENT",
		Filters: []condition{
			{"customer_id", "in", linksOf(ring)},
			{"kind", "in", []string{"payout"}},
			{"status", "in", []string{"held"}},
		},
		Fields:  []string{"id", "customer_id", "payout_iban"},
		OrderBy: []order{{"created_at", "desc"}},
	})
	if err != nil {
		return "", err
	}
	payouts := found.Sources["payments"].Records
	if len(payouts) == 0 {
		return "", errors.New("no payout of the ring is held")
	}
	latest := payouts[0]
	names, err := a.namesOf(ctx, []string{found.Links[latest.CustomerID].SubjectID})
	if err != nil {
		return "", err
	}
	const reply = "Dear %s, we are checking your payout %s\nof £{{%s.amount}} to %s. Please call us."
	return fmt.Sprintf(reply, names[latest.CustomerID], latest.ID, latest.ID, latest.PayoutIBAN), nil
}

// reveal has one person ask for a draft's real values, and another approve. The agent has no part in it.
func reveal(ctx context.Context, d *demo.Deployment, draft string) (string, error) {
	request, err := json.Marshal(map[string]string{
		"caseId":        demo.Case,
		"purpose":       "fraud-review",
		"justification": "To tell a customer that a payout is held",
		"text":          draft,
	})
	if err != nil {
		return "", err
	}
	asked, err := atDesk(ctx, d, "requester", "/v1/reveals", string(request))
	if err != nil {
		return "", err
	}
	if _, err := atDesk(ctx, d, "approver", "/v1/requests/"+asked.ID+"/approve", ""); err != nil {
		return "", err
	}
	revealed, err := atDesk(ctx, d, "requester", "/v1/requests/"+asked.ID+"/collect", "")
	if err != nil {
		return "", err
	}
	if len(revealed.Unresolved) > 0 {
		return "", fmt.Errorf("the reply cannot be sent, since %d of its parts are not real", len(revealed.Unresolved))
	}
	return revealed.Text, nil
}

// atDesk takes one step that has to succeed. Reident is unavailable for a reveal until its index has the agent's latest answers.
func atDesk(ctx context.Context, d *demo.Deployment, who, path, body string) (demo.ReidentReply, error) {
	var reply demo.ReidentReply
	err := demo.Eventually(ctx, func() (done bool, err error) {
		reply, err = d.AskReident(ctx, who, path, body)
		return reply.Code != "UNAVAILABLE", err
	})
	if reply.Code != "" {
		return reply, errors.Join(fmt.Errorf("the desk refused the %s with %s", who, reply.Code), err)
	}
	return reply, err
}
