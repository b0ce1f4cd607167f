package foureyes

import (
	"context"
	"time"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// Decide approves someone else's request, or rejects it without a reason. An approved
// purge takes effect at once, and an approved permit's hours start.
func (d *Desk) Decide(ctx context.Context, caller *privacyv1.Caller, id string, approve bool) (store.Request, error) {
	if !approve {
		return d.Reject(ctx, caller, id, "")
	}
	if err := d.checkApproving(ctx, caller, id); err != nil {
		return store.Request{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToDecide(caller, id)
	if err != nil {
		return store.Request{}, err
	}

	r.Decider = auditlog.ActorOf(caller)
	if r.Kind == store.Purge {
		return d.purge(ctx, caller, r)
	}
	r.Status = store.Approved
	if r.Kind == store.Permit {
		r.Expires = d.Now().UTC().Add(time.Duration(r.Hours) * time.Hour)
	}
	if err := d.recordAndSave(ctx, eventOf(auditlog.ReidentApprove, caller, r), r); err != nil {
		return store.Request{}, err
	}
	return r.Public(), nil
}

// purge saves the request last. If it stops halfway, the request is still pending,
// and approving it again finishes the purge.
func (d *Desk) purge(ctx context.Context, caller *privacyv1.Caller, r store.Request) (store.Request, error) {
	id, err := scope.Parse(r.Scope)
	if err != nil {
		return store.Request{}, err
	}
	if err := d.record(ctx, eventOf(auditlog.ReidentPurge, caller, r)); err != nil {
		return store.Request{}, err
	}
	if err := d.Vault.Purge(id); err != nil {
		return store.Request{}, err
	}
	r.Status = store.Purged
	if err := d.Vault.Save(r); err != nil {
		return store.Request{}, err
	}
	return r, nil
}

// Reject refuses someone else's request. The requester is shown the reason, which may be empty.
func (d *Desk) Reject(ctx context.Context, caller *privacyv1.Caller, id, reason string) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToDecide(caller, id)
	if err != nil {
		return store.Request{}, err
	}
	r.Reason, err = readRemark(reason)
	if err != nil {
		return store.Request{}, err
	}

	r.Decider = auditlog.ActorOf(caller)
	r.Status = store.Rejected
	if err := d.recordAndSave(ctx, eventOf(auditlog.ReidentReject, caller, r), r); err != nil {
		return store.Request{}, err
	}
	return r.Public(), nil
}

// Cancel withdraws one of the caller's open requests. A permit gets back nothing that the request was charged.
func (d *Desk) Cancel(ctx context.Context, caller *privacyv1.Caller, id string) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToView(caller, id)
	if err != nil {
		return store.Request{}, err
	}
	if err := checkCancel(caller, r); err != nil {
		return store.Request{}, err
	}
	r.Status = store.Cancelled
	return d.close(ctx, eventOf(auditlog.ReidentCancel, caller, r), r)
}

// End ends a permit before its hours are over.
func (d *Desk) End(ctx context.Context, caller *privacyv1.Caller, id string) (store.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, err := d.findToView(caller, id)
	if err != nil {
		return store.Request{}, err
	}
	if err := checkEnd(caller, r); err != nil {
		return store.Request{}, err
	}
	r.Status = store.Ended
	r.EndedBy = auditlog.ActorOf(caller)
	return d.close(ctx, eventOf(auditlog.PermitEnd, caller, r), r)
}

// close saves a request that is no longer open. If it is a permit, the requests
// that it approved and nobody has collected end in the same write.
func (d *Desk) close(ctx context.Context, event auditlog.Event, r store.Request) (store.Request, error) {
	open, err := d.Vault.OpenRequests()
	if err != nil {
		return store.Request{}, err
	}
	changed := []store.Request{r}
	for _, other := range open {
		if other.PermitID == r.ID {
			other.Status = store.Ended
			changed = append(changed, other)
		}
	}
	if err := d.recordAndSave(ctx, event, changed...); err != nil {
		return store.Request{}, err
	}
	return r.Public(), nil
}

// Sought shows whom an exposure or a lookup names to someone who has to decide it.
// That is what the requester typed, and says nothing of the index or the sources.
func (d *Desk) Sought(ctx context.Context, caller *privacyv1.Caller, id string) (store.Sought, error) {
	r, err := d.findToDecide(caller, id)
	if err != nil {
		return store.Sought{}, err
	}
	if r.Kind != store.Exposure && r.Kind != store.Lookup {
		return store.Sought{}, outcome.NotFound
	}
	if err := d.record(ctx, eventOf(auditlog.ReidentView, caller, r)); err != nil {
		return store.Sought{}, err
	}
	return r.Private.Sought, nil
}
