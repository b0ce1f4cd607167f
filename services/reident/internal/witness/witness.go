// Package witness cosigns a log's checkpoints for as long as each extends the
// one before (C2SP tlog-witness). It never sees a record.
package witness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// maxEvidence is how many refused checkpoints are kept for each log.
const maxEvidence = 64

var (
	errShrinks       = errors.New("the old size is larger than the checkpoint")
	errTooLarge      = errors.New("with its cosignature, the checkpoint would be larger than 128 KiB")
	errNeedlessProof = errors.New("the proof must be empty when the old size is zero or the tree is the same")
)

// event is something that the witness's owner should hear of. Its text is a metric's label.
type event string

const (
	firstCheckpoint event = "first_checkpoint"
	storeOutdated   event = "store_outdated"
	gapRequested    event = "gap_requested"
	gapAccepted     event = "gap_accepted"
)

var eventMessages = map[event]string{
	firstCheckpoint: "took a first checkpoint on trust; if this witness has followed the log before, its store was lost",
	storeOutdated:   "the log showed a later cosignature of this witness than its store holds, so the store was lost or is an old copy",
	gapRequested:    "the log was rolled back; run `dataprism-reident acknowledge-gap` to see what it gives up",
	gapAccepted:     "followed the log across an acknowledged gap",
}

// followed is one log, as far as the witness has seen it.
type followed struct {
	origin string
	keys   []note.Verifier
	own    note.Verifier
	// path stores what is held, so that the witness remembers across restarts.
	path   string
	notice func(event)

	mu sync.Mutex
	held
}

// add returns the cosignature's line once the checkpoint is durable.
func (f *followed) add(r checkpoint.Request, signer note.Signer) ([]byte, error) {
	next, err := checkpoint.Open(r.Checkpoint, f.keys...)
	if err != nil {
		return nil, err
	}
	if r.Old > next.N {
		return nil, errShrinks
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Old != f.tree.N {
		return nil, checkpoint.Conflict(f.tree.N)
	}
	// Anyone can send a public checkpoint back with such a proof, so it shows no fork.
	if len(r.Proof) > 0 && (next.Tree == f.tree || f.tree.N == 0) {
		return nil, errNeedlessProof
	}
	if !extends(next.Tree, f.tree, r.Proof) {
		return nil, errors.Join(checkpoint.ErrInconsistent, f.keepEvidence(next, r))
	}
	before := f.held
	line, err := f.cosign(next, f.acknowledged, signer)
	if err != nil {
		return nil, err
	}
	if before.cosigned == nil {
		f.notice(firstCheckpoint)
	}
	if _, err := checkpoint.Open(r.Checkpoint, f.own); err == nil && next.N > before.tree.N {
		f.notice(storeOutdated)
	}
	return line, nil
}

// keepEvidence stores the log's own signature on a second history, and replaces
// none. The name covers only what the log signed, so that no one else can use up
// the room by varying the proof.
func (f *followed) keepEvidence(refused checkpoint.Signed, r checkpoint.Request) error {
	dir, log := filepath.Split(f.path)
	name := fmt.Sprintf("%s.%x.refused", log, sha256.Sum256([]byte(refused.Note.Text)))
	kept, err := f.refused()
	if err != nil || slices.Contains(kept, name) {
		return err
	}
	if len(kept) >= maxEvidence {
		return fmt.Errorf("the checkpoint was not kept, because %d are; move the *.refused files away", len(kept))
	}
	return durable.WriteFile(filepath.Join(dir, name), r.Marshal())
}

// refused returns the names of the files that keepEvidence wrote.
func (f *followed) refused() ([]string, error) {
	entries, err := os.ReadDir(filepath.Dir(f.path))
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(f.path)) && strings.HasSuffix(entry.Name(), ".refused") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func extends(next, old tlog.Tree, proof tlog.TreeProof) bool {
	if old.N == 0 {
		return next.N > 0 || next == old
	}
	return tlog.CheckTree(proof, next.N, next.Hash, old.N, old.Hash) == nil
}

func (f *followed) latest() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cosigned
}
