package api

import (
	"context"
	"net/http"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
)

// Note is the body of a decision on a call, and of the closing of a scope.
type Note struct {
	Note string `json:"note,omitempty"`
}

func (a *API) approvals(c call) error {
	queue, err := a.Oversight.Approvals(c.Context(), c.caller)
	return reply(c, http.StatusOK, queue, err)
}

func (a *API) decideCall(approve bool) step {
	return func(c call) error {
		in, err := read[Note](c, maxBody)
		if err != nil {
			return err
		}
		approval, err := a.Oversight.Decide(c.Context(), c.caller, c.PathValue("id"), approve, in.Note)
		return reply(c, http.StatusOK, Progress{approval.ID, approval.Status}, err)
	}
}

func (a *API) pauses(c call) error {
	pauses, err := a.Oversight.Pauses(c.Context(), c.caller)
	return reply(c, http.StatusOK, pauses, err)
}

func order(give func(context.Context, *privacyv1.Caller, oversight.Order) error, status string) step {
	return func(c call) error {
		in, err := read[oversight.Order](c, maxBody)
		if err != nil {
			return err
		}
		return reply(c, http.StatusOK, Progress{Status: status}, give(c.Context(), c.caller, in))
	}
}

func (a *API) scopes(c call) error {
	scopes, err := a.Oversight.Scopes(c.Context(), c.caller, c.PathValue("id"))
	return reply(c, http.StatusOK, scopes, err)
}

func (a *API) closeScope(c call) error {
	in, err := read[Note](c, maxBody)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, Progress{Status: "CLOSED"}, a.Oversight.Close(c.Context(), c.caller, c.PathValue("id"), in.Note))
}

func (a *API) checkpoint(c call) error {
	latest, err := a.Witness.Latest(c.Context(), c.caller)
	return reply(c, http.StatusOK, latest, err)
}
