package vault

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dataprism-go/dataprism/services/reident/internal/journal"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// A backup is this line, the database, and the database's SHA-256.
const backupHeader = "dataprism-reident backup 1\n"

var errBadBackup = errors.New("this is not a backup of version 1, or it is cut short or damaged")

// Backup writes a backup, which is encrypted as the store is.
func (v *Vault) Backup(w io.Writer) error { return writeBackup(w, v.store) }

// BackupStopped is Backup for a vault that no process has open. It needs no
// journal, so a store can be saved after its journal is lost.
func BackupStopped(options Options, w io.Writer) error {
	if _, err := os.Stat(options.StorePath); err != nil {
		return fmt.Errorf("store_file: %w", err)
	}
	s, err := store.Open(options.StorePath, options.StoreKeys)
	if err != nil {
		return fmt.Errorf("store_file: %w", err)
	}
	defer s.Close()
	return writeBackup(w, s)
}

func writeBackup(w io.Writer, s *store.Store) error {
	digest := sha256.New()
	if _, err := io.WriteString(w, backupHeader); err != nil {
		return err
	}
	if err := s.Snapshot(io.MultiWriter(w, digest)); err != nil {
		return err
	}
	_, err := w.Write(digest.Sum(nil))
	return err
}

// CheckBackup returns nil if a file is a whole backup.
func CheckBackup(f *os.File) error { return extract(f, io.Discard) }

func extract(f *os.File, database io.Writer) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	in, digest := io.NewSectionReader(f, 0, info.Size()), sha256.New()
	header, size := make([]byte, len(backupHeader)), info.Size()-int64(len(backupHeader))-sha256.Size
	if _, err := io.ReadFull(in, header); err != nil || string(header) != backupHeader || size <= 0 {
		return errBadBackup
	}
	if _, err := io.CopyN(io.MultiWriter(database, digest), in, size); err != nil {
		return err
	}
	if sum, err := io.ReadAll(in); err != nil || !bytes.Equal(sum, digest.Sum(nil)) {
		return errBadBackup
	}
	return nil
}

// Restore replaces the store with a backup, or with nothing if that is nil, and
// replays the journal onto it. After an error the store is as it was.
func Restore(options Options, backup *os.File, acceptGap bool) (report Report, err error) {
	j, err := journal.Open(options.JournalPath)
	if err != nil {
		return report, fmt.Errorf("journal_file: %w", err)
	}
	defer j.Close()
	if state, err := j.State(); err != nil {
		return report, err
	} else if backup == nil && state.Last == 0 {
		return report, errors.New("the journal is empty, so there is nothing to restore from; name a backup")
	}
	v := &Vault{options: options, journal: j}
	err = v.replaceStore(func(fresh *store.Store) (err error) {
		if backup != nil {
			if err := v.unpack(backup, fresh); err != nil {
				return fmt.Errorf("%s: %w", backup.Name(), err)
			}
		}
		if report, err = v.catchUp(fresh, true, acceptGap); err != nil {
			return err
		}
		return fresh.Sweep(v.since(), options.Now())
	})
	return report, err
}

func (v *Vault) unpack(backup *os.File, into *store.Store) error {
	scratch, err := os.CreateTemp(filepath.Dir(v.options.StorePath), ".restoring-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch.Name())
	if err := errors.Join(extract(backup, scratch), scratch.Close()); err != nil {
		return err
	}
	saved, err := store.Open(scratch.Name(), v.options.StoreKeys)
	if err != nil {
		return err
	}
	defer saved.Close()
	return saved.CopyTo(into)
}
