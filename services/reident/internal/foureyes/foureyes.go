// Package foureyes is the rule that one person asks, another approves, and the
// first collects once.
//
// Each step is checked by a rule in rules.go, then recorded in the audit log, and
// only then saved. So a step that cannot be recorded has no effect. A step can be
// recorded and then fail to be saved; the person gets an error, and may repeat it.
package foureyes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
	"github.com/dataprism-go/dataprism/services/reident/internal/vault"
)

// Desk handles requests. It is safe for concurrent use.
type Desk struct {
	Vault *vault.Vault
	// Record returns nil once an event is durable.
	Record func(context.Context, auditlog.Event) error
	// Settle returns nil once the vault has every entry that privacy has sent.
	Settle func(context.Context) error
	Now    func() time.Time
	// Realm is where the cases of MCP callers are unique.
	Realm      scope.Realm
	Purposes   []string
	Lifetime   time.Duration
	MaxPending int

	// mu is held from a step's check until its effect is saved. Otherwise two calls
	// could both find a request approved, and both collect it.
	mu sync.Mutex
}

// Ask opens a request. It does not look at the index, so it cannot be used to
// find out whether a pseudonym or a person exists.
func (d *Desk) Ask(ctx context.Context, caller *privacyv1.Caller, kind store.Kind, q Question) (store.Request, error) {
	if !IsRequester(caller) {
		return store.Request{}, outcome.RoleRequired
	}
	r, err := q.request(kind, d.Realm, caller.GetTenant())
	if err != nil {
		return store.Request{}, err
	}
	if !slices.Contains(d.Purposes, q.Purpose) {
		return store.Request{}, outcome.PurposeNotAllowed
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	pending, err := d.Vault.CountPending(func(other store.Request) bool { return Owns(caller, other) })
	if err != nil {
		return store.Request{}, err
	}
	if pending >= d.MaxPending {
		return store.Request{}, outcome.TooManyPending
	}

	r.ID = auditlog.NewID()
	r.Status = store.Pending
	r.Requester = auditlog.ActorOf(caller)
	r.Created = d.Now().UTC()
	r.Expires = r.Created.Add(d.Lifetime)
	if err := d.recordAndSave(ctx, auditlog.ReidentRequest, caller, r); err != nil {
		return store.Request{}, err
	}
	return r, nil
}

// Decide approves or rejects someone else's request. An approved purge takes effect at once.
func (d *Desk) Decide(ctx context.Context, caller *privacyv1.Caller, id string, approve bool) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToDecide(caller, id)
	if err != nil {
		return store.Request{}, err
	}

	r.Decider = auditlog.ActorOf(caller)
	switch {
	case !approve:
		r.Status = store.Rejected
		err = d.recordAndSave(ctx, auditlog.ReidentReject, caller, r)
	case r.Kind == store.Purge:
		r.Status = store.Purged
		err = d.purge(ctx, caller, r)
	default:
		r.Status = store.Approved
		err = d.recordAndSave(ctx, auditlog.ReidentApprove, caller, r)
	}
	if err != nil {
		return store.Request{}, err
	}
	return r, nil
}

// purge saves the request last. If it stops halfway, the request is still pending,
// and approving it again finishes the purge.
func (d *Desk) purge(ctx context.Context, caller *privacyv1.Caller, r store.Request) error {
	id, err := scope.Parse(r.Scope)
	if err != nil {
		return err
	}
	if err := d.record(ctx, auditlog.ReidentPurge, caller, r); err != nil {
		return err
	}
	if err := d.Vault.Purge(id); err != nil {
		return err
	}
	return d.Vault.Save(r)
}

// Answer is a Subject for a re-identification, and Sightings for an exposure.
type Answer struct {
	Kind      store.Kind
	Subject   store.Subject
	Sightings []store.Sighting
}

// Collect gives the answer to the requester, once. The request is saved as collected
// before the answer is returned, so an answer that is lost on the way needs a new
// request. A tag that is not in the index leaves the request approved, since its
// entry may still be on the bus.
func (d *Desk) Collect(ctx context.Context, caller *privacyv1.Caller, id string) (Answer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToCollect(caller, id)
	if err != nil {
		return Answer{}, err
	}

	answer := Answer{Kind: r.Kind}
	var step auditlog.Kind
	if r.Kind == store.Exposure {
		step = auditlog.ReidentExpose
		answer.Sightings, err = d.sightings(ctx, r.Sought)
	} else {
		step = auditlog.ReidentCollect
		answer.Subject, err = d.resolve(ctx, r)
	}
	if err != nil {
		return Answer{}, err
	}

	r.Status = store.Collected
	if err := d.recordAndSave(ctx, step, caller, r); err != nil {
		return Answer{}, err
	}
	return answer, nil
}

// sightings refuses while the index is behind. The list can be collected only once,
// and nothing in it would show that it is incomplete.
func (d *Desk) sightings(ctx context.Context, sought store.Subject) ([]store.Sighting, error) {
	if err := d.Settle(ctx); err != nil {
		return nil, fmt.Errorf("the index lacks entries that are still on the bus: %w", err)
	}
	return d.Vault.Sightings(sought)
}

func (d *Desk) resolve(ctx context.Context, r store.Request) (store.Subject, error) {
	id, err := scope.Parse(r.Scope)
	if err != nil {
		return store.Subject{}, err
	}
	_ = d.Settle(ctx) // a feed that is stuck must not keep earlier entries from being reversed
	subject, err := d.Vault.Resolve(id, r.Tag)
	if errors.Is(err, store.ErrUnknown) {
		return store.Subject{}, outcome.UnknownPseudonym
	}
	if errors.Is(err, store.ErrAmbiguous) {
		return store.Subject{}, outcome.AmbiguousPseudonym
	}
	return subject, err
}

// Sought shows whom an exposure request names to someone who has to decide it.
// That is what the requester typed, and says nothing of the index.
func (d *Desk) Sought(ctx context.Context, caller *privacyv1.Caller, id string) (store.Subject, error) {
	r, err := d.findToDecide(caller, id)
	if err != nil {
		return store.Subject{}, err
	}
	if r.Kind != store.Exposure {
		return store.Subject{}, outcome.NotFound
	}
	if err := d.record(ctx, auditlog.ReidentView, caller, r); err != nil {
		return store.Subject{}, err
	}
	return r.Sought, nil
}

// View shows a request to its requester, or to an approver who has to judge it.
// Anyone else is told that there is no such request.
func (d *Desk) View(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.find(id)
	if err != nil && IsApprover(caller) {
		return store.Request{}, err
	}
	if err != nil || !mayView(caller, r) {
		return store.Request{}, outcome.NotFound
	}
	return r, nil
}

// List returns what View would show: the open requests first, each part newest first.
func (d *Desk) List(caller *privacyv1.Caller) (Listing, error) {
	if !IsRequester(caller) && !IsApprover(caller) {
		return Listing{}, outcome.RoleRequired
	}
	all, err := d.Vault.Requests()
	if err != nil {
		return Listing{}, err
	}
	return listFor(caller, all), nil
}

// find returns a request that has not expired.
func (d *Desk) find(id string) (store.Request, error) {
	r, found, err := d.Vault.Request(id)
	if err != nil {
		return store.Request{}, err
	}
	if !found {
		return store.Request{}, outcome.NotFound
	}
	if err := checkUnexpired(r, d.Now()); err != nil {
		return store.Request{}, err
	}
	return r, nil
}

// findToDecide returns a request that the caller may decide. Someone without the
// role does not learn whether another person's request exists.
func (d *Desk) findToDecide(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.find(id)
	if err != nil && !IsApprover(caller) {
		return store.Request{}, outcome.RoleRequired
	}
	if err != nil {
		return store.Request{}, err
	}
	if err := checkDecide(caller, r); err != nil {
		return store.Request{}, err
	}
	return r, nil
}

// findToCollect returns a request that the caller may collect. Someone without the
// role does not learn whether it exists.
func (d *Desk) findToCollect(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.find(id)
	if err != nil && !IsRequester(caller) {
		return store.Request{}, outcome.RoleRequired
	}
	if err != nil {
		return store.Request{}, err
	}
	if err := checkCollect(caller, r); err != nil {
		return store.Request{}, err
	}
	return r, nil
}

func (d *Desk) recordAndSave(ctx context.Context, step auditlog.Kind, caller *privacyv1.Caller, r store.Request) error {
	if err := d.record(ctx, step, caller, r); err != nil {
		return err
	}
	return d.Vault.Save(r)
}

// record writes a step to the audit log. The event holds nothing that was typed about
// the person sought, not even the entity type, which could be an id in the wrong field.
func (d *Desk) record(ctx context.Context, step auditlog.Kind, caller *privacyv1.Caller, r store.Request) error {
	event := auditlog.Event{
		Kind:      step,
		Decision:  auditlog.Accept,
		Actor:     auditlog.ActorOf(caller),
		RequestID: r.ID,
		Purpose:   r.Purpose,
		Case:      r.Case,
		Scope:     r.Scope,
		Subject:   r.Tag,
	}
	if r.Kind == store.Purge {
		event.Target = auditlog.Target{Kind: auditlog.TargetScope, Name: r.Scope}
	}
	if err := d.Record(ctx, event); err != nil {
		return fmt.Errorf("%w: %w", outcome.AuditUnavailable, err)
	}
	return nil
}
