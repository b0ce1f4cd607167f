package vault

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

const replayPage = 64

// The ways in which a store cannot catch up without loss.
var (
	ErrOtherJournal = errors.New("journal_file is not the journal of this store, so later entries and purges are unknown; " +
		"put the right one back or, if it is lost, run restore with --accept-gap")
	ErrGap = errors.New("the journal no longer reaches back to this store; " +
		"restore a later backup or, if there is none, run restore with --accept-gap")
)

// Report says what it took to bring a store up to date.
type Report struct {
	// Restored is set until the audit log has the record of a restore.
	Restored bool `json:"-"`
	// Gap is set if entries, and perhaps purges, may have been lost.
	Gap     bool `json:"gap"`
	Batches int  `json:"batches"`
	store.Tally
	Purges int `json:"purgedScopes"`
	Voided int `json:"voidedRequests"`
}

// catchUp can be cut short at any point and run again.
func (v *Vault) catchUp(s *store.Store, restored, acceptGap bool) (report Report, err error) {
	position, err := v.align(s, acceptGap, &report)
	if err != nil {
		return report, err
	}
	state, err := v.journal.State()
	if err != nil {
		return report, err
	}
	// A store that was put back may hold an approval that has since been used.
	if report.Restored = position.Restored; restored || position.Steps < state.Steps {
		if report.Voided, err = s.VoidOpen(); err != nil {
			return report, err
		}
		report.Restored, position.Steps = true, max(position.Steps, state.Steps)+1 // so that the store from before is behind too
	}
	position.Restored, report.Purges = report.Restored, len(state.Purged)
	if err := errors.Join(s.Move(func(p *store.Position) { *p = position }), s.Purge(state.Purged...)); err != nil {
		return report, err
	}
	if err := v.journal.SetSteps(position.Steps); err != nil {
		return report, err
	}
	if err := s.Reconsider(v.open, &report.Tally); err != nil {
		return report, err
	}
	return report, v.replay(s, position.Applied, &report)
}

// align returns the position in this journal from which a store goes on.
func (v *Vault) align(s *store.Store, acceptGap bool, report *Report) (store.Position, error) {
	position, err := s.Position()
	if err != nil {
		return position, err
	}
	state, err := v.journal.State()
	if err != nil {
		return position, err
	}
	// A journal that ends before the store does is an earlier copy of the right one.
	foreign := position.Journal != "" && (position.Journal != state.ID || position.Applied > state.Last)
	switch report.Gap = foreign || position.Applied < state.Floor; {
	case foreign && !acceptGap:
		return position, ErrOtherJournal
	case report.Gap && !acceptGap:
		return position, ErrGap
	case foreign:
		if err = v.journal.MarkPartial(); err != nil {
			return position, err
		}
		if state, err = v.journal.State(); err != nil {
			return position, err
		}
	}
	if position.Journal = state.ID; report.Gap {
		position.Applied = state.Floor
	}
	return position, v.notePurges(s)
}

// notePurges gives the journal a store's purges, which it lacks if it was lost or copied back.
func (v *Vault) notePurges(s *store.Store) error {
	purged, err := s.Purged()
	if err != nil {
		return err
	}
	return v.journal.Purge(purged...)
}

func (v *Vault) replay(s *store.Store, after uint64, report *Report) error {
	for {
		records, err := v.journal.After(after, replayPage)
		if err != nil || len(records) == 0 {
			return err
		}
		batches := make([]store.Batch, len(records))
		for i, record := range records {
			// The bus has forgotten it, so one that does not open is set aside.
			batches[i], _ = v.batch(record.Message, record.Received)
			after = record.Seq
		}
		report.Batches += len(records)
		if err := s.Add(batches, after, &report.Tally); err != nil {
			return err
		}
	}
}

// replaceStore fills a new store, which takes the old one's place only if all goes well.
func (v *Vault) replaceStore(fill func(*store.Store) error) error {
	path := v.options.StorePath + ".new"
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fresh, err := store.Open(path, v.options.StoreKeys)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(fresh), fresh.Close()); err == nil {
		err = os.Rename(path, v.options.StorePath)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return durable.SyncDir(filepath.Dir(path))
}
