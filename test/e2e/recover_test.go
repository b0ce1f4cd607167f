package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

const recoveredPolicy = `version: 1
purposes: [support]
roles:
  analyst: &role {tools: [get_entity_context], sources: "*", scope: case, purpose: support, real_ids: 100}
  guesser: {<<: *role, real_ids: 2}
  junior: {<<: *role, approval_from: T0}
limits: {reads_per_subject: 2, subjects_per_scope: 2, subjects_per_principal_per_day: 4, approvals_per_principal_per_day: 2}
`

func recoveries(s *stack.Stack) []auditlog.Event {
	return slices.DeleteFunc(s.Audit(), func(e auditlog.Event) bool { return e.Recovered == nil })
}

func TestRecoverRebuildsADeletedStoreWithTheServicesStopped(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	s.Write("policy.yaml", recoveredPolicy)
	get := func(sub, role, caseID, id string) stack.Reply {
		return s.Connect(stack.Who{Sub: sub, Role: role, Case: caseID}).Get("PERSON", id)
	}
	s.Up()
	first := wantAnswer(t, get("ana", "analyst", "A", "1"))
	wantAnswer(t, get("ana", "analyst", "A", "2"))
	wantAnswer(t, get("ana", "analyst", "A", "2"))
	// The scope refuses these after the day has paid for them. The second would be counted as a repeat.
	wantCode(t, get("ana", "analyst", "A", "3"), "SCOPE_READ_BUDGET")
	wantCode(t, get("ana", "analyst", "A", "4"), "SCOPE_READ_BUDGET")
	wantAnswer(t, get("gus", "guesser", "G", "1"))
	closed := s.AwaitRelease(wantAnswer(t, get("cy", "analyst", "CLOSED", "1")).CallID).Scope
	wantOutput(t, oversee(t, s, "bo", "close", closed), 0, "")
	wantOutput(t, oversee(t, s, "bo", "pause", "principal", "pat"), 0, "")
	wantCode(t, get("jo", "junior", "J", "1"), "APPROVAL_REQUIRED")
	wantOutput(t, stack.Run(t, "recover", s.Dir, "--yes"), 0, "healthy")
	s.Down()

	stack.Check(t, os.RemoveAll(s.Path("bus/store")))
	stack.Must(t, "keygen", s.Path("privacy/second.key"))
	s.Set("privacy", "pseudonym_key_files", "[second.key, pseudonym.key]")
	looked := stack.Run(t, "recover", s.Dir)
	wantOutput(t, looked, 1, "pause principal pat, by bo")
	wantOutput(t, looked, 1, "nothing was changed")
	if got := recoveries(s); len(got) != 0 {
		t.Fatalf("recovered without being told to: %+v", got)
	}
	wantOutput(t, stack.Run(t, "recover", s.Dir, "--yes"), 0, "Recovered as generation 2")
	wantOutput(t, stack.Run(t, "recover", s.Dir, "--yes"), 0, "healthy")
	if got := recoveries(s); len(got) != 1 || got[0].Recovered.Estimated != 0 {
		t.Fatalf("want one exact recovery: %+v", got)
	}

	s.Up()
	wantCode(t, get("pat", "analyst", "P", "1"), "PAUSED")
	wantCode(t, get("cy", "analyst", "CLOSED", "1"), "SCOPE_CLOSED")
	wantCode(t, get("di", "analyst", "A", "2"), "SCOPE_READ_BUDGET")  // the subject's reads
	wantCode(t, get("di", "analyst", "A", "5"), "SCOPE_READ_BUDGET")  // the scope's subjects
	wantCode(t, get("ana", "analyst", "B", "5"), "SCOPE_READ_BUDGET") // the day's subjects
	wantAnswer(t, get("gus", "guesser", "G", "2"))
	wantCode(t, get("guy", "guesser", "G", "1"), "SCOPE_READ_BUDGET") // the role's real ids
	wantCode(t, get("jo", "junior", "J", "1"), "APPROVAL_REQUIRED")
	wantCode(t, get("jo", "junior", "J", "2"), "SCOPE_READ_BUDGET") // the day's approvals

	// The scope has no subjects left, but this one is paid for and has a read left.
	if again := wantAnswer(t, get("di", "analyst", "A", "1")); again.Subject != first.Subject {
		t.Errorf("%s became %s", first.Subject, again.Subject)
	}
	s.Files("audit/log", "bus/store").Lacks(t, planted...)
}

func TestRecoverMendsAnOldCopyUnderRunningServices(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	s.Write("policy.yaml", recoveredPolicy)
	junior := stack.Who{Sub: "jo", Role: "junior", Case: "J"}
	ana := stack.Who{Sub: "ana", Case: "A"}
	s.Up()
	wantAnswer(t, s.Connect(ana).Get("PERSON", "1"))
	asked := s.Connect(junior).Get("PERSON", "1")
	wantOutput(t, oversee(t, s, "bo", "approve", approvalID.FindString(asked.Text)), 0, "APPROVED")
	s.Down()
	stack.Check(t, os.CopyFS(s.Path("old-store"), os.DirFS(s.Path("bus/store"))))

	s.Up()
	wantAnswer(t, s.Connect(junior).Get("PERSON", "1"))
	wantAnswer(t, s.Connect(ana).Get("PERSON", "1"))
	wantOutput(t, oversee(t, s, "bo", "pause", "principal", "pat"), 0, "")
	// The frozen bus never sees its folder change, and the next one starts from the old copy.
	s.Freeze("bus")
	stack.Check(t, os.Rename(s.Path("bus/store"), s.Path("lost-store")))
	stack.Check(t, os.Rename(s.Path("old-store"), s.Path("bus/store")))
	frozen, err := os.FindProcess(s.Ready().PIDs["bus"])
	stack.Check(t, err)
	stack.Check(t, frozen.Kill())
	s.AwaitRecord("the loss", func(e auditlog.Event) bool { return e.Code == auditlog.StateLost })

	wantOutput(t, stack.Run(t, "recover", s.Dir, "--yes"), 0, "Recovered as generation 2")
	stack.Eventually(t, "privacy takes up the new generation", func() bool {
		return s.Connect(stack.Who{Sub: "pat", Case: "P"}).Get("PERSON", "1").Code == "PAUSED"
	})
	wantCode(t, s.Connect(junior).Get("PERSON", "1"), "APPROVAL_REQUIRED")
	wantCode(t, s.Connect(ana).Get("PERSON", "1"), "SCOPE_READ_BUDGET")
	wantAnswer(t, s.Connect(ana).Get("PERSON", "2"))
}
