package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

const maxEntries = 1 << 20

var (
	errNotBackup = errors.New("this is not an audit backup of version 1; unpack it first if it is compressed, or name a folder")
	errDamaged   = errors.New("the backup is damaged or cut short; use another, or unpack what you can with tar and name that folder")

	// entryName admits no path that leaves its folder.
	entryName = regexp.MustCompile(`^audit/(log|log/aside|checkpoints)/[^./][^/]{0,254}$`)
)

// unpack writes a backup's files under dir, and fails unless all of them are there and match their sums.
func unpack(ctx context.Context, in io.Reader, dir string) error {
	entries := tar.NewReader(in)
	versionSum := sha256.New()
	versionSum.Write([]byte(version))
	first, err := nextFile(entries)
	if err != nil || first != versionEntry || !hasSum(entries, versionSum) {
		return errNotBackup
	}
	// The list of sums is hashed and not kept, so that its length takes no memory.
	sums := sha256.New()
	sums.Write([]byte(sumLine(versionSum, versionEntry)))
	for range maxEntries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name, err := nextFile(entries)
		if err != nil {
			return err
		}
		if name == sumsEntry && hasSum(entries, sums) {
			return nil
		}
		if !entryName.MatchString(name) {
			return errDamaged
		}
		sum := sha256.New()
		err = createFile(filepath.Join(dir, name), io.TeeReader(entries, sum))
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, fs.ErrExist) {
			return errDamaged
		}
		if err != nil {
			return err
		}
		sums.Write([]byte(sumLine(sum, name)))
	}
	return fmt.Errorf("the backup holds more than %d files", maxEntries)
}

// nextFile returns the name of the next entry, which has to be a plain file.
// A sparse one is refused, since a few bytes of it could fill the disk.
func nextFile(entries *tar.Reader) (string, error) {
	header, err := entries.Next()
	if err != nil || header.Typeflag != tar.TypeReg {
		return "", errDamaged
	}
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return "", errDamaged
		}
	}
	return header.Name, nil
}

// hasSum reports whether an entry's content is what was written to want.
func hasSum(entry io.Reader, want hash.Hash) bool {
	got := sha256.New()
	_, err := io.Copy(got, entry)
	return err == nil && bytes.Equal(got.Sum(nil), want.Sum(nil))
}

// createFile writes and syncs a file that does not exist yet.
func createFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

// copyFiles copies those of the named files that exist.
func copyFiles(from, to string, names []string) error {
	for _, name := range names {
		f, err := os.Open(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		err = createFile(filepath.Join(to, name), f)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// logIn returns the log that lies in a folder as it does in a backup.
func logIn(dir string, keys *trust.Keys) store.Log {
	return store.Log{Dir: filepath.Join(dir, logFolder), CheckpointDir: filepath.Join(dir, checkpointFolder), Keys: keys}
}

// plainCopy returns the log in a folder that holds log and checkpoints, itself or under audit.
func plainCopy(dir string, keys *trust.Keys) (store.Log, error) {
	beside := store.Log{Dir: filepath.Join(dir, "log"), CheckpointDir: filepath.Join(dir, "checkpoints"), Keys: keys}
	for _, log := range []store.Log{logIn(dir, keys), beside} {
		if info, err := os.Stat(log.Dir); err == nil && info.IsDir() {
			return log, nil
		}
	}
	return store.Log{}, fmt.Errorf("%s holds neither the folder log nor %s", dir, logFolder)
}
