// Package store is reident's own database: the reverse index and the requests,
// with every subject id encrypted.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/base/keys"
)

var (
	metaBucket = []byte("meta")
	// indexBucket finds an entry by scope and tag, and subjectsBucket by subject.
	indexBucket    = []byte("index")
	subjectsBucket = []byte("subjects")
	purgedBucket   = []byte("purged")
	requestsBucket = []byte("requests")
	// openBucket repeats the open requests, so that going through them reads no others.
	openBucket = []byte("open")
	// privateBucket holds the private part of each open request.
	privateBucket = []byte("private")
	asideBucket   = []byte("aside")

	versionKey  = []byte("version")
	keyCheckKey = []byte("key-check")
	positionKey = []byte("position")
)

// version 4 added reveals, lookups and permits, which an earlier release would take for re-identifications.
const version = "4"

// earlierVersions are read only to be copied. They have no privateBucket, and version 2 has
// other keys in subjectsBucket, which a copy writes anew.
var earlierVersions = []string{"2", "3"}

const padBlock = 128

var errDamaged = errors.New("a value in the store is damaged")

// Store is safe for concurrent use.
type Store struct {
	db     *bolt.DB
	lookup *keys.PreparedMAC
	seal   keys.Symmetric
	// Stale is set if the store is of an earlier version, or not under the first of its keys. It is then fit only to be copied.
	Stale bool
}

// Position is how far the store has followed its journal.
type Position struct {
	Journal string `json:"journal"`
	Applied uint64 `json:"applied"`
	// Steps counts the changes to requests, which shows a store that was put back.
	Steps uint64 `json:"steps"`
	// Restored is set from a restore until the audit log has its record.
	Restored bool `json:"restored"`
}

func keyCheck(key keys.Symmetric) []byte {
	sum := key.MAC("dataprism-reident-key-check-v1")
	return sum[:]
}

// Open opens the database with whichever key it is under, or creates it under
// the first. One process can have it open.
func Open(path string, ring []keys.Symmetric) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("%w; is the file damaged, or another reident using it?", err)
	}
	var which int
	var earlier bool
	err = db.Update(func(tx *bolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		if meta == nil {
			return create(tx, ring[0])
		}
		written := string(meta.Get(versionKey))
		earlier = slices.Contains(earlierVersions, written)
		if !earlier && written != version {
			return errors.New("this is not a store, or another release wrote it")
		}
		which = slices.IndexFunc(ring, func(k keys.Symmetric) bool { return bytes.Equal(meta.Get(keyCheckKey), keyCheck(k)) })
		if which < 0 {
			return errors.New("it was written with a key that is not in store_key_files; add that key")
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db, ring[which].Derive("dataprism-reident-lookup-v1").Prepared(), ring[which].Derive("dataprism-reident-seal-v1"), which > 0 || earlier}, nil
}

func create(tx *bolt.Tx, key keys.Symmetric) error {
	for _, name := range [][]byte{metaBucket, indexBucket, subjectsBucket, purgedBucket, requestsBucket, openBucket, privateBucket, asideBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	return errors.Join(meta.Put(versionKey, []byte(version)), meta.Put(keyCheckKey, keyCheck(key)))
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Snapshot writes a consistent copy of the database.
func (s *Store) Snapshot(w io.Writer) error {
	return s.db.View(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}

// Position returns the zero Position for a new store.
func (s *Store) Position() (p Position, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		_, err := get(s, tx.Bucket(metaBucket), positionKey, &p)
		return err
	})
	return p, err
}

// Move changes the position.
func (s *Store) Move(change func(*Position)) error {
	return s.db.Update(func(tx *bolt.Tx) error { return s.move(tx, change) })
}

func (s *Store) move(tx *bolt.Tx, change func(*Position)) error {
	var p Position
	if _, err := get(s, tx.Bucket(metaBucket), positionKey, &p); err != nil {
		return err
	}
	change(&p)
	return put(s, tx.Bucket(metaBucket), positionKey, p)
}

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

// item is a value with its key.
type item[T any] struct {
	key   []byte
	value T
}

// pageSize keeps a walk from holding a transaction, or the store in memory.
const pageSize = 2048

// walk passes a bucket's values to visit, a page at a time. visit may write.
func walk[T any](s *Store, name []byte, visit func([]item[T]) error) error {
	for from := []byte{}; ; {
		var page []item[T]
		err := s.db.View(func(tx *bolt.Tx) error {
			bucket := tx.Bucket(name)
			if bucket == nil {
				return nil // the store is of a version from before this bucket
			}
			cursor := bucket.Cursor()
			for key, _ := cursor.Seek(from); key != nil && len(page) < pageSize; key, _ = cursor.Next() {
				next := item[T]{key: slices.Clone(key)}
				if _, err := get(s, bucket, key, &next.value); err != nil {
					return err
				}
				page = append(page, next)
			}
			return nil
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		from = slices.Concat(page[len(page)-1].key, []byte{0})
	}
}
