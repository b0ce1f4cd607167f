package engine

import (
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/slab"
)

var (
	nodePool  slab.Pool[jsontree.Node]
	valuePool slab.Pool[value]
)

// arena is the memory for the trees of one call. Allocating them afresh doubles
// the garbage of BenchmarkRecords, and adds over a tenth to its time.
type arena struct {
	nodes  slab.Slab[jsontree.Node]
	values slab.Slab[value]
}

func newArena() *arena {
	return &arena{nodes: nodePool.Slab(), values: valuePool.Slab()}
}

// release wipes the memory and gives it to other calls. No node or value may be used afterwards.
func (a *arena) release() {
	a.nodes.Release()
	a.values.Release()
}
