package vault

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/services/reident/internal/intake"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// probeSize is about what a small transaction writes.
const probeSize = 64 << 10

// Intact returns an error once either file is known to be damaged. Only a restore mends that.
func (v *Vault) Intact() error {
	if err := v.store.Intact(); err != nil {
		return err
	}
	return v.journal.Intact()
}

// CheckWrite returns nil if both disks take a write, and the index is not held up by one that failed.
func (v *Vault) CheckWrite() error {
	if err := v.Intact(); err != nil {
		return err
	}
	if err := probe(v.options.StorePath); err != nil {
		return fmt.Errorf("the disk of store_file takes no write: %w", err)
	}
	if err := probe(v.options.JournalPath); err != nil {
		return fmt.Errorf("the disk of journal_file takes no write: %w", err)
	}
	if !v.feeding.TryLock() {
		return v.lastFeedError() // a long write must not hold up a health check
	}
	defer v.feeding.Unlock()
	if err := v.mend(); err != nil {
		return err
	}
	return v.lastFeedError()
}

func (v *Vault) lastFeedError() error {
	if failure := v.feedErr.Load(); failure != nil {
		return *failure
	}
	return nil
}

// probe writes a new file beside a database. A write to the database itself would
// reuse its free pages, and so succeed on a full disk.
func probe(database string) error {
	f, err := os.CreateTemp(filepath.Dir(database), ".probe-*")
	if err != nil {
		return err
	}
	removeErr := os.Remove(f.Name()) // at once, so that a kill leaves nothing
	_, writeErr := f.Write(make([]byte, probeSize))
	return errors.Join(removeErr, writeErr, f.Sync(), f.Close())
}

// Intake returns the account of the queue and of losses. The caller must not change what it refers to.
func (v *Vault) Intake() intake.State { return *v.intake.Load() }

// NeverFed reports whether nothing has ever been taken from the queue into these files.
func (v *Vault) NeverFed() (bool, error) {
	state, err := v.journal.State()
	return state.Last == 0 && state.Intake.Revision == 0, err
}

// Gaps says why the index may lack an entry that privacy sent.
type Gaps struct {
	// Lost is set if entries were lost that would still be within their retention.
	Lost bool
	// Aside counts the batches that no configured key opens.
	Aside int
}

// Gaps returns the zero Gaps if the index is whole.
func (v *Vault) Gaps() (Gaps, error) {
	aside, err := v.store.Aside()
	return Gaps{Lost: v.Intake().LastLoss.After(v.since()), Aside: aside}, err
}

func (v *Vault) changeIntake(change func(*intake.State)) error {
	v.feeding.Lock()
	defer v.feeding.Unlock()
	return v.write(nil, &store.Tally{}, change)
}

// IncidentRecorded notes that the audit log has the oldest of the unrecorded incidents.
func (v *Vault) IncidentRecorded() error {
	return v.changeIntake(func(s *intake.State) {
		if len(s.Unrecorded) > 0 {
			s.Unrecorded = s.Unrecorded[1:]
		}
	})
}

// DiscardAside gives up the batches that are set aside, as a loss, and returns how many there were.
func (v *Vault) DiscardAside() (int, error) {
	count, err := v.store.Aside()
	if err != nil || count == 0 {
		return 0, err
	}
	if err := v.NoteLoss(auditlog.Discarded); err != nil {
		return 0, err
	}
	return count, v.store.DiscardAside()
}

// NoteLoss keeps the incident for entries that were lost after they had left the queue.
func (v *Vault) NoteLoss(cause auditlog.LossCause) error {
	return v.changeIntake(func(s *intake.State) { s.Note(intake.Loss(cause), v.options.Now()) })
}
