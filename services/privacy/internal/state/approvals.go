package state

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
)

// ApprovalStatus is how far an approval has come.
type ApprovalStatus string

// The statuses.
const (
	Pending  ApprovalStatus = "PENDING"
	Approved ApprovalStatus = "APPROVED"
	Rejected ApprovalStatus = "REJECTED"
	Used     ApprovalStatus = "USED"
)

// Approval is one call that needs a second person.
type Approval struct {
	ID     string         `json:"id"`
	Status ApprovalStatus `json:"status"`
	// Call is the record of the request, which holds no value.
	Call    auditlog.Event `json:"call"`
	Sources []string       `json:"sources"`
	Filters []string       `json:"filters,omitempty"`
	Expires time.Time      `json:"expires"`
	Decider auditlog.Actor `json:"decider,omitzero"`
	Note    string         `json:"note,omitempty"`
}

// ErrNoApproval means that an id names no approval that is still current.
var ErrNoApproval = errors.New("no such approval")

// An id is the call's fingerprint, under which the approval is stored, and a
// random part that tells it from earlier approvals of the same call.
var approvalID = regexp.MustCompile(`^apr_([0-9a-f]{32})_[0-9a-z]{8}$`)

// Claim uses up the approval of a call, if it has one, and returns it as Used.
// Otherwise it returns the one that is pending or rejected, or with isNew the
// request that it has just stored. Of concurrent claims, exactly one uses it.
//
// ask is called before a request is stored, and completes it.
func (s *Store) Claim(ctx context.Context, call string, now time.Time, ask func(*Approval) error) (result Approval, isNew bool, err error) {
	// In turn, so that a burst of retries on one replica makes one request.
	turn := &s.claims[call[0]%byte(len(s.claims))]
	turn.Lock()
	defer turn.Unlock()
	err = update(ctx, s, bus.ApprovalStream, bus.ApprovalPrefix+call, func(a *Approval, _ bool) error {
		defer func() { result = *a }()
		switch isNew = a.Status == Used || !now.Before(a.Expires); {
		case isNew:
			*a = Approval{ID: "apr_" + call + "_" + strings.ToLower(rand.Text()[:8]), Status: Pending}
			return ask(a)
		case a.Status == Approved:
			a.Status = Used
			return nil
		}
		return errUnchanged
	})
	return result, isNew, err
}

// Decide applies decide to an approval, and stores the result.
func (s *Store) Decide(ctx context.Context, id string, decide func(*Approval) error) (result Approval, err error) {
	match := approvalID.FindStringSubmatch(id)
	if match == nil {
		return result, ErrNoApproval
	}
	err = update(ctx, s, bus.ApprovalStream, bus.ApprovalPrefix+match[1], func(a *Approval, _ bool) error {
		if a.ID != id {
			return ErrNoApproval
		}
		defer func() { result = *a }()
		return decide(a)
	})
	return result, err
}

// PendingApprovals returns those that wait, the oldest first.
func (s *Store) PendingApprovals(ctx context.Context, since, now time.Time, limit int) (pending []Approval, truncated bool, err error) {
	selector := bus.Selector{NextOn: bus.ApprovalPrefix + ">", Since: since}
	for lookups := 0; lookups < 5*maxLookups && len(pending) < limit; lookups++ {
		message, err := s.bus.Get(ctx, bus.ApprovalStream, selector)
		if errors.Is(err, bus.ErrNotFound) {
			return pending, false, nil
		} else if err != nil {
			return nil, false, unavailable(err)
		}
		var a Approval
		if err := decode(message.Data, &a); err != nil {
			return nil, false, err
		}
		if a.Status == Pending && now.Before(a.Expires) {
			pending = append(pending, a)
		}
		selector.Seq, selector.Since = message.Seq+1, time.Time{}
	}
	return pending, true, nil
}
