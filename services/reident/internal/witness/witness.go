// Package witness cosigns a log's checkpoints for as long as each extends the
// one before (C2SP tlog-witness). It never sees a record.
package witness

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/checkpoint"
	"github.com/dataprism-go/dataprism/internal/durable"
)

var errShrinks = errors.New("the old size is larger than the checkpoint")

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
	if !extends(next.Tree, f.tree, r.Proof) {
		// The log's own signature on a second history is evidence.
		return nil, errors.Join(checkpoint.ErrInconsistent, durable.WriteFile(f.path+".refused", r.Marshal()))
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
	if err := durable.WriteFile(f.path, cosigned); err != nil {
		return nil, err
	}
	f.tree, f.cosigned = next.Tree, cosigned
	return line, nil
}

func extends(next, old tlog.Tree, proof tlog.TreeProof) bool {
	if old.N == 0 {
		return len(proof) == 0 && (next.N > 0 || next == old)
	}
	return tlog.CheckTree(proof, next.N, next.Hash, old.N, old.Hash) == nil
}

func (f *followed) latest() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cosigned
}
