package endpoint

import (
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// The harness's privacy gives grants with no version, as that of the first release does.
func TestACallIsRefusedIfPrivacyIsTooOldForItsArguments(t *testing.T) {
	g := newGateway(t)
	g.gather = func() ([]byte, error) {
		t.Error("the sources were asked")
		return nil, nil
	}
	const filtered = `{"entityType":"PERSON","subjectId":"1","filters":[{"field":"plan","op":"eq","value":"gold"}]}`
	g.wantRefusal(refusal.Unavailable, toolCall(tool.GetEntityContext, filtered))
	g.wantDenials(auditlog.Code(refusal.Unavailable))
}
