package store

import (
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/keys"
	"github.com/dataprism-go/dataprism/internal/scope"
	"github.com/dataprism-go/dataprism/internal/tag"
)

const padBlock = 128

// Errors of Resolve.
var (
	ErrUnknown   = errors.New("the index holds no such tag in this scope")
	ErrAmbiguous = errors.New("two subjects share this tag")
)

// Subject is a real identity.
type Subject struct {
	EntityType string `json:"entityType"`
	ID         string `json:"subjectId"`
	// Keyspace names the source whose own key the id is, if it is not canonical.
	Keyspace string `json:"keyspace,omitempty"`
}

// entry holds more than one subject only if tags collide.
type entry struct {
	Subjects []Subject `json:"subjects"`
	Added    time.Time `json:"added"`
}

// indexKey starts with the scope, so that a scope's entries lie together.
func (s *Store) indexKey(id scope.ID, t tag.Tag) []byte {
	scopePart, tagPart := s.lookup.MAC("scope", string(id[:])), s.lookup.MAC("tag", string(id[:]), string(t))
	return slices.Concat(scopePart[:16], tagPart[:16])
}

// Add stores entries, all or none, and returns how many tags it found shared.
// Adding an entry again changes nothing.
func (s *Store) Add(entries []*reverseindexv1.Entry, now time.Time) (collisions int, err error) {
	err = s.db.Update(func(tx *bolt.Tx) error {
		index := tx.Bucket(indexBucket)
		for _, in := range entries {
			id, err := scope.FromBytes(in.GetScopeId())
			if err != nil {
				return err
			}
			key, subject := s.indexKey(id, tag.Tag(in.GetTag())), Subject{in.GetEntityType(), in.GetSubjectId(), in.GetKeyspace()}
			stored := entry{Added: now.UTC()}
			if _, err := get(s, index, key, &stored); err != nil {
				return err
			}
			if slices.Contains(stored.Subjects, subject) {
				continue
			}
			if stored.Subjects = append(stored.Subjects, subject); len(stored.Subjects) > 1 {
				collisions++
			}
			if err := put(s, index, key, stored); err != nil {
				return err
			}
		}
		return nil
	})
	return collisions, err
}

// Resolve returns the one subject that a tag stands for.
func (s *Store) Resolve(id scope.ID, t tag.Tag) (Subject, error) {
	var stored entry
	err := s.db.View(func(tx *bolt.Tx) error {
		_, err := get(s, tx.Bucket(indexBucket), s.indexKey(id, t), &stored)
		return err
	})
	switch {
	case err != nil:
		return Subject{}, err
	case len(stored.Subjects) == 0:
		return Subject{}, ErrUnknown
	case len(stored.Subjects) > 1:
		return Subject{}, ErrAmbiguous
	}
	return stored.Subjects[0], nil
}

var errDamaged = errors.New("a value in the store is damaged")

// get and put bind a value to its key, so that values cannot be swapped on disk.
func get[T any](s *Store, bucket *bolt.Bucket, key []byte, into *T) (found bool, err error) {
	sealed := bucket.Get(key)
	if sealed == nil {
		return false, nil
	}
	padded, err := s.seal.Open(sealed, string(key))
	if plain, ok := keys.Unpad(padded); err != nil || !ok || json.Unmarshal(plain, into) != nil {
		return false, errDamaged
	}
	return true, nil
}

func put[T any](s *Store, bucket *bolt.Bucket, key []byte, value T) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return errDamaged
	}
	return bucket.Put(key, s.seal.Seal(keys.Pad(plain, padBlock), string(key)))
}
