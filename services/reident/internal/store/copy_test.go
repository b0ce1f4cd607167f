package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	bolt "go.etcd.io/bbolt"

	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/services/reident/internal/boltfile"
)

const exposureOfVersion3 = `{"id":"r","kind":"exposure","status":"PENDING","entityType":"PERSON","purpose":"support",
"requester":{"principal":"ana"},"created":"2026-01-30T00:00:00Z","expires":"2026-01-31T00:00:00Z",
"sought":{"entityType":"PERSON","subjectId":"7","keyspace":"crm"}}`

func TestAnOpenRequestOfVersion3IsCopiedWhole(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	ring := []keys.Symmetric{keys.NewSymmetric()}
	open := func(name string) *Store {
		s, err := Open(filepath.Join(dir, name), ring)
		check(err)
		t.Cleanup(func() { _ = s.Close() })
		return s
	}
	old := open("old")
	putExposure := func(tx *boltfile.Tx) error {
		return put(old, tx.Bucket(requestsBucket), []byte("r"), jsontext.Value(exposureOfVersion3))
	}
	check(old.db.Update(putExposure))
	check(old.Close())
	db, err := bolt.Open(filepath.Join(dir, "old"), 0o600, nil)
	check(err)
	check(db.Update(func(tx *bolt.Tx) error {
		check(tx.DeleteBucket(openBucket))
		check(tx.DeleteBucket(privateBucket))
		check(tx.DeleteBucket([]byte("checksum")))
		return tx.Bucket(metaBucket).Put(versionKey, []byte("3"))
	}))
	check(db.Close())
	old = open("old")
	if !old.Stale {
		t.Fatal("version 3 would be used as it is")
	}

	fresh := open("new")
	check(old.CopyTo(fresh))
	r, _, err := fresh.Request("r")
	check(err)
	if r.Private == nil || r.Private.Sought.Subject() != (Subject{EntityType: "PERSON", ID: "7", Keyspace: "crm"}) {
		t.Errorf("%+v", r)
	}
	waiting, err := fresh.OpenRequests(r.Expires.Add(-time.Hour))
	check(err)
	if len(waiting) != 1 || waiting[0].Requester.Principal != "ana" {
		t.Errorf("%+v", waiting)
	}
}
