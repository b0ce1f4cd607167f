package tree

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/mod/sumdb/tlog"
)

// fileName carries the version of the layout, which is tlog's order of storage.
const fileName = "tree.v1"

// File holds every hash of the tree, for proofs. Nothing in it is trusted: what
// is read from it is checked against a signed checkpoint. It is safe to read
// from several goroutines, and while the sink appends.
type File struct{ file *os.File }

// Open opens the hashes of the log in dir for reading.
func Open(dir string) (*File, error) {
	f, err := os.Open(Path(dir))
	return &File{f}, err
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// ReadHashes implements tlog.HashReader.
func (f *File) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		if _, err := f.file.ReadAt(hashes[i][:], index*tlog.HashSize); errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s ends before the checkpoint does", f.file.Name())
		} else if err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

// Leaf returns the hash of a record.
func (f *File) Leaf(index int64) (tlog.Hash, error) {
	hashes, err := f.ReadHashes([]int64{tlog.StoredHashIndex(0, index)})
	if err != nil {
		return tlog.Hash{}, err
	}
	return hashes[0], nil
}

// Records returns how many records the file has all the hashes of.
func (f *File) Records() (int64, error) {
	info, err := f.file.Stat()
	if err != nil {
		return 0, err
	}
	// The first hash that the file lacks is one of those that are written with the next record.
	level, n := tlog.SplitStoredHashIndex(info.Size() / tlog.HashSize)
	return (n+1)<<level - 1, nil
}

// Frontier returns the tree of the first size records.
func (f *File) Frontier(size int64) (Frontier, error) {
	var indexes []int64
	for level := 62; level >= 0; level-- {
		if size>>level&1 == 1 {
			indexes = append(indexes, tlog.StoredHashIndex(level, size>>level-1))
		}
	}
	roots, err := f.ReadHashes(indexes)
	return Frontier{size, roots}, err
}

// Writer extends the file. One goroutine uses it.
type Writer struct {
	File
	frontier Frontier
	// unwritten holds the hashes that follow the first written bytes of the file.
	unwritten []byte
	written   int64
}

// NewWriter opens the hashes of the log in dir, as an empty tree.
func NewWriter(dir string) (*Writer, error) {
	f, err := os.OpenFile(Path(dir), os.O_CREATE|os.O_RDWR, 0o600)
	return &Writer{File: File{f}}, err
}

// Resume continues from a tree, and reports false if the file does not hold it.
func (w *Writer) Resume(from tlog.Tree) bool {
	frontier, err := w.Frontier(from.N)
	if err != nil || frontier.Tree() != from {
		return false
	}
	w.frontier, w.written = frontier, tlog.StoredHashCount(from.N)*tlog.HashSize
	return true
}

// Add appends a record, given without its newline.
func (w *Writer) Add(line []byte) { w.addLeaf(tlog.RecordHash(line)) }

func (w *Writer) addLeaf(leaf tlog.Hash) {
	w.frontier.add(leaf, func(hash tlog.Hash) { w.unwritten = append(w.unwritten, hash[:]...) })
}

// Tree returns the size and the root hash of all that was added.
func (w *Writer) Tree() tlog.Tree { return w.frontier.Tree() }

// Size returns the number of records that were added.
func (w *Writer) Size() int64 { return w.frontier.Size }

// Sync makes what was added durable. It can be tried again after an error.
func (w *Writer) Sync() error {
	if _, err := w.file.WriteAt(w.unwritten, w.written); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.written, w.unwritten = w.written+int64(len(w.unwritten)), w.unwritten[:0]
	return nil
}
