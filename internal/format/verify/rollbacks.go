package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/format/checkpoint"
	"github.com/dataprism-go/dataprism/internal/format/segments"
	"github.com/dataprism-go/dataprism/internal/format/store"
	"github.com/dataprism-go/dataprism/internal/format/trust"
)

// Rollback is a gap at which the log went back to an earlier state.
type Rollback struct {
	checkpoint.Rollback
	// Witness and Acknowledged say who accepted it and when, if a checkpoint from that witness was read.
	Witness      string    `json:"witness,omitempty"`
	Acknowledged time.Time `json:"acknowledged,omitzero"`
}

func (r Rollback) String() string {
	text := fmt.Sprintf("the log was rolled back from %s, of which the first %d are kept and up to %d are lost",
		plain.Count(r.Records, "record"), r.Kept, r.Records-r.Kept)
	if r.Witness == "" {
		return text
	}
	return fmt.Sprintf("%s; %s acknowledged the gap at %s", text, r.Witness, r.Acknowledged.Format(time.RFC3339))
}

// addAcknowledgements takes in the rollbacks that known witnesses have attached to a checkpoint.
func (a *anchors) addAcknowledgements(c trust.Checkpoint) error {
	for _, attached := range c.Attachments() {
		for _, w := range a.keys.Witnesses {
			all, err := checkpoint.OpenAcknowledgements(attached, c.Origin, w.Key)
			if errors.Is(err, checkpoint.ErrUnsigned) {
				continue
			}
			if err != nil {
				return err
			}
			for _, one := range all {
				a.acknowledged = append(a.acknowledged, Rollback{one.Rollback, w.Key.Name(), one.Time})
			}
		}
	}
	return nil
}

// givenUp reports whether a checkpoint that the verifier kept lies in a gap that its witness has
// acknowledged since. A checkpoint that was cosigned after the acknowledgement still binds the log.
func (a *anchors) givenUp(c trust.Checkpoint) bool {
	for i, signature := range c.Cosignatures {
		for _, r := range a.acknowledged {
			within := r.Kept < c.N && c.N <= r.Records
			before := c.Tree == r.Abandoned() || checkpoint.CosignedAt(signature).Before(r.Acknowledged)
			if r.Witness == a.witnesses[i].Name && within && before {
				return true
			}
		}
	}
	return false
}

// mergeRollbacks lists each rollback once, in a witness's own words where there are any.
func mergeRollbacks(acknowledged []Rollback, recorded []checkpoint.Rollback) []Rollback {
	var all []Rollback
	for _, r := range acknowledged {
		if !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	for _, r := range recorded {
		known := slices.ContainsFunc(all, func(other Rollback) bool { return other.Abandoned() == r.Abandoned() })
		if !known {
			all = append(all, Rollback{Rollback: r})
		}
	}
	return all
}

// WholeRecords returns how many of a log's first records are in whole chains with good
// signatures, the archived ones included. It reads no checkpoint, since those may be damaged too.
func WholeRecords(ctx context.Context, log store.Log) (int64, error) {
	all, mark, err := log.Segments()
	if err != nil {
		return 0, err
	}
	all = slices.DeleteFunc(all, func(s segments.Segment) bool { return s.First < 0 })
	first := newPass(log, Options{}, &anchors{}, mark, nil)
	err = first.run(ctx, all)
	if _, faulty := errors.AsType[*Fault](err); !faulty {
		return first.whole, err
	}
	// The first pass lets most signatures go by, so it may have read past the damage.
	second := newPass(log, Options{}, &anchors{}, mark, first.chains)
	err = second.run(ctx, all)
	if _, faulty := errors.AsType[*Fault](err); faulty {
		return second.whole, nil
	}
	return second.whole, err
}
