package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/filelock"
	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

// workFolder is where a restore builds the new log. It is in the log's folder, so that files can be renamed into place.
const workFolder = ".restoring"

// Options says what to restore from. With neither Tar nor Folder, the log is mended from what is left of it.
type Options struct {
	Tar io.Reader
	// Folder is a plain copy of the log's folders.
	Folder string
	// AcceptGap allows a result that lacks records which a checkpoint covers.
	AcceptGap bool
}

// Result is what a restore did.
type Result struct {
	Records int64 `json:"records"`
	// Carried counts the records that are later than the backup, and were taken over from the log that was there.
	Carried int64 `json:"carried"`
	// Gap is set if records were given up.
	Gap *verify.Rollback `json:"gap,omitempty"`
	// Replaced is the folder that holds what was there.
	Replaced string `json:"replaced"`
}

// Restore builds the longest sound log that the backup and the live log's files allow, verifies
// it, and only then puts it in place. It can be run again after a crash. The sink must be stopped.
func Restore(ctx context.Context, live store.Log, signer note.Signer, o Options) (Result, error) {
	if err := makeFolders(live); err != nil {
		return Result{}, err
	}
	for _, name := range []string{store.SinkLock, store.ArchiveLock} {
		lock, err := filelock.Acquire(filepath.Join(live.Dir, name))
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w; stop audit, and let any archive or backup finish", filepath.Join(live.Dir, name), err)
		}
		defer lock.Close() //nolint:gocritic // both are held to the end
	}
	work := filepath.Join(live.Dir, workFolder)
	if err := os.RemoveAll(work); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(work)

	source, err := openSource(ctx, live, o, filepath.Join(work, "backup"))
	if err != nil {
		return Result{}, err
	}
	staged := logIn(filepath.Join(work, "staged"), live.Keys)
	result, err := stage(ctx, staged, source, live, signer)
	if err != nil {
		return Result{}, err
	}
	if result.Gap != nil && !o.AcceptGap {
		return Result{}, fmt.Errorf("nothing was changed, because up to %d of the %s that a checkpoint covers would be lost; "+
			"try a later backup, name any archived segments with --archive, check that writer_keys lists every retired key, or pass --accept-gap",
			result.Gap.Records-result.Gap.Kept, plain.Count(result.Gap.Records, "record"))
	}
	if result.Replaced, err = preserve(live); err != nil {
		return Result{}, err
	}
	return result, install(staged, live)
}

func makeFolders(log store.Log) error {
	return errors.Join(os.MkdirAll(log.Dir, 0o700), os.MkdirAll(log.CheckpointDir, 0o700))
}

func openSource(ctx context.Context, live store.Log, o Options, scratch string) (source store.Log, err error) {
	switch {
	case o.Tar != nil:
		source = logIn(scratch, live.Keys)
		if err = makeFolders(source); err == nil {
			err = unpack(ctx, o.Tar, scratch)
		}
	case o.Folder != "":
		source, err = plainCopy(o.Folder, live.Keys)
	default:
		source = live
	}
	source.ArchiveDir = live.ArchiveDir
	return source, err
}

// preserve keeps all of the live log in a new folder, from which it can be restored in turn.
// The log's files are linked and not copied, since install replaces them and never writes into one.
func preserve(live store.Log) (string, error) {
	names, err := logFiles(live.Dir)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(live.Dir, "replaced-"+time.Now().UTC().Format("20060102T150405Z")+"-")
	if err != nil {
		return "", err
	}
	kept := logIn(dir, live.Keys)
	if err := errors.Join(makeFolders(kept), os.Mkdir(filepath.Join(kept.Dir, asideFolder), 0o700)); err != nil {
		return "", err
	}
	for _, name := range names {
		if err := os.Link(filepath.Join(live.Dir, name), filepath.Join(kept.Dir, name)); err != nil {
			return "", err
		}
	}
	if err := copyFiles(live.CheckpointDir, kept.CheckpointDir, checkpointFiles); err != nil {
		return "", err
	}
	for _, folder := range []string{kept.Dir, kept.CheckpointDir, filepath.Dir(kept.Dir), dir, live.Dir} {
		if err := durable.SyncDir(folder); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// install makes the live log the staged one. The record of a gap is written first and the checkpoint last.
func install(staged, live store.Log) error {
	if err := installCheckpoints(staged, live, []string{store.Rollbacks}); err != nil {
		return err
	}
	old, err := logFiles(live.Dir)
	if err != nil {
		return err
	}
	names, err := logFiles(staged.Dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		target := filepath.Join(live.Dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(staged.Dir, name), target); err != nil {
			return err
		}
	}
	for _, name := range old {
		// Messages that were set aside stay, since a key may still turn up for them.
		if slices.Contains(names, name) || filepath.Dir(name) == asideFolder {
			continue
		}
		if err := os.RemoveAll(filepath.Join(live.Dir, name)); err != nil {
			return err
		}
	}
	if err := durable.SyncDir(live.Dir); err != nil {
		return err
	}
	return installCheckpoints(staged, live, checkpointFiles)
}

// installCheckpoints copies, because the checkpoints may be on another file system.
func installCheckpoints(staged, live store.Log, names []string) error {
	for _, name := range names {
		data, err := os.ReadFile(staged.Path(name))
		if errors.Is(err, fs.ErrNotExist) {
			err = os.RemoveAll(live.Path(name))
		} else if err == nil {
			err = durable.WriteFile(live.Path(name), data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
