package console

import (
	"context"
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/protect/text/principal"
	"github.com/dataprism-go/dataprism/services/reident/internal/foureyes"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/oversight"
)

const scopesInPage = 25

// NoteOn returns the note that was posted for a call or scope.
func (v *visit) NoteOn(id string) string {
	if v.r.PathValue("id") != id {
		return ""
	}
	return v.lines("note")
}

// fetchStatus asks privacy for what every page shows.
func (c *Console) fetchStatus(ctx context.Context, caller *privacyv1.Caller) privacyStatus {
	allPaused, err := c.Oversight.AllPaused(ctx, caller)
	if err != nil {
		return privacyStatus{}
	}
	status := privacyStatus{Known: true, AllPaused: allPaused}
	if !foureyes.IsApprover(caller) {
		return status
	}
	// If the calls cannot be listed, their tab has no count, and their page says why.
	calls, _ := c.Oversight.Approvals(ctx, caller)
	status.Calls.More = calls.Truncated
	for _, call := range calls.Approvals {
		if !principal.MightBeSame(call.Caller.Principal, caller.GetPrincipal()) {
			status.Calls.N++
		}
	}
	return status
}

func (c *Console) calls(v *visit) (err error) {
	v.Calls, err = c.Oversight.Approvals(v.r.Context(), v.Caller)
	return err
}

func (c *Console) decideCall(approve bool) func(*visit) error {
	return func(v *visit) error {
		approval, err := c.Oversight.Decide(v.r.Context(), v.Caller, v.r.PathValue("id"), approve, v.lines("note"))
		return v.done("/calls", strings.ToLower(approval.Status), err)
	}
}

func (c *Console) scopes(v *visit) error {
	query := v.Query()
	page, err := c.Oversight.Scopes(v.r.Context(), v.Caller, oversight.ScopeQuery{
		ID:        strings.TrimSpace(query.Get("scopeId")),
		Case:      strings.TrimSpace(query.Get("caseId")),
		Principal: strings.TrimSpace(query.Get("principal")),
		Cursor:    query.Get("cursor"),
		Limit:     scopesInPage,
	})
	if err != nil {
		return err
	}
	v.Scopes = page.Scopes

	query.Del("done")
	if query.Has("cursor") {
		query.Del("cursor")
		v.FirstPage = "/scopes?" + query.Encode()
	}
	if page.Next != "" {
		query.Set("cursor", page.Next)
		v.NextPage = "/scopes?" + query.Encode()
	}
	return nil
}

func (c *Console) closeScope(v *visit) error {
	if err := v.confirmed(); err != nil {
		return err
	}
	err := c.Oversight.Close(v.r.Context(), v.Caller, v.r.PathValue("id"), v.lines("note"))
	return v.done("/scopes", "closed", err)
}

func (c *Console) pauses(v *visit) (err error) {
	v.Pauses, err = c.Oversight.Pauses(v.r.Context(), v.Caller)
	return err
}

// OffersPauseAll is false once the pause that this person would order is in force.
func (v *visit) OffersPauseAll() bool {
	tenant := ""
	if v.Confined {
		tenant = v.Caller.GetTenant()
	}
	return !slices.ContainsFunc(v.Pauses, func(p oversight.Pause) bool { return p.Kind == "all" && p.Tenant == tenant })
}

func (c *Console) pause(v *visit) error {
	if !foureyes.IsApprover(v.Caller) {
		return outcome.RoleRequired
	}
	// The name is trimmed, since a pasted space would pause a name that nobody has.
	order := oversight.Order{Kind: v.Form.Get("kind"), Name: v.field("name"), Note: v.lines("note")}
	if order.Kind == "all" && !v.Form.Has("confirm") {
		return outcome.InvalidArgument.Because("This stops every agent. Tick the box to confirm it.")
	}
	return v.done("/pauses", "paused", c.Oversight.Pause(v.r.Context(), v.Caller, order))
}

// resume names a pause exactly as it was listed.
func (c *Console) resume(v *visit) error {
	order := oversight.Order{Kind: v.Form.Get("kind"), Name: v.Form.Get("name"), Tenant: v.Form.Get("tenant"), Note: v.lines("note")}
	return v.done("/pauses", "resumed", c.Oversight.Resume(v.r.Context(), v.Caller, order))
}

func (c *Console) checkpoint(v *visit) (err error) {
	v.Checkpoint, err = c.Witness.Latest(v.r.Context(), v.Caller)
	return err
}
