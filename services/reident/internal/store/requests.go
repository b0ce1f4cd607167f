package store

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/auditlog"
	"github.com/dataprism-go/dataprism/internal/tag"
)

// Status is how far a request has come.
type Status string

// The statuses.
const (
	Pending   Status = "PENDING"
	Approved  Status = "APPROVED"
	Rejected  Status = "REJECTED"
	Collected Status = "COLLECTED"
)

// Request asks who is behind one tag. It never holds the answer.
type Request struct {
	ID        string         `json:"id"`
	Status    Status         `json:"status"`
	Scope     string         `json:"scopeId"`
	Case      string         `json:"caseId,omitempty"`
	Tag       tag.Tag        `json:"tag"`
	Purpose   string         `json:"purpose"`
	Requester auditlog.Actor `json:"requester"`
	Decider   auditlog.Actor `json:"decider,omitzero"`
	Created   time.Time      `json:"created"`
	Expires   time.Time      `json:"expires"`
}

// Request returns a request by its id.
func (s *Store) Request(id string) (r Request, found bool, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		found, err = get(s, tx.Bucket(requestsBucket), []byte(id), &r)
		return err
	})
	return r, found, err
}

// Save returns nil once a request is on disk.
func (s *Store) Save(r Request) error {
	return s.db.Update(func(tx *bolt.Tx) error { return put(s, tx.Bucket(requestsBucket), []byte(r.ID), r) })
}

// Unexpired returns the requests that have not expired, the newest first.
func (s *Store) Unexpired(now time.Time) (all []Request, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(requestsBucket)
		cursor := bucket.Cursor()
		// Ids sort by time, so the first expired request ends the search.
		for key, _ := cursor.Last(); key != nil; key, _ = cursor.Prev() {
			var r Request
			if _, err := get(s, bucket, key, &r); err != nil || !now.Before(r.Expires) {
				return err
			}
			all = append(all, r)
		}
		return nil
	})
	return all, err
}
