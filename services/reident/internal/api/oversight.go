package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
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

// scopes gives the next page in a Link header, as RFC 8288 has it, since its body is a bare list.
func (a *API) scopes(c call) error {
	parameters, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return outcome.InvalidArgument.Because("The query is not well formed.")
	}
	query := oversight.ScopeQuery{
		ID:        c.PathValue("id"),
		Case:      parameters.Get("case"),
		Principal: parameters.Get("principal"),
		Cursor:    parameters.Get("cursor"),
	}
	if limit := parameters.Get("limit"); limit != "" {
		query.Limit, err = strconv.Atoi(limit)
		if err != nil || query.Limit < 1 {
			return oversight.ErrLimit
		}
	}
	page, err := a.Oversight.Scopes(c.Context(), c.caller, query)
	if page.Next != "" {
		parameters.Set("cursor", page.Next)
		c.w.Header().Set("Link", "</v1/scopes?"+parameters.Encode()+`>; rel="next"`)
	}
	return reply(c, http.StatusOK, page.Scopes, err)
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
