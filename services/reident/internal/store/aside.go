package store

import (
	"crypto/sha256"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
)

// SetAside keeps a message whose signature could not be verified.
func (s *Store) SetAside(message []byte) error {
	digest := sha256.Sum256(message)
	return s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(asideBucket).Put(digest[:], message) })
}

// Reconsider indexes, and then forgets, each message set aside that open can read.
func (s *Store) Reconsider(open func(message []byte) []*reverseindexv1.Entry, now time.Time) error {
	readable := map[string][]*reverseindexv1.Entry{}
	err := s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(asideBucket).ForEach(func(key, message []byte) error {
			if entries := open(slices.Clone(message)); len(entries) > 0 {
				readable[string(key)] = entries
			}
			return nil
		})
	})
	for key, entries := range readable {
		if err == nil {
			_, err = s.Add(entries, now)
		}
		if err == nil {
			err = s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(asideBucket).Delete([]byte(key)) })
		}
	}
	return err
}
