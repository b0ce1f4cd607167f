package ledger

import (
	"context"
	"slices"
	"sync"
	"time"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

const (
	// noteEvery is how long progress waits for a batch of charges to carry it.
	noteEvery = 100 * time.Millisecond
	// maxNotes is how many replicas' progress is remembered.
	maxNotes = 64
)

// progressNotes keeps, in the ledger, how far each replica had written to the queues.
// The ledger is another file than theirs, so the notes outlast damage to a queue.
type progressNotes struct {
	mu sync.Mutex
	// own returns this replica's progress. While it is nil, none is noted.
	own func() auditlog.Progress
	// latest has each replica's last note in the log, the oldest first.
	latest []auditlog.Progress
}

// next returns what the next batch is to note, or nil.
func (n *progressNotes) next() *ledgerv1.Progress {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.own == nil {
		return nil
	}
	p := n.own()
	return &ledgerv1.Progress{Writer: p.Writer, Records: p.Records, Batches: p.Batches, BatchSeq: p.BatchSeq}
}

// add takes in the log's next batch.
func (n *progressNotes) add(batch *ledgerv1.Batch) {
	n.mu.Lock()
	defer n.mu.Unlock()
	// A later replica reads the log from the last compaction, so this one has to note again.
	if batch.GetFiledThrough() > 0 && n.own != nil {
		n.forget(n.own().Writer)
	}
	note := batch.GetProgress()
	if note == nil {
		return
	}
	n.forget(note.GetWriter())
	n.latest = append(n.latest, auditlog.Progress{
		Writer:   note.GetWriter(),
		Records:  note.GetRecords(),
		Batches:  note.GetBatches(),
		BatchSeq: note.GetBatchSeq(),
	})
	if len(n.latest) > maxNotes {
		n.latest = slices.Delete(n.latest, 0, 1)
	}
}

func (n *progressNotes) forget(writer string) {
	n.latest = slices.DeleteFunc(n.latest, func(p auditlog.Progress) bool { return p.Writer == writer })
}

func (n *progressNotes) all() []auditlog.Progress {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.latest)
}

// of returns a writer's last note, or the zero one.
func (n *progressNotes) of(writer string) auditlog.Progress {
	for _, p := range n.all() {
		if p.Writer == writer {
			return p
		}
	}
	return auditlog.Progress{}
}

// Progress returns the last note of each replica that has made one since the last compaction.
func (l *Ledger) Progress(ctx context.Context) ([]auditlog.Progress, error) {
	if err := l.submit(ctx, &request{readsNotes: true}); err != nil {
		return nil, err
	}
	return l.replica.notes.all(), nil
}

// NoteProgress has every batch carry what own returns. Until ctx ends, it also writes a
// batch without charges whenever there is progress that no other batch has carried.
func (l *Ledger) NoteProgress(ctx context.Context, own func() auditlog.Progress) {
	notes := &l.replica.notes
	notes.mu.Lock()
	notes.own = own
	notes.mu.Unlock()

	tick := time.NewTicker(noteEvery)
	defer tick.Stop()
	var notedBefore auditlog.Progress
	for {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		progress := own()
		noted := notes.of(progress.Writer)
		isIdle := noted == notedBefore
		notedBefore = noted
		// A replica that has recorded only its start has answered no call.
		if isIdle && noted != progress && progress.Records > 1 {
			_ = l.submit(ctx, &request{writesNote: true}) // after a failure, the next tick tries again
		}
	}
}
