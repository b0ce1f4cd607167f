// Package damage harms each stored file of a real deployment, and mends it by docs/runbook.md.
package damage

import (
	"flag"
	"os"
	"sync/atomic"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

var (
	runAll = flag.Bool("all", false, "run every case, and not a sample")
	seed   = flag.Uint64("seed", 1, "chooses the sample, and where files are flipped and cut")
)

func TestMain(m *testing.M) { os.Exit(stack.MainPlain(m)) }

func TestDamage(t *testing.T) {
	book := readRunbook(t)
	original := prepare(t, book)
	cases := matrix(t, original)
	if !*runAll {
		cases = sample(cases)
	}
	cases = append(cases, drills(t, original)...)
	t.Logf("%d cases, with the seed %d", len(cases), *seed)

	var finished atomic.Int64
	t.Cleanup(func() {
		wasFiltered := finished.Load() < int64(len(cases))
		if wasFiltered || t.Failed() {
			return
		}
		for _, commands := range book.neverRun() {
			t.Errorf("no case ran these commands of the runbook with success:\n%s", commands)
		}
	})
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o := newOperator(t, original, book, c.from)
			o.damaged = c.files
			c.harm(o)
			o.restoreService()
			t.Logf("remedies: %q", o.applied)
			finished.Add(1)
		})
	}

	t.Run("no damage needs no remedy", func(t *testing.T) {
		t.Parallel()
		for _, from := range []snapshot{original.stopped, original.killed} {
			o := newOperator(t, original, book, from)
			o.restoreService()
			if len(o.applied) > 0 {
				t.Errorf("%s: a false alarm led to %q", from.name, o.applied)
			}
			stack.Must(t, "audit", "verify", o.Dir)
		}
	})

	// If every store goes back at once, the stores agree with each other and the product cannot notice.
	t.Run("each check can fail", func(t *testing.T) {
		t.Parallel()
		o := newOperator(t, original, book, original.killed)
		newCase(t, original, original.killed, oldCopy, storedFolders...).harm(o)
		stack.Must(t, "keygen", o.Path("privacy/third.key"))
		o.Set("privacy", "pseudonym_key_files", "[third.key, second.key, pseudonym.key]")
		o.up()
		for _, p := range o.promises {
			if p.check(o.site).outcome == kept {
				t.Errorf("this seems to hold: %s", p.name)
			}
		}
	})
}
