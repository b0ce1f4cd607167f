package console

import (
	"context"
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
)

// note undoes the CRLF that a browser sends for a new line.
func (v *visit) note() string { return strings.ReplaceAll(v.Form.Get("note"), "\r\n", "\n") }

// NoteOn returns the note that was posted for a call or scope.
func (v *visit) NoteOn(id string) string {
	if v.r.PathValue("id") != id {
		return ""
	}
	return v.note()
}

func (c *Console) calls(v *visit) (err error) {
	v.Calls, err = c.Oversight.Approvals(v.r.Context(), v.Caller)
	return err
}

func (c *Console) decideCall(approve bool) func(*visit) error {
	return func(v *visit) error {
		approval, err := c.Oversight.Decide(v.r.Context(), v.Caller, v.r.PathValue("id"), approve, v.note())
		return v.done("/calls", strings.ToLower(approval.Status), err)
	}
}

func (c *Console) scopes(v *visit) (err error) {
	page, err := c.Oversight.Scopes(v.r.Context(), v.Caller, oversight.ScopeQuery{ID: strings.TrimSpace(v.r.URL.Query().Get("scopeId"))})
	v.Scopes = page.Scopes
	return err
}

func (c *Console) closeScope(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	return v.done("/scopes", "closed", c.Oversight.Close(v.r.Context(), v.Caller, v.r.PathValue("id"), v.note()))
}

func (c *Console) pauses(v *visit) (err error) {
	v.Pauses, err = c.Oversight.Pauses(v.r.Context(), v.Caller)
	v.AllPaused = slices.ContainsFunc(v.Pauses, func(p oversight.Pause) bool { return p.Kind == "all" })
	return err
}

func order(give func(context.Context, *privacyv1.Caller, oversight.Order) error, notice string) func(*visit) error {
	return func(v *visit) error {
		o := oversight.Order{Kind: v.Form.Get("kind"), Name: v.Form.Get("name"), Note: v.note()}
		// A pasted space would pause a name that nobody has; a resumption names a pause exactly.
		if notice == "paused" {
			o.Name = strings.TrimSpace(o.Name)
		}
		return v.done("/pauses", notice, give(v.r.Context(), v.Caller, o))
	}
}

func (c *Console) checkpoint(v *visit) (err error) {
	v.Checkpoint, err = c.Witness.Latest(v.r.Context(), v.Caller)
	return err
}
