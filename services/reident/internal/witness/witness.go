// Package witness cosigns a log's checkpoints for as long as each extends the
// one before (C2SP tlog-witness). It never sees a record.
package witness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// followed is one log, as far as the witness has seen it.
type followed struct {
	origin string
	keys   []note.Verifier
	// path holds cosigned, so that the witness remembers across restarts.
	path string

	mu       sync.Mutex
	tree     tlog.Tree
	cosigned []byte
}

// follow resumes a log. A store that cannot be read is an error, because a
// witness that started afresh would cosign any history.
func follow(dir, origin string, keys []note.Verifier, own note.Verifier) (*followed, error) {
	f := &followed{origin: origin, keys: keys, path: filepath.Join(dir, checkpoint.OriginHash(origin)), tree: checkpoint.Empty()}
	data, err := checkpoint.ReadFile(f.path, checkpoint.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	// Either signature will do, so that the log's key or the witness's can be replaced.
	last, err := checkpoint.Open(data, append([]note.Verifier{own}, keys...)...)
	if err != nil || last.Origin != origin {
		return nil, fmt.Errorf("%s is not a checkpoint of its log; restore it from a backup", f.path)
	}
	f.tree, f.cosigned = last.Tree, data
	return f, nil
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
	known, err := note.Sign(&note.Note{Text: next.Note.Text, Sigs: next.Note.Sigs})
	if err != nil {
		return nil, err
	}
	own, err := note.Sign(&note.Note{Text: next.Note.Text}, signer)
	if err != nil {
		return nil, err
	}
	line := own[len(next.Note.Text)+1:]
	cosigned := append(known, line...)
	// Neither a verifier nor the witness's next start would read a larger one.
	if len(cosigned) > checkpoint.MaxSize {
		return nil, errTooLarge
	}
	if err := durable.WriteFile(f.path, cosigned); err != nil {
		return nil, err
	}
	f.tree, f.cosigned = next.Tree, cosigned
	return line, nil
}

// keepEvidence stores the log's own signature on a second history, and replaces
// none. The name covers only what the log signed, so that no one else can use up
// the room by varying the proof.
func (f *followed) keepEvidence(refused checkpoint.Signed, r checkpoint.Request) error {
	dir, log := filepath.Split(f.path)
	name := fmt.Sprintf("%s.%x.refused", log, sha256.Sum256([]byte(refused.Note.Text)))
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil {
		return err
	}
	kept := 0
	for _, entry := range entries {
		if entry.Name() == name {
			return nil
		}
		if strings.HasPrefix(entry.Name(), log) && strings.HasSuffix(entry.Name(), ".refused") {
			kept++
		}
	}
	if kept >= maxEvidence {
		return fmt.Errorf("the checkpoint was not kept, because %d are; move the *.refused files away", kept)
	}
	return durable.WriteFile(filepath.Join(dir, name), r.Marshal())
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
