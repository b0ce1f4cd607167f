package store

import (
	"crypto/sha256"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/services/reident/internal/boltfile"
)

// defaultAsideLimit is how many bytes of the store the messages that are set aside may take.
const defaultAsideLimit = 256 << 20

// LimitAside replaces the default limit. It must be called before the store is shared.
func (s *Store) LimitAside(bytes int) { s.asideLimit = bytes }

func asideKey(batch Batch) []byte {
	digest := sha256.Sum256(batch.Unopened)
	return digest[:]
}

func measureAside(tx *boltfile.Tx) (count, size int) {
	cursor := tx.Bucket(asideBucket).Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		count++
		size += len(value)
	}
	return count, size
}

// setAside keeps each unopened batch until the limit is reached, and drops the rest.
func (s *Store) setAside(tx *boltfile.Tx, unopened []Batch, tally *Tally) error {
	if len(unopened) == 0 {
		return nil
	}
	bucket := tx.Bucket(asideBucket)
	_, size := measureAside(tx)
	for _, batch := range unopened {
		key := asideKey(batch)
		if bucket.Get(key) == nil {
			if size >= s.asideLimit {
				tally.Dropped++
				continue
			}
			if err := put(s, bucket, key, batch); err != nil {
				return err
			}
			size += len(bucket.Get(key))
		}
		tally.SetAside++
		if batch.Genuine {
			tally.Unreadable++
		}
	}
	return nil
}

// Aside returns how many messages are set aside.
func (s *Store) Aside() (count int, err error) {
	err = s.db.View(func(tx *boltfile.Tx) error {
		count, _ = measureAside(tx)
		return nil
	})
	return count, err
}

// DiscardAside deletes the messages that are set aside.
func (s *Store) DiscardAside() error {
	return sweep(s, asideBucket, func(Batch) bool { return true }, deleteFrom(asideBucket))
}

// Reconsider indexes, and then forgets, each message set aside that open can read. Its
// entries count as received when the message was, and those of purged scopes are dropped.
func (s *Store) Reconsider(open func(message []byte) ([]*reverseindexv1.Entry, error), tally *Tally) error {
	return walk(s, asideBucket, func(page []item[Batch]) error {
		var opened []Batch
		var keys [][]byte
		for _, aside := range page {
			entries, err := open(aside.value.Unopened)
			if err != nil {
				continue
			}
			opened = append(opened, Batch{Received: aside.value.Received, Entries: entries})
			keys = append(keys, aside.key)
		}
		if len(opened) == 0 {
			return nil
		}
		if err := s.Add(opened, tally, func(*Position) {}); err != nil {
			return err
		}
		return s.db.Update(func(tx *boltfile.Tx) error {
			for _, key := range keys {
				if err := tx.Bucket(asideBucket).Delete(key); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
