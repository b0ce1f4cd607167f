package console

import (
	"strings"

	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// queue is the requests as one person sees them.
type queue struct {
	ToDecide, Own, Others []store.Request
	Truncated             bool
}

func (c *Console) requests(v *visit) error {
	listing, err := c.Desk.List(v.Caller)
	v.Queue.Truncated = listing.Truncated
	for _, r := range listing.Requests {
		switch {
		case foureyes.MayDecide(v.Caller, r):
			v.Queue.ToDecide = append(v.Queue.ToDecide, r)
		case foureyes.Owns(v.Caller, r):
			v.Queue.Own = append(v.Queue.Own, r)
		default:
			v.Queue.Others = append(v.Queue.Others, r)
		}
	}
	return err
}

func mayAsk(v *visit) error {
	if !foureyes.IsRequester(v.Caller) {
		return outcome.RoleRequired
	}
	return nil
}

func loadMentions(v *visit) (err error) {
	if err = mayAsk(v); err == nil {
		v.Mentions, err = foureyes.Find(v.Form.Get("text"))
	}
	return err
}

func find(v *visit) error {
	if err := loadMentions(v); err != nil {
		return err
	}
	if len(v.Mentions) == 0 {
		return outcome.InvalidArgument.Because("The text shows no pseudonym. One looks like SUBJ-7QF2K9XA3M or Rory Vance (7QF2K9XA3M).")
	}
	v.Loaded = true
	v.render("ask")
	return nil
}

func (c *Console) ask(kind store.Kind) func(*visit) error {
	return func(v *visit) error {
		field := func(name string) string { return strings.TrimSpace(v.Form.Get(name)) }
		_, err := c.Desk.Ask(v.r.Context(), v.Caller, kind, foureyes.Question{
			Where:     foureyes.Where{Scope: field("scopeId"), Case: field("caseId"), Principal: field("principal"), Day: field("day"), Tenant: field("tenant")},
			Pseudonym: field("pseudonym"), Purpose: v.Form.Get("purpose"),
			EntityType: field("entityType"), SubjectID: field("subjectId"), Keyspace: field("keyspace"),
		})
		return v.done("/", "asked", err)
	}
}

func (c *Console) decide(approve bool) func(*visit) error {
	return func(v *visit) error {
		id := v.r.PathValue("id")
		if r, err := c.Desk.View(v.Caller, id); err == nil && approve && r.Kind == store.Purge {
			if err := v.confirmed(); err != nil {
				return err
			}
		}
		r, err := c.Desk.Decide(v.r.Context(), v.Caller, id, approve)
		return v.done("/", strings.ToLower(string(r.Status)), err)
	}
}

func (c *Console) sought(v *visit) (err error) {
	id := v.r.PathValue("id")
	if v.Request, err = c.Desk.View(v.Caller, id); err != nil {
		return err
	}
	sought, err := c.Desk.Sought(v.r.Context(), v.Caller, id)
	if err == nil {
		v.Answer.Subject = sought.Subject()
		v.render("sought")
	}
	return err
}

// collect answers the POST itself: no URL ever leads to an id.
func (c *Console) collect(v *visit) (err error) {
	id := v.r.PathValue("id")
	if v.Request, err = c.Desk.View(v.Caller, id); err != nil {
		return err
	}
	if v.Answer, err = c.Desk.Collect(v.r.Context(), v.Caller, id); err != nil {
		return err
	}
	var text strings.Builder
	if err = cli.PrintJSON(&text, v.Answer.Sightings); err == nil {
		v.AnswerJSON = text.String()
		v.render("answer")
	}
	return err
}
