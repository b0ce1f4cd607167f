package admission

import (
	"cmp"
	"slices"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// rights is what a token and the policy allow for one call.
type rights struct {
	tool    tool.Name
	role    *policy.Role
	purpose string
}

// authorise needs nothing but the token's claims and the policy. With a refusal it
// returns as much as it had established, for the record.
func authorise(pol *policy.Policy, caller *privacyv1.Caller, toolName string) (rights, error) {
	var r rights

	spec, known := tool.Lookup(toolName)
	if !known {
		return r, refusal.InvalidArgument
	}
	r.tool = spec.Name
	if caller.GetPrincipal() == "" {
		return r, refusal.InvalidArgument
	}

	r.role = pol.RoleFor(caller.GetRoles()...)
	if r.role == nil {
		return r, refusal.ToolNotPermitted
	}
	if !mayUse(r.role, r.tool) {
		return r, refusal.ToolNotListed.In("", toolNames(r.role)...)
	}

	r.purpose = cmp.Or(caller.GetPurpose(), r.role.Purpose)
	if r.purpose == "" || !slices.Contains(pol.Purposes, r.purpose) {
		return r, refusal.PurposeNotAllowed
	}

	if r.role.Scope == policy.CaseScope && caller.GetCaseId() == "" {
		return r, refusal.CaseRequired
	}
	return r, nil
}

// mayUse is false for a nil role, which is what a caller with no role of the policy has.
func mayUse(role *policy.Role, name tool.Name) bool {
	return role != nil && slices.Contains(role.Tools, name)
}

func toolNames(role *policy.Role) []string {
	names := make([]string, len(role.Tools))
	for i, name := range role.Tools {
		names[i] = string(name)
	}
	return names
}
