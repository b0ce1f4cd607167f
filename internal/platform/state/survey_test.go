package state

import (
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
)

// An interrupted recovery leaves such a document, and the next has to mend the same scopes.
func TestASurveyOfALostStateKeepsItsDamagedScopes(t *testing.T) {
	conn := newRig(t, 1).up().connect()
	position := auditlog.Position{Generation: 1}
	stored := integrity.Generation{Baseline: position, Lost: "interrupted", Damaged: []string{scopes[0].String()}}
	check(t, integrity.OverwriteGeneration(t.Context(), conn, stored))
	found := must(integrity.Survey(t.Context(), conn, position))
	if found.Lost != stored.Lost || !slices.Equal(found.Damaged, stored.Damaged) {
		t.Errorf("got %+v", found)
	}
}
