package foureyes

import (
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// IsRequester reports whether someone may ask and collect.
func IsRequester(c *privacyv1.Caller) bool { return slices.Contains(c.GetRoles(), "requester") }

// IsApprover reports whether someone may decide and oversee.
func IsApprover(c *privacyv1.Caller) bool { return slices.Contains(c.GetRoles(), "approver") }

// Owns reports whether someone made a request. It ignores the client, since one
// person can use several.
func Owns(c *privacyv1.Caller, r store.Request) bool {
	return r.Requester.Tenant == c.GetTenant() && r.Requester.Principal == c.GetPrincipal()
}

// MayDecide reports whether a request waits for this person.
func MayDecide(c *privacyv1.Caller, r store.Request) bool {
	return IsApprover(c) && r.Status == store.Pending && !tooClose(c, r)
}

// tooClose ignores the tenant and letter case as well: one person can be in
// several tenants, and an email claim keeps the case that was typed.
func tooClose(c *privacyv1.Caller, r store.Request) bool {
	return strings.EqualFold(r.Requester.Principal, c.GetPrincipal())
}
