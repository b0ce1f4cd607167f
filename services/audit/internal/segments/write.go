package segments

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dataprism-go/dataprism/internal/durable"
)

// Writer appends to the log. One goroutine uses it.
type Writer struct {
	dir     string
	limit   int64
	records int64
	file    *os.File
	// size is how much of file is known to be whole and synced.
	size int64
}

// NewWriter continues a log of so many records, whose last segment is at path,
// or starts one if that is empty. A segment takes no more once it has limit bytes.
func NewWriter(dir, path string, records, limit int64) (*Writer, error) {
	w := &Writer{dir: dir, limit: limit, records: records}
	if path == "" {
		path = filepath.Join(dir, Name(0))
	}
	return w, w.open(path)
}

func (w *Writer) open(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	// An earlier run may have died between its write and its sync.
	if err = errors.Join(err, f.Sync(), durable.SyncDir(w.dir)); err != nil {
		return errors.Join(err, f.Close())
	}
	if w.file != nil {
		_ = w.file.Close() // all that it holds is synced
	}
	w.file, w.size = f, info.Size()
	return nil
}

// Append returns nil once lines are synced. After an error none of them counts
// as written, and the next Append takes their place.
func (w *Writer) Append(lines []byte) error {
	if w.size >= w.limit {
		if err := w.open(filepath.Join(w.dir, Name(w.records))); err != nil {
			return err
		}
	}
	err := locked(w.file, syscall.LOCK_EX, func() error {
		_, err := w.file.WriteAt(lines, w.size)
		if err == nil {
			err = w.file.Sync()
		}
		if err != nil {
			return errors.Join(err, w.file.Truncate(w.size))
		}
		return nil
	})
	if err == nil {
		w.size, w.records = w.size+int64(len(lines)), w.records+int64(bytes.Count(lines, []byte{'\n'}))
	}
	return err
}

// Close closes the current segment.
func (w *Writer) Close() error { return w.file.Close() }
