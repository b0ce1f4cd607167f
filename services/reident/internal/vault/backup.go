package vault

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dataprism-go/dataprism/services/reident/internal/boltfile"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

// A backup is this line, the database, and the database's SHA-256.
const backupHeader = "dataprism-reident backup 1\n"

var errBadBackup = boltfile.Damaged("it is cut short or altered, or is not a backup of version 1")

func backupName(f *os.File) boltfile.Name {
	return boltfile.Name{Label: "the backup " + f.Name(), Remedy: "restore another backup or, if the journal still has every batch, name none"}
}

// Backup writes a backup, which is encrypted as the store is.
func (v *Vault) Backup(w io.Writer) error { return writeBackup(w, v.store) }

// BackupStopped is Backup for a vault that no process has open. It needs no
// journal, so a store can be saved after its journal is lost.
func BackupStopped(options Options, w io.Writer) error {
	name := store.Name(options.StorePath)
	missing := fmt.Errorf("%s: it is missing or empty; if reident has run before, then %s", name.Label, name.Remedy)
	if !boltfile.Exists(options.StorePath) {
		return missing
	}
	s, err := store.Open(options.StorePath, options.StoreKeys)
	if err != nil {
		return err
	}
	defer s.Close()
	position, err := s.Position()
	if err != nil {
		return err
	}
	if position.Journal == "" {
		return missing
	}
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

// CheckBackup returns nil if a file is a whole backup of a database that was not damaged.
func CheckBackup(f *os.File) error {
	if err := extract(f, io.Discard); err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	start := int64(len(backupHeader))
	return boltfile.Check(io.NewSectionReader(f, start, info.Size()-start-sha256.Size))
}

// CheckNewBackup is CheckBackup for one that was just written, where the fault lies with the store.
func CheckNewBackup(options Options, f *os.File) error {
	name := store.Name(options.StorePath)
	err := CheckBackup(f)
	if errors.Is(err, errBadBackup) {
		return fmt.Errorf("%s: reident sent no whole copy of it; its log says why, and what to do", name.Label)
	}
	if err != nil {
		return name.Explain(err)
	}
	return nil
}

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
