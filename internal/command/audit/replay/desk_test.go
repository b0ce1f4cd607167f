package replay

import (
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

func TestTheDeskOpensScopesAndSpendsNoneOfTheirBudgets(t *testing.T) {
	ends := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	s := New()
	for _, e := range []auditlog.Event{
		{Kind: auditlog.DeskAdmission, Decision: auditlog.Accept, Scope: "s", Case: "C", ScopeKeyID: "k", ScopeEnds: ends, RealIDs: []string{"m"}},
		{Kind: auditlog.DeskRelease, Decision: auditlog.Allow, Scope: "s", Tags: []tag.Tag{"T"}},
		{Kind: auditlog.DeskRelease, Decision: auditlog.Deny, Scope: "s"},
		{Kind: auditlog.DeskAdmission, Decision: auditlog.Accept, Scope: "never opened", ScopeKeyID: "k"},
	} {
		s.Apply(&e)
	}
	got := s.Scopes["s"]
	if len(s.Scopes) != 1 || got.Case != "C" || !got.Ends.Equal(ends) || got.DeskAnswers != 1 {
		t.Errorf("%d scopes, and %+v", len(s.Scopes), got)
	}
	if got.Answers != 0 || got.Subjects != 0 || len(got.RealIDs) != 0 || len(s.Days) != 0 {
		t.Errorf("an agent's budget was charged: %+v", got)
	}
}
