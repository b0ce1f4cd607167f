package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
)

// open continues the tree of the last checkpoint, repairs what a crash left, and
// records the start. The caller holds the lock.
//
// If records under that checkpoint are lost or altered, their hashes stay in the
// tree and the log goes on in a new segment. So a damaged past does not stop the
// present, and verification goes on reporting it.
func open(ctx context.Context, set settings, start auditlog.Event) (*sink, error) {
	all, err := segments.List(set.Dir)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s segments.Segment) bool { return s.First < 0 })
	s := &sink{settings: set}
	if s.tree, err = tree.NewWriter(set.Dir); err != nil {
		return nil, err
	}
	if err := s.resumeTree(ctx, len(all) == 0); err != nil {
		return nil, errors.Join(err, s.tree.Close())
	}
	torn, damaged, err := s.resumeLog(all)
	if err != nil {
		return nil, errors.Join(err, s.tree.Close())
	}
	if err := s.recordStart(start, torn, damaged); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// recordStart records the start, and what was found wrong at it.
func (s *sink) recordStart(start auditlog.Event, torn []byte, damaged bool) error {
	if err := s.record(start); err != nil {
		return err
	}
	if len(torn) > 0 {
		if err := s.incident(torn, auditlog.TornTail, auditlog.MessageRecord{}); err != nil {
			return err
		}
	}
	if damaged {
		s.noticed(auditlog.LogDamaged)
		if err := s.record(auditlog.Event{Kind: auditlog.Incident, Code: auditlog.LogDamaged}); err != nil {
			return err
		}
	}
	if err := s.commit(); err != nil {
		return err
	}
	if err := s.recordRollbacks(); err != nil {
		return err
	}
	return s.recoverAside()
}

// recordRollbacks records what a restore gave up. A stored cosigned checkpoint
// that the log does not extend shows the same of files that were put back by hand.
func (s *sink) recordRollbacks() error {
	rollbacks, err := s.PendingRollbacks()
	if err != nil {
		return err
	}
	var kept int64
	var byHand checkpoint.Rollback
	for _, c := range s.History() {
		if s.tree.BeginsWith(c.Tree, s.checkpointed) {
			kept = c.N
		} else if s.tree.Contradicts(c.Tree, s.tree.Tree()) {
			byHand = checkpoint.Rollback{Records: c.N, Root: c.Hash, Kept: min(kept, c.N-1)}
		}
	}
	if byHand.Records > 0 {
		rollbacks = append(rollbacks, byHand)
	}
	for _, rollback := range rollbacks {
		s.noticed(auditlog.LogRolledBack)
		if err := s.record(auditlog.Event{Kind: auditlog.Incident, Code: auditlog.LogRolledBack, Rollback: rollback}); err != nil {
			return err
		}
	}
	if err := s.commit(); err != nil {
		return err
	}
	return os.RemoveAll(s.Path(store.Rollbacks))
}

func (s *sink) resumeTree(ctx context.Context, empty bool) error {
	last, _, err := s.Checkpoint(store.Latest)
	switch {
	case errors.Is(err, fs.ErrNotExist) && empty:
		return s.seal() // from now on, a log without a checkpoint has been tampered with
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the log has records but %s is missing; %s", s.Path(store.Latest), store.Remedy)
	case err != nil:
		return err
	}
	s.checkpointed = last.N
	if !s.tree.Intact(last.Tree) {
		// Nothing is written until the hashes are known to be right.
		leaves := s.Leaves(ctx, last.N, &s.tree.File)
		if computed, err := tree.Of(leaves); err == nil && computed == last.Tree {
			return s.tree.Rebuild(leaves)
		}
	}
	// Extending the tree takes only a few of its hashes.
	if s.tree.Resume(last.Tree) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return fmt.Errorf("neither %s nor the segments match %s; %s", tree.Path(s.Dir), s.Path(store.Latest), store.Remedy)
}

// resumeLog reads the segments that follow the snapshot, and opens the writer.
func (s *sink) resumeLog(all []segments.Segment) (torn []byte, damaged bool, err error) {
	snap := readSnapshot(s.Dir)
	if snap.Records > s.checkpointed {
		// Once the log had grown past it, this snapshot of a lost future would be believed.
		if err := os.Remove(filepath.Join(s.Dir, snapshotName)); err != nil {
			return nil, false, err
		}
		snap = snapshot{}
	}
	if len(all) > 0 && all[0].First > snap.Records {
		if mark, err := s.Mark(); err == nil && mark.Tree.Size > snap.Records {
			snap = snapshot{Records: mark.Tree.Size, Heads: mark.Heads, Position: mark.Position}
		}
	}
	s.state = snap.state()
	end := scanned{next: snap.Records, intact: true}
	for _, segment := range all {
		if segment.First < snap.Records {
			continue
		}
		if segment.First > s.tree.Size() {
			return nil, false, fmt.Errorf("%s starts after the log's end, so a segment is missing or %s is outdated; %s", segment.Path, s.Path(store.Latest), store.Remedy)
		}
		damaged = damaged || !end.intact || segment.First != end.next
		if end, err = s.scan(segment); err != nil {
			return nil, false, err
		}
	}
	if !end.intact || end.next != s.tree.Size() {
		damaged, end.path = true, ""
	}
	if end.path != "" {
		torn, err = s.cutTail(end.path, end.whole)
	} else if damaged {
		err = s.save(s.Dir, s.tree.Size())
	}
	if err == nil {
		s.log, err = segments.NewWriter(s.Dir, end.path, s.tree.Size())
	}
	return torn, damaged, err
}

// scanned is how far a segment can be relied on.
type scanned struct {
	path string
	// next is the index after the last record that counts, and whole is its offset.
	next, whole int64
	// intact is false if a record differs from what the checkpoint covers.
	intact bool
}

// scan takes in a segment. Beyond the checkpoint, only whole and signed batches count.
func (s *sink) scan(segment segments.Segment) (scanned, error) {
	end := scanned{path: segment.Path, next: segment.First, intact: true}
	var lines []byte
	for line, err := range segment.Lines() {
		if err != nil {
			return end, err
		}
		if line.Index < s.checkpointed {
			leaf, err := s.tree.Leaf(line.Index)
			if err != nil {
				return end, err
			}
			end.intact = end.intact && !line.Torn && leaf == tlog.RecordHash(line.Bytes)
			end.next, end.whole = line.Index+1, line.End
			s.note(line.Bytes)
			continue
		}
		link, err := auditlog.ParseLink(line.Bytes)
		if err != nil || line.Torn || !end.intact || len(lines) > auditlog.MaxBatch {
			break
		}
		if lines = append(append(lines, line.Bytes...), '\n'); link.Signature == nil {
			continue
		}
		if b, genuine := s.parse(lines); !genuine || s.forks(b) {
			break
		}
		s.extendTree(lines)
		for record := range bytes.Lines(lines) {
			s.note(record[:len(record)-1])
		}
		end.next, end.whole, lines = line.Index+1, line.End, lines[:0]
	}
	return end, nil
}

// cutTail moves an unfinished batch out of the log. It was never acknowledged,
// so the bus delivers it again.
func (s *sink) cutTail(path string, whole int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Seek(whole, io.SeekStart); err != nil {
		return nil, err
	}
	torn, err := io.ReadAll(f)
	if err != nil || len(torn) == 0 {
		return nil, err
	}
	if err := s.keep(torn); err != nil {
		return nil, err
	}
	return torn, f.Truncate(whole)
}
