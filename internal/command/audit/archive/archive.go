// Package archive moves old segments out of the log, and leaves a signed mark
// from which the rest still verifies. The sink can go on running meanwhile.
package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/note"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/base/filelock"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

// Result is what was moved.
type Result struct {
	Segments int `json:"segments"`
	// Archived counts the records that are archived now, earlier ones too.
	Archived int64 `json:"archived"`
	// Report is the verification that came before the move.
	Report verify.Report `json:"-"`
}

// Run moves all but the newest keep segments, at least one, into the folder to.
// It can be run again after a crash.
func Run(ctx context.Context, log store.Log, signer note.Signer, to string, keep int, o verify.Options) (Result, error) {
	lock, err := filelock.Acquire(filepath.Join(log.Dir, store.ArchiveLock))
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", log.Dir, err)
	}
	defer lock.Close()
	all, err := segments.List(log.Dir)
	if err != nil {
		return Result{}, err
	}
	old := all[:max(0, len(all)-keep)]
	var mark *store.Mark
	o.Boundary = func(s segments.Segment, at func() store.Mark) {
		if s == all[len(old)] {
			mark = new(at())
		}
	}
	if len(old) == 0 {
		o.Boundary = nil
	}
	report, err := verify.Log(ctx, log, o)
	if err != nil {
		return Result{}, err
	}
	if !report.OK && !report.Gapped() { // the mark carries a recorded gap
		return Result{}, fmt.Errorf("nothing was archived, because that would hide a fault: %w; %s", report.Fault, report.Remedy)
	}
	if mark == nil {
		return Result{Archived: report.Archived, Report: report}, nil
	}
	if err := prepare(to, log.Dir); err != nil {
		return Result{}, err
	}
	for _, segment := range old {
		if err := copyInto(to, segment.Path); err != nil {
			return Result{}, err
		}
	}
	if err := log.WriteMark(*mark, signer); err != nil {
		return Result{}, err
	}
	for _, segment := range old {
		if err := os.Remove(segment.Path); err != nil {
			return Result{}, err
		}
	}
	return Result{len(old), mark.Tree.Size, report}, durable.SyncDir(log.Dir)
}

func prepare(to, logDir string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	a, errTo := os.Stat(to)
	b, errLog := os.Stat(logDir)
	if os.SameFile(a, b) {
		return errors.New("the archive cannot be the log's own folder")
	}
	return errors.Join(errTo, errLog)
}

func copyInto(dir, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	target := filepath.Join(dir, filepath.Base(path))
	if there, err := os.ReadFile(target); err == nil && !bytes.Equal(there, data) {
		return fmt.Errorf("%s exists with other records; each log needs an archive folder of its own, and so does one that was rolled back", target)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return durable.WriteFile(target, data)
}
