package witness

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
)

// The files of a rollback. The request waits beside the log's file. The rest is in a folder for each rollback.
const (
	requestSuffix       = ".request"
	acknowledgementFile = "acknowledgement"
	abandonedFile       = "abandoned"
	requestFile         = "request.json"
)

var errBadRequest = errors.New("the request does not prove a rollback from the checkpoint that this witness holds")

// judge checks a request against what the witness holds. It returns what would be given up, and the
// checkpoint that would be held instead. Nothing in the result rests on the word of the log's operator.
func (f *followed) judge(body []byte) (checkpoint.Rollback, checkpoint.Signed, error) {
	var r checkpoint.RollbackRequest
	if json.Unmarshal(body, &r) != nil {
		return checkpoint.Rollback{}, checkpoint.Signed{}, errBadRequest
	}
	next, err := checkpoint.Open(r.Checkpoint, f.keys...)
	if err != nil || next.Origin != f.origin {
		return checkpoint.Rollback{}, checkpoint.Signed{}, errBadRequest
	}
	kept, proven := f.kept(r, next.Tree)
	// The log has to admit the gap in a record under the new checkpoint, which it then can never remove.
	admitted, isRollback := auditlog.RollbackIn(r.Record)
	included := tlog.CheckRecord(r.RecordProof, next.N, next.Hash, r.Index, tlog.RecordHash(r.Record)) == nil
	if !proven || !isRollback || !included || admitted.Abandoned() != f.tree || admitted.Kept > kept.N {
		return checkpoint.Rollback{}, checkpoint.Signed{}, errBadRequest
	}
	return checkpoint.Rollback{Records: f.tree.N, Root: f.tree.Hash, Kept: f.sharedWithHeld(kept)}, next, nil
}

// kept returns the request's base, if this witness cosigned it on the way to what it holds, and next extends it.
func (f *followed) kept(r checkpoint.RollbackRequest, next tlog.Tree) (base, bool) {
	if len(r.Base) == 0 {
		return base{}, true
	}
	signed, err := checkpoint.Open(r.Base, f.own)
	if err != nil || signed.Origin != f.origin {
		return base{}, false
	}
	b := base{Tree: signed.Tree, cosignedAt: checkpoint.CosignedAt(signed.Note.Sigs[0])}
	earlier := b.N < f.tree.N && !b.cosignedAt.After(f.cosignedAt)
	return b, earlier && extends(next, signed.Tree, r.BaseProof)
}

// base is a checkpoint that the witness once cosigned.
type base struct {
	tlog.Tree
	cosignedAt time.Time
}

// sharedWithHeld returns how many of a base's records the held tree is known to have too.
// A base from before an earlier rollback may lie in the part that was given up then.
func (f *followed) sharedWithHeld(b base) int64 {
	shared := b.N
	for _, earlier := range f.acknowledged {
		// Between an acknowledgement and the rollback, the log can have the abandoned tree cosigned again.
		if b.Tree == earlier.Abandoned() || !b.cosignedAt.After(earlier.Time) {
			shared = min(shared, earlier.Kept)
		}
	}
	return shared
}

// gapID names exactly what is given up, so that an acknowledgement fits nothing else.
func (f *followed) gapID(r checkpoint.Rollback) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s\n%d\n", f.origin, r.Records, r.Root, r.Kept))
	return hex.EncodeToString(digest[:16])
}

func (f *followed) evidenceDir(r checkpoint.Rollback) string {
	return f.path + "." + f.gapID(r) + ".gap"
}

// rollBack follows the log to the request's checkpoint if the witness's owner has acknowledged
// that very gap. If not, it keeps the request for the owner to see.
func (f *followed) rollBack(body []byte, signer note.Signer) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	rollback, next, err := f.judge(body)
	if err != nil {
		return err
	}
	acknowledgement, acknowledged := f.acknowledgement(rollback)
	if !acknowledged {
		return f.keepRequest(rollback, body)
	}
	if err := f.fileEvidence(rollback, body); err != nil {
		return err
	}
	if _, err := f.cosign(next, append(slices.Clone(f.acknowledged), acknowledgement), signer); err != nil {
		return err
	}
	f.notice(gapAccepted)
	return nil
}

// acknowledgement returns the owner's consent to a rollback. A damaged one counts as none, and can be given again.
func (f *followed) acknowledgement(r checkpoint.Rollback) (checkpoint.Acknowledgement, bool) {
	data, err := checkpoint.ReadFile(filepath.Join(f.evidenceDir(r), acknowledgementFile), checkpoint.MaxSize)
	if err != nil {
		return checkpoint.Acknowledgement{}, false
	}
	all, err := checkpoint.OpenAcknowledgements(data, f.origin, f.own)
	if err != nil || len(all) != 1 || all[0].Rollback != r {
		return checkpoint.Acknowledgement{}, false
	}
	return all[0], true
}

func (f *followed) keepRequest(r checkpoint.Rollback, body []byte) error {
	if waiting, _, err := f.waiting(); err == nil && waiting == r {
		return checkpoint.ErrUnacknowledged
	}
	if err := durable.WriteFile(f.path+requestSuffix, body); err != nil {
		return err
	}
	f.notice(gapRequested)
	return checkpoint.ErrUnacknowledged
}

// waiting judges the request that was kept last.
func (f *followed) waiting() (checkpoint.Rollback, checkpoint.Signed, error) {
	body, err := checkpoint.ReadFile(f.path+requestSuffix, checkpoint.MaxSize)
	if err != nil {
		return checkpoint.Rollback{}, checkpoint.Signed{}, err
	}
	return f.judge(body)
}

// acknowledge stores the abandoned checkpoint, and then the owner's consent. The running witness acts on it.
func (f *followed) acknowledge(r checkpoint.Rollback, at time.Time, signer note.Signer) error {
	signed, err := checkpoint.SignAcknowledgements(f.origin, []checkpoint.Acknowledgement{{Rollback: r, Time: at}}, signer)
	if err != nil {
		return err
	}
	dir := f.evidenceDir(r)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(dir, abandonedFile), f.cosigned); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, acknowledgementFile), signed)
}

// fileEvidence puts the request and the refused checkpoints in the rollback's folder, which makes room for later ones.
func (f *followed) fileEvidence(r checkpoint.Rollback, request []byte) error {
	refused, err := f.refused()
	if err != nil {
		return err
	}
	dir := f.evidenceDir(r)
	for _, name := range refused {
		if err := os.Rename(filepath.Join(filepath.Dir(f.path), name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return durable.WriteFile(filepath.Join(dir, requestFile), request)
}
