// Package tree is the RFC 6962 Merkle tree whose leaves are the log's lines.
package tree

import (
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// Frontier is all that it takes to extend a tree: the roots of its full
// subtrees, largest first. The zero Frontier is the empty tree.
type Frontier struct {
	Size  int64       `json:"size"`
	Roots []tlog.Hash `json:"roots"`
}

// Valid reports whether there are as many roots as the size calls for.
func (f *Frontier) Valid() bool {
	return f.Size >= 0 && len(f.Roots) == bits.OnesCount64(uint64(f.Size))
}

// Add appends a leaf.
func (f *Frontier) Add(leaf tlog.Hash) { f.add(leaf, func(tlog.Hash) {}) }

// add reports each hash that the leaf completes, in tlog's order of storage.
func (f *Frontier) add(hash tlog.Hash, completed func(tlog.Hash)) {
	completed(hash)
	for n := f.Size; n&1 == 1; n >>= 1 {
		last := len(f.Roots) - 1
		hash, f.Roots = tlog.NodeHash(f.Roots[last], hash), f.Roots[:last]
		completed(hash)
	}
	f.Size, f.Roots = f.Size+1, append(f.Roots, hash)
}

// Tree returns the size and the root hash.
func (f *Frontier) Tree() tlog.Tree {
	if f.Size == 0 {
		return checkpoint.Empty()
	}
	root := f.Roots[len(f.Roots)-1]
	for i := len(f.Roots) - 2; i >= 0; i-- {
		root = tlog.NodeHash(f.Roots[i], root)
	}
	return tlog.Tree{N: f.Size, Hash: root}
}
