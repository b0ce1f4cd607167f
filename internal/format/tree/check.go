package tree

import (
	"bufio"
	"io"
	"iter"
	"math"
	"path/filepath"

	"golang.org/x/mod/sumdb/tlog"
)

// syncEvery bounds the hashes that Rebuild holds in memory.
const syncEvery = 1 << 16

// Path returns the file of hashes of the log in dir.
func Path(dir string) string { return filepath.Join(dir, fileName) }

// BeginsWith reports whether a log of the given size extends a tree, by its stored hashes.
func (f *File) BeginsWith(old tlog.Tree, size int64) bool {
	if old.N > size {
		return false
	}
	frontier, err := f.Frontier(old.N)
	return err == nil && frontier.Tree() == old
}

// Contradicts reports whether a log's current tree is proven not to extend an old one. Damaged hashes prove nothing.
func (f *File) Contradicts(old, current tlog.Tree) bool {
	if old.N > current.N {
		return true
	}
	own, err := f.Frontier(old.N)
	if err != nil || own.Tree() == old {
		return false
	}
	proof, err := tlog.ProveTree(current.N, old.N, f)
	return err == nil && tlog.CheckTree(proof, current.N, current.Hash, old.N, own.Tree().Hash) == nil
}

// Intact reports whether the file holds every hash of a tree. It reads all of them.
func (f *File) Intact(want tlog.Tree) bool {
	stored := bufio.NewReader(io.NewSectionReader(f.file, 0, math.MaxInt64))
	var frontier Frontier
	intact := true
	for intact && frontier.Size < want.N {
		// Each leaf is followed by the hashes that it completes.
		leaf, err := stored.Peek(tlog.HashSize)
		if err != nil {
			return false
		}
		frontier.add(tlog.Hash(leaf), func(computed tlog.Hash) {
			var read tlog.Hash
			if _, err := io.ReadFull(stored, read[:]); err != nil || read != computed {
				intact = false
			}
		})
	}
	return intact && frontier.Tree() == want
}

// Rebuild writes the file anew from the leaves of the tree.
func (w *Writer) Rebuild(leaves iter.Seq2[tlog.Hash, error]) error {
	*w = Writer{File: w.File}
	for leaf, err := range leaves {
		if err != nil {
			return err
		}
		w.addLeaf(leaf)
		if w.Size()%syncEvery != 0 {
			continue
		}
		if err := w.Sync(); err != nil {
			return err
		}
	}
	return w.Sync()
}

// Of returns the tree that has the given leaves.
func Of(leaves iter.Seq2[tlog.Hash, error]) (tlog.Tree, error) {
	var frontier Frontier
	for leaf, err := range leaves {
		if err != nil {
			return tlog.Tree{}, err
		}
		frontier.Add(leaf)
	}
	return frontier.Tree(), nil
}
