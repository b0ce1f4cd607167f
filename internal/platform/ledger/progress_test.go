package ledger

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

func TestALaterReplicaFindsTheLastProgressThroughCompactions(t *testing.T) {
	r := newRig(t)
	first := r.replica(tight)
	var records atomic.Uint64
	own := func() auditlog.Progress {
		return auditlog.Progress{Writer: "first", Records: records.Load(), Batches: 3, BatchSeq: 9}
	}
	go first.NoteProgress(t.Context(), own)

	for range compactAfter + 2 {
		must(first.Charge(t.Context(), Charge{Budget: budget(1, 1), Limit: 100, Amount: 1}))
		records.Add(2)
		deadline := time.Now().Add(30 * time.Second)
		for !slices.Contains(must(r.replica(defaultBounds()).Progress(t.Context())), own()) {
			if time.Now().After(deadline) {
				t.Fatalf("no later replica found %+v", own())
			}
			must(first.Totals(t.Context(), budget(1, 1))) // as a health check does
			time.Sleep(noteEvery / 2)
		}
	}
}
