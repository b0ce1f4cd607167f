package cosign

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/dataprism-go/dataprism/internal/base/durable"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/tree"
	"github.com/dataprism-go/dataprism/internal/format/trust"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

// dispute is a witness's refusal of the log, as the log has recorded it.
type dispute struct {
	// held is the witness's checkpoint, or the zero tree if the witness does not show it.
	held tlog.Tree
	// request lacks the log's checkpoint and the proofs, which change as the log grows.
	request checkpoint.RollbackRequest
	kept    int64
}

// pursue records why a witness refuses the log, and asks it to accept the gap. Only the witness's owner can agree to that.
func (c *Collector) pursue(ctx context.Context, w *witness, hashes *tree.File) error {
	held, shown := c.heldBy(ctx, w)
	// This is read second, so that a witness is never ahead of it merely because the log has grown.
	own, err := c.log.Keys.OpenOwn(c.latest.Load().signed)
	if err != nil {
		return err
	}
	if !shown || !hashes.Contradicts(held.Tree, own.Tree) {
		return c.recordRefusal(w)
	}
	if w.dispute == nil || w.dispute.held != held.Tree {
		if err := c.recordRollback(w, held); err != nil {
			return err
		}
	}
	// This checkpoint covers the record of the rollback.
	o := c.latest.Load()
	request := w.dispute.request
	request.Checkpoint = o.signed
	if request.RecordProof, err = tlog.ProveRecord(o.size, request.Index, hashes); err != nil {
		return err
	}
	if w.dispute.kept > 0 {
		if request.BaseProof, err = tlog.ProveTree(o.size, w.dispute.kept, hashes); err != nil {
			return err
		}
	}
	if err := w.URL.RequestRollback(ctx, request); err != nil {
		return err
	}
	w.size = o.size
	return nil
}

// heldBy returns the witness's checkpoint. It needs the log's own signature too, so
// that no witness can make the log admit to a history which it never had.
func (c *Collector) heldBy(ctx context.Context, w *witness) (trust.Checkpoint, bool) {
	data, err := w.URL.Latest(ctx, c.log.Keys.Origin())
	if err != nil {
		return trust.Checkpoint{}, false
	}
	held, err := c.log.Keys.OpenOwn(data)
	_, cosigned := held.Cosignatures[w.place]
	return held, err == nil && cosigned
}

// recordRefusal records, once, a refusal for which the witness shows no proof.
func (c *Collector) recordRefusal(w *witness) error {
	if w.dispute != nil {
		return nil
	}
	if _, _, err := c.record(w.incident(auditlog.WitnessRefused)); err != nil {
		return err
	}
	c.logger.Error("a witness refuses the log, and does not show why; ask its owner for the checkpoint that it holds", "witness", w.Key.Name())
	w.dispute = &dispute{}
	return nil
}

func (c *Collector) recordRollback(w *witness, held trust.Checkpoint) error {
	base := c.baseOf(held, w)
	event := w.incident(auditlog.LogRolledBack)
	event.Rollback = checkpoint.Rollback{Records: held.N, Root: held.Hash, Kept: base.N}
	index, line, err := c.record(event)
	if err != nil {
		return err
	}
	c.logger.Error("a witness has seen records that the log does not hold; "+verify.RollbackRemedy,
		"witness", w.Key.Name(), "cosigned", held.N, "kept", base.N)
	w.dispute = &dispute{held: held.Tree, kept: base.N, request: checkpoint.RollbackRequest{Base: base.Data, Record: line, Index: index}}
	return nil
}

// baseOf returns the largest checkpoint that the log extends and that the witness cosigned before the one it holds.
func (c *Collector) baseOf(held trust.Checkpoint, w *witness) store.Cosigned {
	heldAt := checkpoint.CosignedAt(held.Cosignatures[w.place])
	for _, old := range slices.Backward(c.history) {
		signature, cosigned := old.Cosignatures[w.place]
		if cosigned && old.N < held.N && !checkpoint.CosignedAt(signature).After(heldAt) {
			return old
		}
	}
	return store.Cosigned{}
}

// publishRefusals tells the metric and doctor which witnesses refuse the log.
func (c *Collector) publishRefusals() error {
	var names strings.Builder
	for _, w := range c.witnesses {
		refusing := 0.0
		if w.dispute != nil {
			refusing = 1
			names.WriteString(w.Key.Name() + "\n")
		}
		c.refusing.WithLabelValues(w.Key.Name()).Set(refusing)
	}
	if c.refusals != nil && *c.refusals == names.String() {
		return nil
	}
	var err error
	if names.Len() == 0 {
		err = os.RemoveAll(c.log.Path(store.Refusals))
	} else {
		err = durable.WriteFile(c.log.Path(store.Refusals), []byte(names.String()))
	}
	if err == nil {
		c.refusals = new(names.String())
	}
	return err
}
