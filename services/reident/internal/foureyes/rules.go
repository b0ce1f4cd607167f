package foureyes

// This file holds every decision about who may do what with a request. Each is a
// pure function, which returns nil or the refusal.

import (
	"slices"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/protect/text/principal"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// IsRequester reports whether someone may ask and collect.
func IsRequester(c *privacyv1.Caller) bool { return slices.Contains(c.GetRoles(), "requester") }

// IsApprover reports whether someone may decide and oversee.
func IsApprover(c *privacyv1.Caller) bool { return slices.Contains(c.GetRoles(), "approver") }

// Owns reports whether someone made a request. Owning gives the right to collect,
// so the tenant and the principal must match exactly. The client is ignored, since
// one person can use several.
func Owns(c *privacyv1.Caller, r store.Request) bool {
	return r.Requester.Tenant == c.GetTenant() && r.Requester.Principal == c.GetPrincipal()
}

// mightBeRequester is looser than Owns, because it takes a right away. One person
// can be in several tenants, and have their name written in several
// ways, so neither difference proves that the caller is a second person.
func mightBeRequester(c *privacyv1.Caller, r store.Request) bool {
	return principal.MightBeSame(r.Requester.Principal, c.GetPrincipal())
}

// MayDecide reports whether a request waits for this person.
func MayDecide(c *privacyv1.Caller, r store.Request) bool { return checkDecide(c, r) == nil }

// mayView lets a requester see their own requests, and an approver all of them.
func mayView(c *privacyv1.Caller, r store.Request) bool { return IsApprover(c) || Owns(c, r) }

// checkUnexpired comes before every other check of a request.
func checkUnexpired(r store.Request, now time.Time) error {
	if !now.Before(r.Expires) {
		return outcome.Expired
	}
	return nil
}

// checkDecide is the four-eyes rule: a pending request is decided by an approver
// who is not its requester.
func checkDecide(c *privacyv1.Caller, r store.Request) error {
	if mightBeRequester(c, r) {
		return outcome.SelfApproval
	}
	if !IsApprover(c) {
		return outcome.RoleRequired
	}
	switch r.Status {
	case store.Pending:
		return nil
	case store.Void:
		return outcome.Voided
	default:
		return outcome.AlreadyDecided
	}
}

// checkCollect gives an approved request's answer to its requester, and only once.
func checkCollect(c *privacyv1.Caller, r store.Request) error {
	if !IsRequester(c) {
		return outcome.RoleRequired
	}
	if !Owns(c, r) {
		return outcome.NotRequester
	}
	switch r.Status {
	case store.Approved:
		return nil
	case store.Collected:
		return outcome.AlreadyCollected
	case store.Void:
		return outcome.Voided
	default:
		return outcome.NotApproved
	}
}

const maxListed = 500

// Listing is some of the requests that have not expired.
type Listing struct {
	Requests  []store.Request `json:"requests"`
	Truncated bool            `json:"truncated"`
}

// listFor returns the requests that someone may view. The open ones come first, so
// that a list which is cut short loses ended requests before those that wait.
func listFor(c *privacyv1.Caller, all []store.Request) Listing {
	var open, ended []store.Request
	for _, r := range all {
		if !mayView(c, r) {
			continue
		}
		if r.Status.Open() {
			open = append(open, r)
		} else {
			ended = append(ended, r)
		}
	}
	visible := append(open, ended...)
	if len(visible) > maxListed {
		return Listing{Requests: visible[:maxListed], Truncated: true}
	}
	return Listing{Requests: visible}
}
