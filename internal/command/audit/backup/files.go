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

// lister returns the names of some of the files in a log's folder, relative to it.
type lister func(dir string) ([]string, error)

func list(dir string, listers ...lister) ([]string, error) {
	var all []string
	for _, one := range listers {
		names, err := one(dir)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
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

// sinkNotes lists what else the sink keeps beside the segments, such as its snapshot.
func sinkNotes(dir string) ([]string, error) {
	// The checkpoints may be in the same folder.
	others := slices.Concat(checkpointFiles, []string{store.Refusals, store.SinkLock, store.ArchiveLock, tree.Path("")})
	names, err := regularFiles(dir, ".")
	return slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) == ".jsonl" || slices.Contains(others, name) }), err
}

// asideFiles lists the messages that the sink set aside.
func asideFiles(dir string) ([]string, error) { return regularFiles(dir, asideFolder) }

// regularFiles leaves out hidden files, which are writes in progress.
func regularFiles(dir, folder string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, filepath.Join(folder, entry.Name()))
		}
	}
	return names, err
}
