package exposure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// pairing is the role that some token had, and the one that it has now.
type pairing struct{ was, now *policy.Role }

// pairings covers every token. One with several roles gets the first listed, so
// removing or reordering roles can hand it another.
func pairings(before, after *policy.Policy) (all []pairing) {
	orNobody := func(p *policy.Policy, name string) *policy.Role {
		return cmp.Or(p.RoleFor(name), &policy.Role{Profile: &policy.Profile{}})
	}
	for i := range after.Roles {
		all = append(all, pairing{orNobody(before, after.Roles[i].Key), &after.Roles[i].Value})
	}
	for i := range before.Roles {
		was := &before.Roles[i].Value
		if after.RoleFor(was.Name) == nil {
			all = append(all, pairing{was, orNobody(after, was.Name)})
		}
		for _, later := range before.Roles[i+1:] {
			if now := after.RoleFor(was.Name, later.Key); now != nil && now.Name != was.Name {
				all = append(all, pairing{was, now})
			}
		}
	}
	return all
}

// precedence explains what a token gains by getting another of its roles.
func precedence(p pairing, gained []Shift) []Shift {
	if len(gained) == 0 {
		return nil
	}
	return append([]Shift{{
		Place: Place{Kind: KindRole, Setting: "roles"}, Before: p.was.Name, After: p.now.Name,
		Why: "a token with both gets the first that is listed", File: p.now.File, Line: p.now.Line,
	}}, gained...)
}

func (c *comparison) role() {
	was, now := c.was.view.Role, c.now.view.Role
	note := func(key, before, after, why string) {
		c.note(Place{Kind: KindRole, Setting: key}, now.Key(key), before, after, why)
	}
	if was.Name == "" {
		note("role", "absent", "present", "")
	}
	for _, name := range now.Tools {
		if !slices.Contains(c.was.view.Role.Tools, name) {
			c.note(Place{Kind: KindRole, Setting: "tool " + string(name)}, now.Key("tools"), "not permitted", "permitted", "")
		}
	}
	if now.MayRead("*") && !was.MayRead("*") {
		note("sources", "those listed", "every source", "")
	}
	if now.ShowSourceNames && !was.ShowSourceNames {
		note("show_source_names", "aliases", "names and descriptions", "")
	}
	// The default is a budget for each principal, and a stated number is one that they share.
	unshared := was.Has("real_ids") && !now.Has("real_ids") && now.Scope == policy.CaseScope && now.RealIDs > 0
	if now.RealIDs > was.RealIDs || unshared {
		note("real_ids", RealIDs(was), RealIDs(now), "")
	}
	if len(was.Tools) == 0 { // the rest has nothing to be compared with
		return
	}
	if was.Scope != now.Scope {
		note("scope", string(was.Scope), string(now.Scope), map[policy.ScopeKind]string{
			policy.CaseScope:      "pseudonyms last for the whole case, and are shared within it",
			policy.PrincipalScope: "no case is needed, and budgets start again each day",
		}[now.Scope])
	}
	if was.Purpose == "" && now.Purpose != "" {
		note("purpose", "none", now.Purpose, "a token needs no purpose claim")
	}
	if now.Profile.OmitUnclassified && !was.Profile.OmitUnclassified {
		c.note(Place{Kind: KindRole, Setting: "unclassified"}, now.Key("profile"), "refuse", "redact", "a reply with a field that has no rule is no longer refused")
	}
	if from, to := c.was.view, c.now.view; to.approvalFrom() > from.approvalFrom() {
		key := "approval_from"
		if now.BreakGlass {
			key = "break_glass"
		}
		c.note(Place{Kind: KindApproval, Setting: "approval"}, now.Key(key), from.Approval(), to.Approval(), "")
	}
	c.everyRole()
}

// everyRole compares what is set once for all roles.
func (c *comparison) everyRole() {
	was, now := c.was.Policy, c.now.Policy
	for _, purpose := range now.Purposes {
		if !slices.Contains(was.Purposes, purpose) {
			c.note(Place{Kind: KindRole, Setting: "purpose " + purpose}, now.Key("purposes"), "not allowed", "allowed", "")
		}
	}
	before := yamlconf.Settings(was.Limits)
	for i, limit := range yamlconf.Settings(now.Limits) {
		if limit.Number > before[i].Number {
			c.note(Place{Kind: KindLimit, Setting: limit.Key}, now.Limits.Key(limit.Key), before[i].Text, limit.Text, "")
		}
	}
	for _, key := range []string{"catalog_dir", "policy_file"} {
		if c.now.Reads[key] != c.was.Reads[key] {
			c.note(Place{Kind: KindSource, Setting: key}, yamlconf.Pos{}, "", "", "privacy's config points somewhere else, and what is there has not been compared")
		}
	}
}

// RealIDs says how many real ids a role may try in a scope.
func RealIDs(role *policy.Role) string {
	if role.Has("real_ids") || role.RealIDs == 0 {
		return strconv.FormatInt(role.RealIDs, 10)
	}
	return fmt.Sprintf("%d for each caller", role.RealIDs)
}

// Approval says which of the role's calls wait for a second person.
func (v View) Approval() string {
	switch tier := v.approvalFrom(); {
	case v.Role.BreakGlass:
		return "none (break glass)"
	case tier == tool.Reidentify:
		return "none"
	default:
		return "from " + string(tier)
	}
}
