package e2e

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/test/stack"
)

func TestAFlippedBitInAPauseRefusesEveryCallAndIsReportedEverywhere(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	s.Up()
	ana := s.Connect(stack.Who{Sub: "ana"})
	pat := s.Connect(stack.Who{Sub: "pat"})
	wantAnswer(t, ana.Get("PERSON", personID))
	wantOutput(t, oversee(t, s, "bo", "pause", "principal", "pat"), 0, "")
	wantCode(t, pat.Get("PERSON", personID), "PAUSED")

	blocks, err := filepath.Glob(s.Path("bus/store/jetstream/*/streams/" + bus.ScopeStream + "/msgs/*.blk"))
	stack.Check(t, err)
	data, err := os.ReadFile(blocks[0])
	stack.Check(t, err)
	data[bytes.LastIndex(data, []byte(`"pat"`))+1] ^= 1
	stack.Check(t, os.WriteFile(blocks[0], data, 0o600))
	s.Crash("bus")

	s.AwaitRecord("the incident, with the pause", func(e auditlog.Event) bool {
		return e.Code == auditlog.StateLost && e.Target.Name == "pat"
	})
	for _, client := range []*stack.Client{ana, pat} {
		reply := client.Get("PERSON", personID)
		wantCode(t, reply, "BUDGET_UNAVAILABLE")
		if !strings.Contains(reply.Text, "until an operator has recovered it") {
			t.Errorf("the caller is told %s", reply.Text)
		}
	}
	ops := "http://" + s.Get("privacy", "ops_listen")
	const reason = "the shared state is lost"
	if ready := s.HTTP(http.MethodGet, ops+"/readyz", ""); !strings.Contains(ready.Body, reason) {
		t.Errorf("/readyz says %s", ready.Body)
	}
	if metrics := s.HTTP(http.MethodGet, ops+"/metrics", ""); !strings.Contains(metrics.Body, "dataprism_privacy_state_lost 1") {
		t.Error("the metric is not raised")
	}
	if !strings.Contains(s.Logs(), reason) {
		t.Error("the service's log gives no reason")
	}
	wantOutput(t, stack.Run(t, "doctor", s.Dir), 1, "FAIL  privacy: shared state")
	s.Down()
	wantOutput(t, stack.Run(t, "audit", "verify", s.Dir, "--strict"), 1, "STATE_LOST")
}
