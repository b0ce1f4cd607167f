package store

import (
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// Kind is what a request asks for.
type Kind string

// The kinds.
const (
	// Reidentification asks who is behind one tag.
	Reidentification Kind = "reidentification"
	// Exposure asks in which scopes a subject was seen.
	Exposure Kind = "exposure"
	// Purge asks that a scope's entries be deleted.
	Purge Kind = "purge"
)

// Status is how far a request has come.
type Status string

// The statuses.
const (
	Pending   Status = "PENDING"
	Approved  Status = "APPROVED"
	Rejected  Status = "REJECTED"
	Collected Status = "COLLECTED"
	Purged    Status = "PURGED"
	// Void is a request that was open in a store that was restored.
	Void Status = "VOID"
)

// Open reports whether a request can still lead to something.
func (s Status) Open() bool { return s == Pending || s == Approved }

// Request never holds its answer.
type Request struct {
	ID     string `json:"id"`
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	Scope  string `json:"scopeId,omitempty"`
	// Case, or Principal with Day, is what Scope was derived from.
	Case       string         `json:"caseId,omitempty"`
	Principal  string         `json:"principal,omitempty"`
	Day        string         `json:"day,omitempty"`
	Tenant     string         `json:"tenant,omitempty"`
	Tag        tag.Tag        `json:"tag,omitempty"`
	EntityType string         `json:"entityType,omitempty"`
	Purpose    string         `json:"purpose"`
	Requester  auditlog.Actor `json:"requester"`
	Decider    auditlog.Actor `json:"decider,omitzero"`
	Created    time.Time      `json:"created"`
	Expires    time.Time      `json:"expires"`
	// Sought is whom an open exposure request is about. No listing shows it.
	Sought Subject `json:"-"`
}

type storedRequest struct {
	Request
	Secret Subject `json:"sought,omitzero"`
}

func (r storedRequest) request() Request {
	r.Sought = r.Secret
	return r.Request
}

// Request returns a request by its id.
func (s *Store) Request(id string) (r Request, found bool, err error) {
	var stored storedRequest
	err = s.db.View(func(tx *bolt.Tx) error {
		found, err = get(s, tx.Bucket(requestsBucket), []byte(id), &stored)
		return err
	})
	return stored.request(), found, err
}

// Save returns the count of steps taken, once a request is on disk.
func (s *Store) Save(r Request) (steps uint64, err error) {
	err = s.db.Update(func(tx *bolt.Tx) error {
		if err := s.putRequest(tx, r); err != nil {
			return err
		}
		return s.move(tx, func(p *Position) { p.Steps++; steps = p.Steps })
	})
	return steps, err
}

func (s *Store) putRequest(tx *bolt.Tx, r Request) error {
	key, stored := []byte(r.ID), storedRequest{Request: r}
	if r.Status.Open() {
		stored.Secret = r.Sought
	}
	if err := put(s, tx.Bucket(requestsBucket), key, stored); err != nil {
		return err
	}
	if r.Status != Pending {
		return tx.Bucket(pendingBucket).Delete(key)
	}
	return put(s, tx.Bucket(pendingBucket), key, r)
}

// CountPending counts the unexpired pending requests that match.
func (s *Store) CountPending(now time.Time, matches func(Request) bool) (n int, err error) {
	err = walk(s, pendingBucket, func(page []item[Request]) error {
		for _, i := range page {
			if now.Before(i.value.Expires) && matches(i.value) {
				n++
			}
		}
		return nil
	})
	return n, err
}

// Unexpired returns the requests that have not expired, the newest first.
func (s *Store) Unexpired(now time.Time) (all []Request, err error) {
	err = walk(s, requestsBucket, func(page []item[storedRequest]) error {
		for _, i := range page {
			if now.Before(i.value.Expires) {
				all = append(all, i.value.request())
			}
		}
		return nil
	})
	slices.Reverse(all) // ids sort by time
	return all, err
}

// VoidOpen ends every open request, and returns how many there were.
func (s *Store) VoidOpen() (n int, err error) {
	err = copyBucket(s, s, requestsBucket, func(tx *bolt.Tx, i item[storedRequest]) error {
		if !i.value.Status.Open() {
			return nil
		}
		n++
		i.value.Status = Void
		return s.putRequest(tx, i.value.request())
	})
	return n, err
}
