package api

import (
	"net/http"

	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// Progress is the reply to an act.
type Progress struct {
	ID     string `json:"id,omitempty"`
	Status string `json:"status"`
}

// Text is a text to find pseudonyms in.
type Text struct {
	Text string `json:"text"`
}

func find(c call) error {
	if !foureyes.IsRequester(c.caller) {
		return outcome.RoleRequired
	}
	in, err := read[Text](c, maxTextBody)
	if err != nil {
		return err
	}
	found, err := foureyes.Find(in.Text)
	return reply(c, http.StatusOK, found, err)
}

func (a *API) ask(kind store.Kind) step {
	return func(c call) error {
		question, err := read[foureyes.Question](c, maxBody)
		if err != nil {
			return err
		}
		r, err := a.Desk.Ask(c.Context(), c.caller, kind, question)
		return reply(c, http.StatusAccepted, Progress{r.ID, string(r.Status)}, err)
	}
}

// onlyReidentification keeps a client that knows of no purges from approving one.
func (a *API) onlyReidentification(do step) step {
	return func(c call) error {
		r, found, err := a.Desk.Vault.Request(c.PathValue("id"))
		if err != nil {
			return err
		}
		if found && r.Kind != store.Reidentification {
			return outcome.NotFound
		}
		return do(c)
	}
}

func (a *API) list(c call) error {
	listing, err := a.Desk.List(c.caller)
	return reply(c, http.StatusOK, listing, err)
}

func (a *API) view(c call) error {
	r, err := a.Desk.View(c.caller, c.PathValue("id"))
	return reply(c, http.StatusOK, r, err)
}

func (a *API) sought(c call) error {
	subject, err := a.Desk.Sought(c.Context(), c.caller, c.PathValue("id"))
	return reply(c, http.StatusOK, subject, err)
}

func (a *API) decide(approve bool) step {
	return func(c call) error {
		r, err := a.Desk.Decide(c.Context(), c.caller, c.PathValue("id"), approve)
		return reply(c, http.StatusOK, Progress{r.ID, string(r.Status)}, err)
	}
}

func (a *API) collect(c call) error {
	answer, err := a.Desk.Collect(c.Context(), c.caller, c.PathValue("id"))
	if answer.Kind == store.Exposure {
		return reply(c, http.StatusOK, answer.Sightings, err)
	}
	return reply(c, http.StatusOK, answer.Subject, err)
}
