// Package foureyes is the rule that one person asks, another approves, and the
// first collects once. Every step is recorded before it takes effect.
package foureyes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/scope"
	"github.com/dataprism-go/dataprism/internal/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// Code is a refusal of the re-identification API.
type Code string

// The codes.
const (
	InvalidArgument    Code = "INVALID_ARGUMENT"
	PurposeNotAllowed  Code = "PURPOSE_NOT_ALLOWED"
	RoleRequired       Code = "ROLE_REQUIRED"
	NotFound           Code = "NOT_FOUND"
	SelfApproval       Code = "SELF_APPROVAL"
	AlreadyDecided     Code = "ALREADY_DECIDED"
	NotRequester       Code = "NOT_REQUESTER"
	NotApproved        Code = "NOT_APPROVED"
	AlreadyCollected   Code = "ALREADY_COLLECTED"
	Expired            Code = "EXPIRED"
	TooManyPending     Code = "TOO_MANY_PENDING"
	UnknownPseudonym   Code = "UNKNOWN_PSEUDONYM"
	AmbiguousPseudonym Code = "AMBIGUOUS_PSEUDONYM"
	AuditUnavailable   Code = "AUDIT_UNAVAILABLE"
	Unavailable        Code = "UNAVAILABLE"
)

func (c Code) Error() string { return string(c) }

// The roles of the reident audience.
const (
	requesterRole = "requester"
	approverRole  = "approver"
)

// Desk handles requests. It is safe for concurrent use.
type Desk struct {
	Store      *store.Store
	Record     func(context.Context, auditlog.Event) error
	Now        func() time.Time
	Purposes   []string
	Lifetime   time.Duration
	MaxPending int

	// mu makes each check, its record and its effect one step.
	mu sync.Mutex
}

// Question is what a requester wants to know, and why.
type Question struct {
	Scope   scope.ID
	Case    string
	Tag     tag.Tag
	Purpose string
}

// Ask opens a request. It does not look at the index, so it cannot be used to
// find out whether a pseudonym exists.
func (d *Desk) Ask(ctx context.Context, caller *privacyv1.Caller, q Question) (store.Request, error) {
	if !slices.Contains(caller.GetRoles(), requesterRole) {
		return store.Request{}, RoleRequired
	}
	if !slices.Contains(d.Purposes, q.Purpose) {
		return store.Request{}, PurposeNotAllowed
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.Now().UTC()
	open, err := d.Store.Unexpired(now)
	if err != nil {
		return store.Request{}, err
	}
	open = slices.DeleteFunc(open, func(r store.Request) bool { return r.Status != store.Pending || !samePerson(r.Requester, caller) })
	if len(open) >= d.MaxPending {
		return store.Request{}, TooManyPending
	}
	r := store.Request{
		ID: auditlog.NewID(), Status: store.Pending, Scope: q.Scope.String(), Case: q.Case, Tag: q.Tag, Purpose: q.Purpose,
		Requester: auditlog.ActorOf(caller), Created: now, Expires: now.Add(d.Lifetime),
	}
	return r, d.commit(ctx, auditlog.ReidentRequest, caller, r)
}

// Decide approves or rejects someone else's request.
func (d *Desk) Decide(ctx context.Context, caller *privacyv1.Caller, id string, approve bool) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.current(id)
	switch {
	case err == nil && r.Requester.Principal == caller.GetPrincipal(): // in any tenant: one person can be in several
		return r, SelfApproval
	case !slices.Contains(caller.GetRoles(), approverRole):
		return store.Request{}, RoleRequired
	case err != nil:
		return r, err
	case r.Status != store.Pending:
		return r, AlreadyDecided
	}
	kind := auditlog.ReidentReject
	if r.Status, r.Decider = store.Rejected, auditlog.ActorOf(caller); approve {
		kind, r.Status = auditlog.ReidentApprove, store.Approved
	}
	return r, d.commit(ctx, kind, caller, r)
}

// Collect reveals the subject to the requester, once. A tag that is not in the
// index leaves the request approved, since its entry may still be on its way.
func (d *Desk) Collect(ctx context.Context, caller *privacyv1.Caller, id string) (store.Subject, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.current(id)
	switch {
	case !slices.Contains(caller.GetRoles(), requesterRole):
		return store.Subject{}, RoleRequired
	case err != nil:
		return store.Subject{}, err
	case !samePerson(r.Requester, caller):
		return store.Subject{}, NotRequester
	case r.Status == store.Collected:
		return store.Subject{}, AlreadyCollected
	case r.Status != store.Approved:
		return store.Subject{}, NotApproved
	}
	subject, err := d.resolve(r)
	if err != nil {
		return store.Subject{}, err
	}
	r.Status = store.Collected
	if err := d.commit(ctx, auditlog.ReidentCollect, caller, r); err != nil {
		return store.Subject{}, err
	}
	return subject, nil
}

// View shows a request to its requester, or to an approver who has to judge it.
func (d *Desk) View(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.current(id)
	if slices.Contains(caller.GetRoles(), approverRole) || err == nil && samePerson(r.Requester, caller) {
		return r, err
	}
	return store.Request{}, NotFound
}

func (d *Desk) resolve(r store.Request) (store.Subject, error) {
	id, err := scope.Parse(r.Scope)
	if err != nil {
		return store.Subject{}, err
	}
	subject, err := d.Store.Resolve(id, r.Tag)
	switch {
	case errors.Is(err, store.ErrUnknown):
		err = UnknownPseudonym
	case errors.Is(err, store.ErrAmbiguous):
		err = AmbiguousPseudonym
	}
	return subject, err
}

func (d *Desk) current(id string) (store.Request, error) {
	r, found, err := d.Store.Request(id)
	switch {
	case err == nil && !found:
		err = NotFound
	case err == nil && !d.Now().Before(r.Expires):
		err = Expired
	}
	return r, err
}

func (d *Desk) commit(ctx context.Context, kind auditlog.Kind, caller *privacyv1.Caller, r store.Request) error {
	err := d.Record(ctx, auditlog.Event{
		Kind: kind, Decision: auditlog.Accept, Actor: auditlog.ActorOf(caller),
		RequestID: r.ID, Purpose: r.Purpose, Case: r.Case, Scope: r.Scope, Subject: r.Tag,
	})
	if err != nil {
		return fmt.Errorf("%w: %w", AuditUnavailable, err)
	}
	return d.Store.Save(r)
}

// samePerson ignores the client, since one person can use several.
func samePerson(a auditlog.Actor, b *privacyv1.Caller) bool {
	return a.Tenant == b.GetTenant() && a.Principal == b.GetPrincipal()
}
