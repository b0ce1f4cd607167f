package segments

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dataprism-go/dataprism/internal/base/durable"
)

// Writer appends to the log. One goroutine uses it.
type Writer struct {
	dir     string
	records int64
	// file is nil between segments.
	file *os.File
	// size is how much of file is known to be whole and synced.
	size int64
}

// NewWriter continues a log of so many records in the segment at path, or in a
// new one if that is empty.
func NewWriter(dir, path string, records int64) (*Writer, error) {
	w := &Writer{dir: dir, records: records}
	if path == "" {
		return w, nil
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
	w.file, w.size = f, info.Size()
	return nil
}

// Append returns nil once lines are synced. After an error none of them counts
// as written, and the next Append takes their place.
func (w *Writer) Append(lines []byte) error {
	if w.file == nil {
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

// Size returns the bytes in the current segment.
func (w *Writer) Size() int64 { return w.size }

// Close ends the current segment. An Append after it starts the next.
func (w *Writer) Close() {
	if w.file != nil {
		_ = w.file.Close() // all that it holds is synced
	}
	w.file, w.size = nil, 0
}
