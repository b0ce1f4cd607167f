package backup

import (
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

// widenWithoutCheckpoint returns the larger of a gap, which may be nil, and the one that an older
// log's files show. If that log's checkpoint is lost, it may have covered any record in them.
func widenWithoutCheckpoint(gap *verify.Rollback, staged *tree.File, size int64, old store.Log) (*verify.Rollback, error) {
	if _, _, err := old.Checkpoint(store.Latest); err == nil {
		return gap, nil
	}
	lines, err := segmentsEnd(old.Dir)
	if err != nil {
		return nil, err
	}
	abandoned := storedTree(old.Dir)
	hashesShowLoss := abandoned.N > size
	if !hashesShowLoss {
		abandoned = tlog.Tree{N: lines} // damaged lines do not give the root
	}
	isKnown := gap != nil && gap.Records >= abandoned.N
	if abandoned.N <= size || isKnown {
		return gap, nil
	}
	rollback := checkpoint.Rollback{Records: abandoned.N, Root: abandoned.Hash, Kept: shared(staged, old, size)}
	return &verify.Rollback{Rollback: rollback}, nil
}

// storedTree returns the largest tree in a log's file of hashes, or the zero one if that cannot be read.
func storedTree(dir string) tlog.Tree {
	hashes, err := tree.Open(dir)
	if err != nil {
		return tlog.Tree{}
	}
	defer hashes.Close()
	size, err := hashes.Records()
	if err != nil {
		return tlog.Tree{}
	}
	frontier, err := hashes.Frontier(size)
	if err != nil {
		return tlog.Tree{}
	}
	return frontier.Tree()
}

// segmentsEnd returns the index after the last line of a log's last segment, be that line sound or not.
func segmentsEnd(dir string) (int64, error) {
	all, err := segments.List(dir)
	if err != nil {
		return 0, err
	}
	last := segments.Segment{First: -1}
	for _, segment := range all {
		if segment.First > last.First {
			last = segment
		}
	}
	if last.First < 0 {
		return 0, nil
	}
	end := last.First
	for line, err := range last.Lines() {
		if err != nil {
			return 0, err
		}
		end = line.Index + 1
	}
	return end, nil
}
