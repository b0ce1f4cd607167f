package backup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
)

// sinkNotes is what the sink keeps beside its records. Any other file in the log's
// folder is not the log's, so no backup takes it and no restore writes or removes it.
var sinkNotes = []string{store.Snapshot, store.Cursor}

// logFiles lists the log's files that exist, by their names in its folder.
func logFiles(dir string) ([]string, error) {
	records, err := recordFiles(dir)
	if err != nil {
		return nil, err
	}
	aside, err := asideFiles(dir)
	missing := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	return slices.DeleteFunc(slices.Concat(records, sinkNotes, aside), missing), err
}

// recordFiles lists the segments, and last the hashes.
func recordFiles(dir string) ([]string, error) {
	all, err := segments.List(dir)
	var names []string
	for _, segment := range all {
		names = append(names, filepath.Base(segment.Path))
	}
	return append(names, tree.Path("")), err
}

// asideFiles lists the messages that the sink set aside. It leaves out hidden files, which are writes in progress.
func asideFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, asideFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, filepath.Join(asideFolder, entry.Name()))
		}
	}
	return names, err
}
