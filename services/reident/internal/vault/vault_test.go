package vault

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/reverseindex"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const day = 24 * time.Hour

var kept, doomed = scope.ID{1}, scope.ID{2}

// rig is a vault with privacy's key and a clock.
type rig struct {
	*Vault
	t       *testing.T
	options Options
	signer  ed25519.PrivateKey
	now     time.Time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	public, private, _ := ed25519.GenerateKey(nil)
	r, dir := &rig{t: t, signer: private, now: time.Now()}, t.TempDir()
	r.options = Options{
		StorePath: filepath.Join(dir, "store"), JournalPath: filepath.Join(dir, "journal"), StoreKeys: []keys.Symmetric{keys.NewSymmetric()},
		IndexKeys: []*ecdh.PrivateKey{must(ecdh.X25519().GenerateKey(rand.Reader))}, Signers: []ed25519.PublicKey{public},
		Retention: 100 * day, JournalRetention: 10 * day, Now: func() time.Time { return r.now },
	}
	r.start()
	t.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() (report Report) {
	r.t.Helper()
	var err error
	r.Vault, report, err = Open(r.options)
	r.check(err)
	return report
}

func (r *rig) seal(id scope.ID, t, subject string) []byte {
	entry := &reverseindexv1.Entry{ScopeId: id[:], Tag: t, EntityType: "PERSON", SubjectId: subject}
	return must(reverseindex.NewEnvelope(r.options.IndexKeys[0].PublicKey()).Seal([]*reverseindexv1.Entry{entry}, r.signer))
}

func delivery(messages ...[]byte) bus.Delivery {
	var d bus.Delivery
	for _, message := range messages {
		d.Messages = append(d.Messages, bus.Queued{Data: message})
	}
	return d
}

func (r *rig) add(id scope.ID, t, subject string) store.Tally {
	return must(r.Add(delivery(r.seal(id, t, subject))))
}

// want checks a tag's subject; none is "".
func (r *rig) want(id scope.ID, t tag.Tag, subject string) {
	r.t.Helper()
	if got, err := r.Resolve(id, t); got.ID != subject || subject == "" && !errors.Is(err, store.ErrUnknown) {
		r.t.Errorf("%s: want %q, got %+v, %v", t, subject, got, err)
	}
}

func (r *rig) backup() *os.File {
	f := must(os.CreateTemp(r.t.TempDir(), ""))
	r.t.Cleanup(func() { _ = f.Close() })
	r.check(r.Backup(f))
	return f
}

func TestASharedTagResolvesToNeither(t *testing.T) {
	r := newRig(t)
	if first, again, second := r.add(kept, "A", "1"), r.add(kept, "A", "1"), r.add(kept, "A", "2"); first.Shared+again.Shared != 0 || second.Shared != 1 {
		t.Errorf("want only the second subject counted: %+v %+v %+v", first, again, second)
	}
	if got, err := r.Resolve(kept, "A"); !errors.Is(err, store.ErrAmbiguous) || got.ID != "" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestRetentionEndsAnEntryAndNoRestoreRenewsIt(t *testing.T) {
	r := newRig(t)
	r.add(kept, "A", "old")
	r.add(kept, "B", "renewed")
	backup := r.backup()
	r.now = r.now.Add(100*day - time.Second)
	r.add(kept, "B", "renewed")
	r.want(kept, "A", "old")
	r.now = r.now.Add(time.Second)
	r.want(kept, "A", "")
	if seen := must(r.Sightings(store.Subject{EntityType: "PERSON", ID: "old"})); len(seen) != 0 {
		t.Errorf("still seen: %v", seen)
	}
	r.check(r.Sweep())
	if _, err := r.store.Resolve(kept, "A", time.Time{}); !errors.Is(err, store.ErrUnknown) || len(must(r.journal.After(must(r.journal.State()).Floor, 10))) != 1 {
		t.Errorf("the sweep left the entry or its batch: %v", err)
	}
	r.check(r.Close())
	must(Restore(r.options, backup, false))
	r.start()
	r.want(kept, "A", "")
	r.want(kept, "B", "renewed")
}

func TestAStoreCopiedBackIsTreatedAsRestored(t *testing.T) {
	r := newRig(t)
	r.add(doomed, "A", "1")
	request := store.Request{ID: "r", Status: store.Approved, Expires: r.now.Add(day)}
	r.check(r.Save(request))
	earlier := must(os.ReadFile(r.options.StorePath))
	request.Status = store.Collected
	r.check(errors.Join(r.Save(request), r.Purge(doomed)))
	r.add(kept, "B", "2")
	r.check(r.Close())
	if r.start().Restored {
		t.Error("a plain restart counts as a restore")
	}
	r.check(errors.Join(r.Close(), os.WriteFile(r.options.StorePath, earlier, 0o600)))

	report := r.start()
	if got, _, _ := r.Request("r"); !report.Restored || got.Status != store.Void || r.add(doomed, "C", "3").Purged != 1 {
		t.Errorf("%+v, %+v", report, got)
	}
	r.want(doomed, "A", "")
	r.want(doomed, "C", "")
	r.want(kept, "B", "2")
}

func TestNoEarlierFileUndoesAPurgeOrAVoiding(t *testing.T) {
	r := newRig(t)
	r.add(doomed, "A", "1")
	r.check(r.Save(store.Request{ID: "r", Status: store.Approved, Expires: r.now.Add(day)}))
	backup, journal := r.backup(), must(os.ReadFile(r.options.JournalPath))
	r.check(errors.Join(r.Purge(doomed), r.Close(), os.WriteFile(r.options.JournalPath, journal, 0o600)))
	r.start()
	r.check(r.Close())
	unvoided := must(os.ReadFile(r.options.StorePath))

	must(Restore(r.options, backup, false))
	r.start()
	r.want(doomed, "A", "")
	r.check(errors.Join(r.Close(), os.WriteFile(r.options.StorePath, unvoided, 0o600)))
	r.start()
	if got, _, _ := r.Request("r"); got.Status != store.Void {
		t.Errorf("a voided request is %s again", got.Status)
	}
}

func TestARestoreRefusesWhatItCannotMakeWhole(t *testing.T) {
	r := newRig(t)
	r.add(kept, "A", "1")
	r.check(r.Purge(doomed))
	old := r.backup()
	r.add(kept, "B", "2")
	r.now = r.now.Add(11 * day)
	r.check(r.Sweep())
	recent, cut := r.backup(), r.backup()
	r.check(errors.Join(cut.Truncate(9000), r.Close()))
	before := must(os.ReadFile(r.options.StorePath))
	for i, c := range []struct {
		backup *os.File
		want   error
	}{{old, ErrGap}, {nil, ErrGap}, {cut, errBadBackup}} {
		if _, err := Restore(r.options, c.backup, false); !errors.Is(err, c.want) || !bytes.Equal(before, must(os.ReadFile(r.options.StorePath))) {
			t.Errorf("case %d: %v, or the store changed", i, err)
		}
	}

	r.check(os.Remove(r.options.JournalPath))
	_, _, startErr := Open(r.options)
	if _, err := Restore(r.options, recent, false); !errors.Is(err, ErrOtherJournal) || !errors.Is(startErr, ErrOtherJournal) {
		t.Errorf("a lost journal went unnoticed: %v, %v", err, startErr)
	}
	if !must(Restore(r.options, recent, true)).Gap || !r.start().Restored {
		t.Error("the gap or the restore is not reported")
	}
	r.want(kept, "B", "2")
	if r.add(doomed, "C", "3").Purged != 1 {
		t.Error("the purge was lost with the journal")
	}
	r.check(errors.Join(r.Close(), os.Remove(r.options.StorePath)))
	if _, _, err := Open(r.options); !errors.Is(err, ErrGap) {
		t.Errorf("an empty store passed for a whole one: %v", err)
	}
}

func TestANewStoreKeyKeepsEverythingAndRetiresTheOld(t *testing.T) {
	r := newRig(t)
	entries := make([]*reverseindexv1.Entry, 5000) // several pages
	for i := range entries {
		entries[i] = &reverseindexv1.Entry{ScopeId: kept[:], Tag: fmt.Sprint(i), EntityType: "PERSON", SubjectId: fmt.Sprint("id", i)}
	}
	must(r.Add(delivery(must(reverseindex.NewEnvelope(r.options.IndexKeys[0].PublicKey()).Seal(entries, r.signer)))))
	r.check(errors.Join(r.Purge(doomed), r.Close()))
	old := r.options
	r.options.StoreKeys = []keys.Symmetric{keys.NewSymmetric(), old.StoreKeys[0]}
	if report := r.start(); report.Batches != 0 || report.Restored {
		t.Errorf("the position was lost: %+v", report)
	}
	for _, e := range entries {
		r.want(kept, tag.Tag(e.GetTag()), e.GetSubjectId())
	}
	if len(must(r.Sightings(store.Subject{EntityType: "PERSON", ID: "id7"}))) != 1 {
		t.Error("a subject cannot be found")
	}
	r.check(r.Close())
	if _, _, err := Open(old); err == nil {
		t.Error("the old key still opens the store")
	}
}

func TestABatchThatDoesNotOpenIsNeverDropped(t *testing.T) {
	r := newRig(t)
	public, next, _ := ed25519.GenerateKey(nil)
	r.signer = next
	if r.add(kept, "A", "1").SetAside != 1 {
		t.Error("an unknown signer's batch was not set aside")
	}
	r.want(kept, "A", "")
	r.check(r.Close())
	r.options.Signers = append(r.options.Signers, public)
	r.start()
	r.want(kept, "A", "1")
}

func TestAStoreOfVersion2IsCopiedWhole(t *testing.T) {
	r := newRig(t)
	for n := range byte(20) {
		r.add(scope.ID{n}, "A", "sought")
		r.add(scope.ID{n}, "B", "another")
	}
	r.check(r.Close())
	// Version 2 has the same entries. Its subjects are under other keys, which have to go unread.
	db := must(bolt.Open(r.options.StorePath, 0o600, nil))
	r.check(errors.Join(db.Update(func(tx *bolt.Tx) error {
		r.check(tx.DeleteBucket([]byte("subjects")))
		r.check(must(tx.CreateBucket([]byte("subjects"))).Put(make([]byte, 48), nil))
		return tx.Bucket([]byte("meta")).Put([]byte("version"), []byte("2"))
	}), db.Close()))
	r.start()
	r.want(kept, "A", "sought")
	r.check(r.Purge(doomed))
	if seen := must(r.Sightings(store.Subject{EntityType: "PERSON", ID: "sought"})); len(seen) != 19 || seen[18].Pseudonym != "SUBJ-A" {
		t.Errorf("seen in %v", seen)
	}
}

func TestABatchLargerThanOneWriteIsStoredWhole(t *testing.T) {
	r := newRig(t)
	entries := make([]*reverseindexv1.Entry, 2500)
	for i := range entries {
		entries[i] = &reverseindexv1.Entry{ScopeId: kept[:], Tag: fmt.Sprint(i), EntityType: "PERSON", SubjectId: fmt.Sprint("id-", i)}
	}
	sealed := must(reverseindex.NewEnvelope(r.options.IndexKeys[0].PublicKey()).Seal(entries, r.signer))
	if tally := must(r.Add(delivery(sealed))); tally.Entries != len(entries) {
		t.Errorf("%+v", tally)
	}
	for _, e := range entries {
		r.want(kept, tag.Tag(e.GetTag()), e.GetSubjectId())
	}
}
