package e2e

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

func TestEveryAnswerHasOneRecordDespiteKills(t *testing.T) {
	t.Parallel()
	if stack.RaceDetector() {
		rerunWithoutRaceDetector(t)
		return
	}
	const calls, callers, kills = 10_000, 16, 12
	s, _ := withPeople(t)
	s.Set("audit", "segment_bytes", "1MiB")
	s.Write("policy.yaml", policyWith("calls_per_minute: 1000000, reads_per_subject: 100000"))
	s.Up()

	var made atomic.Int64
	var answered sync.Map
	var calling sync.WaitGroup
	// A caller whose call failed waits here, so that an outage does not use up the calls.
	var outage sync.RWMutex
	for i := range callers {
		client := s.Connect(stack.Who{Sub: fmt.Sprint("agent", i)})
		calling.Go(func() {
			for made.Add(1) <= calls {
				if reply, err := client.Try("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": personID}); err == nil && reply.Code == "" {
					answered.Store(reply.CallID, true)
				} else {
					outage.RLock()
					outage.RUnlock() //nolint:staticcheck // only the wait matters
				}
			}
		})
	}
	probe, random := s.Connect(stack.Who{}), rand.New(rand.NewPCG(5, 5))
	for i, victim := range random.Perm(kills) {
		due := int64(i*calls/(kills+1) + random.IntN(calls/(kills+1)))
		stack.Eventually(t, "the next kill is due", func() bool { return made.Load() >= due })
		func() {
			outage.Lock()
			defer outage.Unlock()
			s.Crash([]string{"audit", "privacy", "bus"}[victim%3])
			stack.Eventually(t, "calls resume", func() bool { return probe.Get("PERSON", personID).Code == "" })
		}()
	}
	calling.Wait()
	s.AwaitRelease(wantAnswer(t, probe.Get("PERSON", personID)).CallID)
	s.Down()

	allowed, answers := map[string]int{}, 0
	for _, e := range s.Audit() {
		if e.Decision == auditlog.Allow {
			allowed[e.CallID]++
		}
	}
	for id := range answered.Range {
		if answers++; allowed[id.(string)] != 1 {
			t.Errorf("call %s has %d ALLOW records", id, allowed[id.(string)])
		}
	}
	if answers < calls*8/10 {
		t.Errorf("only %d calls were answered", answers)
	}
	t.Logf("%d answers; %s", answers, wantAudit(t, 0, "no witness has seen the last 0", "verify", s.Dir))
}
