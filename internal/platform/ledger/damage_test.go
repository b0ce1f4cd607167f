package ledger

import (
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

func TestCompactionGoesOnPastADamagedSnapshot(t *testing.T) {
	for title, stored := range map[string][]byte{
		"the latest":     []byte("junk"),
		"an earlier one": must(proto.Marshal(&ledgerv1.Page{Version: version, Through: 1, Previous: 1 << 40, Depth: 5})),
	} {
		t.Run(title, func(t *testing.T) {
			r := newRig(t)
			damaged := Charge{Budget: budget(1, 0), Limit: 1000, Amount: 1}
			other := Charge{Budget: budget(2, 0), Limit: 1000, Amount: 1}
			writer := r.replica(defaultBounds())
			must(writer.Charge(t.Context(), damaged))
			must(writer.Charge(t.Context(), damaged))
			must(r.streams.Publish(t.Context(), snapshotSubject(damaged.Account), stored))

			const charges = 3 * backlog * compactAfter
			l := r.replica(tight)
			for range charges {
				must(l.Charge(t.Context(), other))
			}
			if got := must(r.replica(tight).Totals(t.Context(), other.Budget)); got[0] != charges {
				t.Errorf("the other account has %v", got)
			}
			_, err := r.replica(tight).Charge(t.Context(), damaged)
			if fault, _ := errors.AsType[integrity.Fault](err); fault.Scope != damaged.Account {
				t.Errorf("the damaged account: %v", err)
			}

			// An earlier release knows no list of damaged scopes, and has to find the chain broken.
			pages := r.stream(bus.PageStream)
			last := &ledgerv1.Page{}
			if err := proto.Unmarshal(must(pages.GetLastMsgForSubject(t.Context(), snapshotSubject(damaged.Account))).Data, last); err != nil || isFull(last) {
				t.Errorf("the chain was started afresh: %v", err)
			}
		})
	}
}
