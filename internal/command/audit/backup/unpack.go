package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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
	first, err := entries.Next()
	if err != nil || first.Name != versionEntry || !holds(entries, version) {
		return errNotBackup
	}
	var sums strings.Builder
	versionSum := sha256.New()
	versionSum.Write([]byte(version))
	sums.WriteString(sumLine(versionSum, versionEntry))
	for range maxEntries {
		if err := ctx.Err(); err != nil {
			return err
		}
		header, err := entries.Next()
		if err != nil || header.Typeflag != tar.TypeReg {
			return errDamaged
		}
		if header.Name == sumsEntry && holds(entries, sums.String()) {
			return nil
		}
		if !entryName.MatchString(header.Name) {
			return errDamaged
		}
		sum := sha256.New()
		err = createFile(filepath.Join(dir, header.Name), io.TeeReader(entries, sum))
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, fs.ErrExist) {
			return errDamaged
		}
		if err != nil {
			return err
		}
		sums.WriteString(sumLine(sum, header.Name))
	}
	return fmt.Errorf("the backup holds more than %d files", maxEntries)
}

// holds reports whether an entry's content is exactly want.
func holds(entry io.Reader, want string) bool {
	got, err := io.ReadAll(io.LimitReader(entry, int64(len(want))+1))
	return err == nil && string(got) == want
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

func copyListed(from, to string, list lister) error {
	names, err := list(from)
	if err != nil {
		return err
	}
	return copyFiles(from, to, names)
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
