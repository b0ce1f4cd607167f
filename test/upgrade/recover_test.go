package upgrade

import (
	"os"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

// checkRecovery loses a release's whole store, and rebuilds it from records that hold neither charges nor a position.
func checkRecovery(t *testing.T, released stack.Binaries) {
	s := newSite(t, released)
	s.Up()
	var checks []check
	for _, store := range []scenario{pseudonyms, links, cursors, spentBudget("LOST"), pause, closedScope} {
		checks = append(checks, store(t, s))
	}
	counted := s.AwaitRelease(wantAnswer(t, s.get(stack.Who{Case: "COUNTED"}, "P-1")).CallID).Scope
	before := s.spent(t, counted)
	s.Down()

	stack.Check(t, os.RemoveAll(s.Path("bus/store")))
	s.Binaries = stack.Current
	stack.Must(t, "recover", s.Dir, "--yes")
	s.Up()
	if now := s.spent(t, counted); now != before {
		t.Errorf("the scope had spent %+v, and now %+v", before, now)
	}
	for _, check := range checks {
		check(t)
	}
}
