// Package topology reads the table of allowed connections in docs/deployment.md.
// It imports only the standard library, because test/composefiles uses it from
// outside the workspace.
package topology

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Pair is a connection from one role to another.
type Pair struct{ From, To string }

// Allowed returns the table's pairs.
func Allowed(t testing.TB) map[Pair]bool {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	page, err := os.ReadFile(filepath.Join(filepath.Dir(thisFile), "..", "..", "docs", "deployment.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| From | To | For |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	allowed := map[Pair]bool{}
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "|")
		for from := range strings.SplitSeq(cells[1], ",") {
			for to := range strings.SplitSeq(cells[2], ",") {
				allowed[Pair{strings.TrimSpace(from), strings.TrimSpace(to)}] = true
			}
		}
	}
	if len(allowed) == 0 {
		t.Fatal("docs/deployment.md has no table of connections")
	}
	// The design rests on these, so editing the table cannot allow them.
	for _, pair := range []Pair{
		{"client", "source"}, {"client", "privacy"}, {"client", "bus"}, {"client", "reident"},
		{"gateway", "source"}, {"gateway", "reident"}, {"privacy", "source"}, {"detector", "source"}, {"reident", "source"},
	} {
		if allowed[pair] || allowed[Pair{pair.To, pair.From}] {
			t.Fatalf("the table joins %s and %s", pair.From, pair.To)
		}
	}
	return allowed
}
