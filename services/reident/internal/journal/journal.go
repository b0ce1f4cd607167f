// Package journal keeps, apart from the store, what a restore needs and a backup
// cannot hold: the sealed batches that came later, and the purges.
package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/model/scope"
)

var (
	// metaBucket's sequence counts the steps that requests have taken.
	metaBucket    = []byte("meta")
	batchesBucket = []byte("batches")
	purgesBucket  = []byte("purges")

	versionKey, version = []byte("journal-version"), []byte("1")
	idKey               = []byte("id")
)

// ErrInUse means that another process has the journal open.
var ErrInUse = errors.New("reident is running on these files; stop it first")

var errDamaged = errors.New("the journal is damaged")

// Journal is safe for concurrent use.
type Journal struct{ db *bolt.DB }

// Record is one message from the bus, as privacy sealed it.
type Record struct {
	Seq      uint64
	Received time.Time
	Message  []byte
}

// State is what a store has to agree with.
type State struct {
	ID string
	// Floor is the last record that is no longer kept.
	Floor  uint64
	Last   uint64
	Steps  uint64
	Purged []scope.ID
}

// Open opens or creates a journal. One process can have it open.
func Open(path string) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrInUse
	} else if err != nil {
		return nil, err
	}
	if err := errors.Join(db.Update(prepare), durable.SyncDir(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Journal{db}, nil
}

func prepare(tx *bolt.Tx) error {
	if meta := tx.Bucket(metaBucket); meta != nil {
		if !bytes.Equal(meta.Get(versionKey), version) {
			return errors.New("this is not a journal, or a later release wrote it")
		}
		return nil
	}
	for _, name := range [][]byte{metaBucket, batchesBucket, purgesBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	meta := tx.Bucket(metaBucket)
	return errors.Join(meta.Put(versionKey, version), meta.Put(idKey, []byte(rand.Text())))
}

// Close closes the journal.
func (j *Journal) Close() error { return j.db.Close() }

// State reads the journal's state.
func (j *Journal) State() (s State, err error) {
	err = j.db.View(func(tx *bolt.Tx) error {
		meta, batches := tx.Bucket(metaBucket), tx.Bucket(batchesBucket)
		s = State{ID: string(meta.Get(idKey)), Steps: meta.Sequence(), Floor: batches.Sequence(), Last: batches.Sequence()}
		if key, value := batches.Cursor().First(); key != nil {
			first, err := decode(key, value)
			if err != nil {
				return err
			}
			s.Floor = first.Seq - 1
		}
		return tx.Bucket(purgesBucket).ForEach(func(key, _ []byte) error {
			id, err := scope.FromBytes(key)
			s.Purged = append(s.Purged, id)
			return err
		})
	})
	return s, err
}

// Append returns the number of the last message once all are on disk.
func (j *Journal) Append(messages [][]byte, received time.Time) (last uint64, err error) {
	err = j.db.Update(func(tx *bolt.Tx) error {
		batches := tx.Bucket(batchesBucket)
		batches.FillPercent = 1 // keys only ever rise
		stamp, err := binary.Append(nil, binary.BigEndian, received.UnixNano())
		if err != nil {
			return err
		}
		for _, message := range messages {
			if last, err = batches.NextSequence(); err != nil {
				return err
			}
			if err := batches.Put(binary.BigEndian.AppendUint64(nil, last), slices.Concat(stamp, message)); err != nil {
				return err
			}
		}
		return nil
	})
	return last, err
}

// After returns up to limit records that follow the one numbered seq.
func (j *Journal) After(seq uint64, limit int) (records []Record, err error) {
	err = j.db.View(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(batchesBucket).Cursor()
		for key, value := cursor.Seek(binary.BigEndian.AppendUint64(nil, seq+1)); key != nil && len(records) < limit; key, value = cursor.Next() {
			record, err := decode(key, slices.Clone(value))
			if err != nil {
				return err
			}
			records = append(records, record)
		}
		return nil
	})
	return records, err
}

// Trim forgets the records up to seq that came before a time.
func (j *Journal) Trim(before time.Time, seq uint64) error {
	return j.db.Update(func(tx *bolt.Tx) error {
		batches := tx.Bucket(batchesBucket)
		var old [][]byte
		cursor := batches.Cursor()
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			record, err := decode(key, value)
			if err != nil {
				return err
			}
			if record.Seq > seq || !record.Received.Before(before) {
				break
			}
			old = append(old, key)
		}
		for _, key := range old {
			if err := batches.Delete(key); err != nil {
				return err
			}
		}
		return nil
	})
}

// MarkPartial makes an empty journal look trimmed, so that no store is later
// rebuilt from it alone as if it held everything.
func (j *Journal) MarkPartial() error {
	return j.db.Update(func(tx *bolt.Tx) error {
		batches := tx.Bucket(batchesBucket)
		return batches.SetSequence(max(1, batches.Sequence()))
	})
}

// Purge notes for good that scopes are purged.
func (j *Journal) Purge(ids ...scope.ID) error {
	return j.db.Update(func(tx *bolt.Tx) error {
		for _, id := range ids {
			if err := tx.Bucket(purgesBucket).Put(id[:], []byte{1}); err != nil {
				return err
			}
		}
		return nil
	})
}

// SetSteps notes how many steps the store's requests have taken.
func (j *Journal) SetSteps(steps uint64) error {
	return j.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).SetSequence(steps) })
}

func decode(key, value []byte) (Record, error) {
	var nanos int64
	n, err := binary.Decode(value, binary.BigEndian, &nanos)
	if err != nil || len(key) != 8 {
		return Record{}, errDamaged
	}
	return Record{binary.BigEndian.Uint64(key), time.Unix(0, nanos).UTC(), value[n:]}, nil
}
