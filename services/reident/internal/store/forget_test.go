package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/keys"
)

func TestASweepKeepsWhatWasRenewedSinceItLooked(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "store"), []keys.Symmetric{keys.NewSymmetric()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	now := time.Now()
	permit := Request{ID: "p", Kind: Permit, Status: Pending, Expires: now, Private: &Private{}}
	if _, err := s.Save(permit); err != nil {
		t.Fatal(err)
	}

	// An approval that began before the expiry is saved just after the sweep has read its page.
	due := func(p storedPrivate) bool {
		if permit.Status == Pending {
			permit.Status = Approved
			permit.Expires = now.Add(time.Hour)
			if _, err := s.Save(permit); err != nil {
				t.Error(err)
			}
		}
		return !now.Before(p.Expires)
	}
	if err := sweep(s, privateBucket, due, deleteFrom(privateBucket)); err != nil {
		t.Fatal(err)
	}
	stored, _, err := s.Request(permit.ID)
	if err != nil || stored.Private == nil {
		t.Errorf("a permit in force has lost its ledger: %+v, %v", stored, err)
	}
}
