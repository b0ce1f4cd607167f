package sink

import (
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/verify"
)

func TestProofEventsAndTheProofsWriterGoOnlyTogether(t *testing.T) {
	for _, c := range []struct {
		writer  identity.Name
		event   string
		allowed bool
	}{
		{identity.Proofs, `{"event":"proof.change"}`, true},
		{identity.Proofs, `{"event":"release","note":"proof."}`, false},
		{identity.Proofs, `{"event":"proof.delivery","decision":"ALLOW"}`, false},
		{identity.Privacy, `{"event":"release","principal":"proof.reader\u00e9"}`, true},
		{identity.Privacy, `{"event":"proof.change"}`, false},
		{identity.Privacy, `{"\u0065vent" : "\u0070roof.change"}`, false},
	} {
		r := newRig(t, 1<<20)
		r.Keys.Writers[identity.Proofs] = r.Keys.Writers[identity.Privacy]
		chain := auditlog.NewChain(c.writer, key)
		batch := r.signed(&chain, []byte(c.event))
		if r.send(batch); c.allowed {
			r.expect(2, "")
			continue
		}
		r.expect(2, "", auditlog.JunkMessage)
		// A sink that stored it all the same would not get past a verifier.
		r.must(r.take(batch))
		r.must(r.commit())
		if report, err := verify.Log(t.Context(), r.Log, verify.Options{}); err != nil || report.OK || !strings.Contains(report.Fault.Problem, "proof events") {
			t.Errorf("%s wrote %s: %+v, %v", c.writer, c.event, report, err)
		}
	}
}
