// Package store is reident's own database: the reverse index and the requests,
// with every subject id encrypted.
package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/keys"
)

var (
	metaBucket     = []byte("meta")
	indexBucket    = []byte("index")
	requestsBucket = []byte("requests")
	asideBucket    = []byte("aside")

	versionKey, version = []byte("version"), []byte("1")
	keyCheckKey         = []byte("key-check")
)

// Store is safe for concurrent use.
type Store struct {
	db           *bolt.DB
	lookup, seal keys.Symmetric
}

// Open opens or creates the database. One process can have it open.
func Open(path string, key keys.Symmetric) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("%w; is another reident using it?", err)
	}
	check := key.MAC("dataprism-reident-key-check-v1")
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{metaBucket, indexBucket, requestsBucket, asideBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		switch meta := tx.Bucket(metaBucket); {
		case meta.Get(versionKey) == nil:
			return errors.Join(meta.Put(versionKey, version), meta.Put(keyCheckKey, check[:]))
		case !bytes.Equal(meta.Get(versionKey), version):
			return errors.New("a later release wrote this store; run that release")
		case !bytes.Equal(meta.Get(keyCheckKey), check[:]):
			return errors.New("this store was written with another store key; restore that key")
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db, key.Derive("dataprism-reident-lookup-v1"), key.Derive("dataprism-reident-seal-v1")}, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
