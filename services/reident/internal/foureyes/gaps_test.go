package foureyes

import (
	"strings"
	"testing"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/store"
)

func TestOnlyAnAnswerThatALossCouldHaveChangedMentionsIt(t *testing.T) {
	r := newRig(t)
	r.index("C", 1, "one")
	r.privacy.reveal = func(*deskv1.AdmitRevealRequest) (*deskv1.Revealed, error) { return &deskv1.Revealed{}, nil }
	exposure := Question{Purpose: "support", EntityType: "PERSON", SubjectID: "one"}
	for _, lost := range []bool{false, true} {
		if lost {
			r.check(r.Vault.NoteLoss(auditlog.RestoreGap))
		}
		for name, said := range map[string]string{
			"a reversal":  outcome.Of(r.unknownPseudonym()).Sentence,
			"an exposure": r.collect(r.approved(store.Exposure, exposure), nil).Warning,
			"a reveal":    r.collect(r.approved(store.Reveal, revealOf(1, 2)), nil).Warning,
		} {
			if strings.Contains(said, "were lost") != lost {
				t.Errorf("with lost %t, %s says %q", lost, name, said)
			}
		}
		if warning := r.collect(r.approved(store.Reveal, revealOf(1)), nil).Warning; warning != "" {
			t.Errorf("a whole reveal says %q", warning)
		}
	}
}
