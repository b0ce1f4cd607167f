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
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
	"github.com/dataprism-go/dataprism/services/reident/internal/vault"
)

// Desk handles requests. It is safe for concurrent use.
type Desk struct {
	Vault  *vault.Vault
	Record func(context.Context, auditlog.Event) error
	// Settle returns nil once the vault has every entry that privacy has sent.
	Settle func(context.Context) error
	Now    func() time.Time
	// Realm is where the cases of MCP callers are unique.
	Realm      scope.Realm
	Purposes   []string
	Lifetime   time.Duration
	MaxPending int

	// mu makes each check, its record and its effect one step.
	mu sync.Mutex
}

// Ask opens a request. It does not look at the index, so it cannot be used to
// find out whether a pseudonym or a person exists.
func (d *Desk) Ask(ctx context.Context, caller *privacyv1.Caller, kind store.Kind, q Question) (store.Request, error) {
	if !IsRequester(caller) {
		return store.Request{}, outcome.RoleRequired
	}
	r, err := q.request(kind, d.Realm, caller)
	if err != nil {
		return r, err
	}
	if !slices.Contains(d.Purposes, q.Purpose) {
		return r, outcome.PurposeNotAllowed
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	pending, err := d.Vault.CountPending(func(other store.Request) bool { return Owns(caller, other) })
	if err != nil {
		return r, err
	}
	if pending >= d.MaxPending {
		return r, outcome.TooManyPending
	}
	r.ID, r.Status, r.Requester, r.Created = auditlog.NewID(), store.Pending, auditlog.ActorOf(caller), d.Now().UTC()
	r.Expires = r.Created.Add(d.Lifetime)
	return r, d.commit(ctx, auditlog.ReidentRequest, caller, r)
}

// Decide approves or rejects someone else's request. An approved purge takes effect at once.
func (d *Desk) Decide(ctx context.Context, caller *privacyv1.Caller, id string, approve bool) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.toDecide(caller, id)
	if err != nil {
		return store.Request{}, err
	}
	r.Decider = auditlog.ActorOf(caller)
	switch {
	case !approve:
		r.Status = store.Rejected
		return r, d.commit(ctx, auditlog.ReidentReject, caller, r)
	case r.Kind == store.Purge:
		r.Status = store.Purged
		return r, d.purge(ctx, caller, r)
	}
	r.Status = store.Approved
	return r, d.commit(ctx, auditlog.ReidentApprove, caller, r)
}

func (d *Desk) toDecide(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.current(id)
	switch {
	case err == nil && tooClose(caller, r):
		return r, outcome.SelfApproval
	case !IsApprover(caller):
		return r, outcome.RoleRequired
	case err == nil && r.Status == store.Void:
		return r, outcome.Voided
	case err == nil && r.Status != store.Pending:
		return r, outcome.AlreadyDecided
	}
	return r, err
}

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

// Collect gives the answer to the requester, once. A tag that is not in the
// index leaves the request approved, since its entry may still be on its way.
func (d *Desk) Collect(ctx context.Context, caller *privacyv1.Caller, id string) (Answer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.current(id)
	switch {
	case !IsRequester(caller):
		return Answer{}, outcome.RoleRequired
	case err != nil:
		return Answer{}, err
	case !Owns(caller, r):
		return Answer{}, outcome.NotRequester
	case r.Status == store.Collected:
		return Answer{}, outcome.AlreadyCollected
	case r.Status == store.Void:
		return Answer{}, outcome.Voided
	case r.Status != store.Approved:
		return Answer{}, outcome.NotApproved
	}
	answer, step := Answer{Kind: r.Kind}, auditlog.ReidentCollect
	if r.Kind == store.Exposure {
		step = auditlog.ReidentExpose
		answer.Sightings, err = d.expose(ctx, r)
	} else {
		answer.Subject, err = d.resolve(ctx, r)
	}
	if r.Status = store.Collected; err == nil {
		err = d.commit(ctx, step, caller, r)
	}
	if err != nil {
		return Answer{}, err
	}
	return answer, nil
}

// Sought shows whom an exposure request names to someone who has to decide it.
// That is what the requester typed, and says nothing of the index.
func (d *Desk) Sought(ctx context.Context, caller *privacyv1.Caller, id string) (store.Subject, error) {
	r, err := d.toDecide(caller, id)
	if err == nil && r.Kind != store.Exposure {
		err = outcome.NotFound
	}
	if err == nil {
		err = d.record(ctx, auditlog.ReidentView, caller, r)
	}
	if err != nil {
		return store.Subject{}, err
	}
	return r.Sought, nil
}

// View shows a request to its requester, or to an approver who has to judge it.
func (d *Desk) View(caller *privacyv1.Caller, id string) (store.Request, error) {
	r, err := d.current(id)
	if IsApprover(caller) || err == nil && Owns(caller, r) {
		return r, err
	}
	return store.Request{}, outcome.NotFound
}

const maxListed = 500

// Listing is some of the requests that have not expired.
type Listing struct {
	Requests  []store.Request `json:"requests"`
	Truncated bool            `json:"truncated"`
}

// List returns what View would show: the open requests first, each part newest first.
func (d *Desk) List(caller *privacyv1.Caller) (Listing, error) {
	if !IsRequester(caller) && !IsApprover(caller) {
		return Listing{}, outcome.RoleRequired
	}
	all, err := d.Vault.Requests()
	var open, ended []store.Request
	for _, r := range all {
		switch {
		case !IsApprover(caller) && !Owns(caller, r):
		case r.Status.Open():
			open = append(open, r)
		default:
			ended = append(ended, r)
		}
	}
	all = append(open, ended...)
	return Listing{all[:min(len(all), maxListed)], len(all) > maxListed}, err
}

// expose refuses while the index is behind, since a list that is collected once has to be whole.
func (d *Desk) expose(ctx context.Context, r store.Request) ([]store.Sighting, error) {
	if err := d.Settle(ctx); err != nil {
		return nil, fmt.Errorf("the index lacks entries that are still on the bus: %w", err)
	}
	return d.Vault.Sightings(r.Sought)
}

func (d *Desk) resolve(ctx context.Context, r store.Request) (store.Subject, error) {
	id, err := scope.Parse(r.Scope)
	if err != nil {
		return store.Subject{}, err
	}
	_ = d.Settle(ctx) // a feed that is stuck must not keep earlier entries from being reversed
	subject, err := d.Vault.Resolve(id, r.Tag)
	switch {
	case errors.Is(err, store.ErrUnknown):
		err = outcome.UnknownPseudonym
	case errors.Is(err, store.ErrAmbiguous):
		err = outcome.AmbiguousPseudonym
	}
	return subject, err
}

func (d *Desk) current(id string) (store.Request, error) {
	r, found, err := d.Vault.Request(id)
	switch {
	case err == nil && !found:
		err = outcome.NotFound
	case err == nil && !d.Now().Before(r.Expires):
		err = outcome.Expired
	}
	return r, err
}

func (d *Desk) commit(ctx context.Context, step auditlog.Kind, caller *privacyv1.Caller, r store.Request) error {
	if err := d.record(ctx, step, caller, r); err != nil {
		return err
	}
	return d.Vault.Save(r)
}

// record holds nothing that was typed about the person sought, not even the
// entity type, which could be an id put in the wrong field.
func (d *Desk) record(ctx context.Context, step auditlog.Kind, caller *privacyv1.Caller, r store.Request) error {
	event := auditlog.Event{
		Kind: step, Decision: auditlog.Accept, Actor: auditlog.ActorOf(caller),
		RequestID: r.ID, Purpose: r.Purpose, Case: r.Case, Scope: r.Scope, Subject: r.Tag,
	}
	if r.Kind == store.Purge {
		event.Target = auditlog.Target{Kind: auditlog.TargetScope, Name: r.Scope}
	}
	if err := d.Record(ctx, event); err != nil {
		return fmt.Errorf("%w: %w", outcome.AuditUnavailable, err)
	}
	return nil
}
