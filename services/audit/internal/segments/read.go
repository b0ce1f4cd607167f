// Package segments keeps the log's lines in files, each named after the number
// of records that come before it.
package segments

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dataprism-go/dataprism/internal/auditlog"
)

// Line is one line of the log.
type Line struct {
	// Bytes lacks the newline, and is valid only until the next line is read.
	Bytes []byte
	Place
	// End is the offset in the file just after the line.
	End int64
	// Torn is set if the line has no newline, or is longer than any record.
	Torn bool
}

// Place is where a line is.
type Place struct {
	File   string `json:"file"`
	Number int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Number) }

// Name returns the file name of the segment that follows so many records.
func Name(recordsBefore int64) string { return fmt.Sprintf("%015d.jsonl", recordsBefore) }

// List returns the paths of the segments, in order.
func List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// Lines yields a segment's lines. It never sees part of a write in progress.
func Lines(path string) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(Line{}, err)
			return
		}
		defer f.Close()
		var info os.FileInfo
		if err := locked(f, syscall.LOCK_SH, func() (err error) { info, err = f.Stat(); return err }); err != nil {
			yield(Line{}, err)
			return
		}
		reader := bufio.NewReaderSize(io.LimitReader(f, info.Size()), auditlog.MaxBatch)
		line := Line{Place: Place{File: path}}
		for {
			data, err := reader.ReadSlice('\n')
			if line.Torn = errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull); err != nil && !line.Torn {
				yield(Line{}, err)
				return
			}
			if len(data) == 0 {
				return
			}
			line.Number, line.End, line.Bytes = line.Number+1, line.End+int64(len(data)), data
			if !line.Torn {
				line.Bytes = data[:len(data)-1]
			}
			if !yield(line, nil) {
				return
			}
		}
	}
}

func locked(f *os.File, how int, do func() error) error {
	if err := syscall.Flock(int(f.Fd()), how); err != nil {
		return err
	}
	return errors.Join(do(), syscall.Flock(int(f.Fd()), syscall.LOCK_UN))
}
