// Package vault keeps the store and its journal in step. Batches and purges go
// to the journal first, so that any earlier copy of the store can catch up.
package vault

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	reverseindexv1 "github.com/dataprism-go/dataprism/gen/dataprism/reverseindex/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/reverseindex"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/services/reident/internal/journal"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// Options says where a vault is, and what opens it.
type Options struct {
	StorePath, JournalPath string
	StoreKeys              []keys.Symmetric
	IndexKeys              []*ecdh.PrivateKey
	Signers                []ed25519.PublicKey
	Retention              time.Duration
	JournalRetention       time.Duration
	Now                    func() time.Time
}

// Vault is safe for concurrent use, but one goroutine at a time may call Add,
// and one Save.
type Vault struct {
	options Options
	store   *store.Store
	journal *journal.Journal
}

// Open opens or creates a vault, and brings the store up to date: with the
// journal, and with the first store key.
func Open(options Options) (*Vault, Report, error) {
	j, err := journal.Open(options.JournalPath)
	if err != nil {
		return nil, Report{}, fmt.Errorf("journal_file: %w", err)
	}
	v := &Vault{options: options, journal: j}
	if err := v.openStore(); err != nil {
		return nil, Report{}, errors.Join(fmt.Errorf("store_file: %w", err), j.Close())
	}
	report, err := v.catchUp(v.store, false, false)
	if err != nil {
		return nil, report, errors.Join(err, v.Close())
	}
	return v, report, nil
}

func (v *Vault) openStore() (err error) {
	if v.store, err = store.Open(v.options.StorePath, v.options.StoreKeys); err != nil || !v.store.Stale {
		return err
	}
	if err := errors.Join(v.replaceStore(v.store.CopyTo), v.store.Close()); err != nil {
		return err
	}
	v.store, err = store.Open(v.options.StorePath, v.options.StoreKeys)
	return err
}

// Close closes both files.
func (v *Vault) Close() error { return errors.Join(v.store.Close(), v.journal.Close()) }

func (v *Vault) open(message []byte) ([]*reverseindexv1.Entry, error) {
	return reverseindex.Open(message, v.options.IndexKeys, v.options.Signers)
}

// Add makes messages from the bus durable. It refuses a genuine batch that it
// cannot read, which thus stays on the bus until its key is configured: an entry
// that is dropped can never be made again. For the same reason a message that
// fails its signature is set aside, in case the key is what is wrong.
func (v *Vault) Add(messages [][]byte) (tally store.Tally, err error) {
	now := v.options.Now()
	batches := make([]store.Batch, len(messages))
	for i, message := range messages {
		if batches[i], err = v.batch(message, now); errors.Is(err, reverseindex.ErrUnreadable) {
			return tally, err
		}
	}
	last, err := v.journal.Append(messages, now)
	if err != nil {
		return tally, err
	}
	err = v.store.Add(batches, last, &tally)
	return tally, err
}

// batch returns a batch to store even with an error, which says why it is unopened.
func (v *Vault) batch(message []byte, received time.Time) (store.Batch, error) {
	entries, err := v.open(message)
	if err != nil {
		return store.Batch{Received: received, Unopened: append([]byte{}, message...)}, err
	}
	return store.Batch{Received: received, Entries: entries}, nil
}

func (v *Vault) since() time.Time { return v.options.Now().Add(-v.options.Retention) }

// Resolve returns the one subject that a tag stands for.
func (v *Vault) Resolve(id scope.ID, t tag.Tag) (store.Subject, error) {
	return v.store.Resolve(id, t, v.since())
}

// Sightings returns a subject's pseudonym in each scope that has seen it.
func (v *Vault) Sightings(subject store.Subject) ([]store.Sighting, error) {
	return v.store.Sightings(subject, v.since())
}

// Purge makes a scope's pseudonyms irreversible, past and future.
func (v *Vault) Purge(id scope.ID) error {
	if err := v.journal.Purge(id); err != nil {
		return err
	}
	return v.store.Purge(id)
}

// IsPurged reports whether a scope is purged.
func (v *Vault) IsPurged(id scope.ID) (bool, error) { return v.store.IsPurged(id) }

// HasScope reports whether the index has any entry of a scope, or has purged it.
func (v *Vault) HasScope(id scope.ID) (bool, error) { return v.store.HasScope(id) }

// SweepExpired deletes what was typed into requests that have expired. Unlike Sweep, it does not read the index.
func (v *Vault) SweepExpired() error { return v.store.SweepExpired(v.options.Now()) }

// Sweep deletes what has outlived its retention.
func (v *Vault) Sweep() error {
	now := v.options.Now()
	position, err := v.store.Position()
	if err != nil {
		return err
	}
	return errors.Join(v.store.Sweep(v.since(), now),
		v.journal.Trim(now.Add(-min(v.options.Retention, v.options.JournalRetention)), position.Applied))
}

// Request returns a request by its id.
func (v *Vault) Request(id string) (r store.Request, found bool, err error) {
	return v.store.Request(id)
}

// Requests returns those that have not expired, the newest first.
func (v *Vault) Requests() ([]store.Request, error) { return v.store.Unexpired(v.options.Now()) }

// OpenRequests returns those that are open and have not expired, the newest first.
func (v *Vault) OpenRequests() ([]store.Request, error) { return v.store.OpenRequests(v.options.Now()) }

// Save writes all of the requests or none. It returns nil once they are on disk, and no earlier
// store can pass for this one.
func (v *Vault) Save(requests ...store.Request) error {
	steps, err := v.store.Save(requests...)
	if err != nil {
		return err
	}
	return v.journal.SetSteps(steps)
}

// RestoreRecorded notes that the audit log has the record of a restore.
func (v *Vault) RestoreRecorded() error {
	return v.store.Move(func(p *store.Position) { p.Restored = false })
}
