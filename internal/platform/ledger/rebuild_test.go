package ledger

import (
	"errors"
	"log/slog"
	"slices"
	"testing"

	ledgerv1 "github.com/dataprism-go/dataprism/gen/dataprism/ledger/v1"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

// rebuild recovers the ledger twice over, and starts the next generation.
func (r *rig) rebuild(logged *Spending) {
	r.t.Helper()
	conn := must(bus.Connect(r.client, []string{r.url}, slog.New(slog.DiscardHandler)))
	defer conn.Close()
	ctx := r.t.Context()
	for range 2 {
		if err := (Rebuild{Logged: logged}).Run(ctx, conn); err != nil {
			r.t.Fatal(err)
		}
	}
	if must(ReadRemains(ctx, conn)).HasGap() {
		r.t.Error("a gap is left")
	}
	if err := integrity.OverwriteGeneration(ctx, conn, must(integrity.NewGeneration(ctx, conn, 2))); err != nil {
		r.t.Fatal(err)
	}
}

func TestARebuildKeepsTheLargerOfTheLogAndWhatRemains(t *testing.T) {
	logged, unlogged := budget(1, 1), budget(2, 1)
	lose := func(r *rig, name string) {
		config := r.stream(name).CachedInfo().Config
		if err := r.streams.DeleteStream(r.t.Context(), name); err != nil {
			r.t.Fatal(err)
		}
		must(r.streams.CreateStream(r.t.Context(), config))
	}
	for name, c := range map[string]struct {
		damage       func(*rig)
		wantUnlogged int64
	}{
		"nothing is lost":        {func(*rig) {}, 5},
		"the log is lost":        {func(r *rig) { lose(r, bus.LedgerStream) }, 5},
		"the snapshots are lost": {func(r *rig) { lose(r, bus.PageStream) }, 5},
		"all is lost":            {(*rig).wipe, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			ctx := t.Context()
			before := r.replica(tight)
			must(before.Charge(ctx, Charge{Budget: unlogged, Limit: 100, Amount: 5}))
			var spending Spending
			// That is enough to wait for a compaction, and too little for the log to drop a message.
			const calls = backlog*compactAfter + 2
			for range calls {
				charge := Charge{Budget: logged, Limit: 100, Amount: 1}
				must(before.Charge(ctx, charge))
				spending.Add(charge)
			}
			before.Close()
			c.damage(r)
			r.rebuild(&spending)

			// New charges take the numbers of lost messages, and must count all the same.
			must(r.replica(tight).Charge(ctx, Charge{Budget: logged, Limit: 100, Amount: 1}, Charge{Budget: unlogged, Limit: 100, Amount: 1}))
			got := must(r.replica(tight).Totals(ctx, logged, unlogged))
			if want := []int64{calls + 1, c.wantUnlogged + 1}; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestARebuildStoresAnAccountThatNoMessageCouldHold(t *testing.T) {
	r := newRig(t)
	subjects := Charge{Budget: budget(1, 1), Limit: 70_000}
	for i := range 70_000 {
		subjects.Members = append(subjects.Members, Key{1, byte(i & 0xFF), byte(i >> 8 & 0xFF), byte(i >> 16 & 0xFF)})
	}
	var spending Spending
	spending.Add(subjects)
	r.rebuild(&spending)

	paid := Charge{Budget: subjects.Budget, Limit: subjects.Limit, Members: []Key{subjects.Members[0], subjects.Members[69_999]}}
	unpaid := Charge{Budget: subjects.Budget, Limit: subjects.Limit, Members: []Key{{2}}}
	if fitted := must(r.replica(tight).Charge(t.Context(), paid, unpaid)); fitted != 1 {
		t.Errorf("%d charges fitted", fitted)
	}
}

func TestARebuildDoesNotPassOverALaterVersion(t *testing.T) {
	for _, subject := range []string{bus.LedgerSubject, snapshotSubject(budget(1, 1).Account)} {
		r := newRig(t)
		conn := must(bus.Connect(r.client, []string{r.url}, slog.New(slog.DiscardHandler)))
		t.Cleanup(conn.Close)
		var later stored = &snapshot{Version: version + 1}
		if subject == bus.LedgerSubject {
			later = &ledgerv1.Batch{Version: version + 1}
		}
		must(appendTo(t.Context(), conn, subject, later))
		err := Rebuild{Logged: &Spending{}}.Run(t.Context(), conn)
		if !errors.Is(err, errLaterVersion) {
			t.Errorf("%s: got %v", subject, err)
		}
	}
}
