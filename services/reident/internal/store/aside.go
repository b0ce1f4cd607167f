package store

import (
	"crypto/sha256"

	bolt "go.etcd.io/bbolt"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
)

func (s *Store) setAside(tx *bolt.Tx, batch Batch) error {
	digest := sha256.Sum256(batch.Unopened)
	return put(s, tx.Bucket(asideBucket), digest[:], batch)
}

// Reconsider indexes, and then forgets, each message set aside that open can read.
func (s *Store) Reconsider(open func(message []byte) ([]*reverseindexv1.Entry, error), tally *Tally) error {
	return walk(s, asideBucket, func(page []item[Batch]) error {
		for _, aside := range page {
			entries, err := open(aside.value.Unopened)
			if err != nil {
				continue
			}
			if err := s.Add([]Batch{{Received: aside.value.Received, Entries: entries}}, 0, tally); err != nil {
				return err
			}
			if err := s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(asideBucket).Delete(aside.key) }); err != nil {
				return err
			}
		}
		return nil
	})
}
