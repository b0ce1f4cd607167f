package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

var investigator = stack.Who{Role: "investigator", Case: "C"}

// upWithoutReident starts all else, and returns a folder from which the test runs reident itself.
func upWithoutReident(t *testing.T, s *stack.Stack) *team {
	t.Helper()
	url := s.Get("reident", "url")
	stack.Check(t, os.Rename(s.Path("reident"), s.Path("team")))
	s.Up()
	return &team{t: t, s: s, url: url}
}

// serve runs reident until stop is called.
func (m *team) serve() (stop func(os.Signal)) {
	m.t.Helper()
	cmd := stack.Command(m.t, "dataprism-reident", "serve", "--config", m.s.Path("team/config.yaml"))
	cmd.Stderr = m.t.Output()
	stack.Check(m.t, cmd.Start())
	var once sync.Once
	stop = func(signal os.Signal) { once.Do(func() { _, _ = cmd.Process.Signal(signal), cmd.Wait() }) }
	m.t.Cleanup(func() { stop(os.Interrupt) })
	stack.Eventually(m.t, "reident is ready", func() bool { return m.local("health").Status == 0 })
	return stop
}

// local runs a command on the team's own files.
func (m *team) local(args ...string) stack.Output {
	m.t.Helper()
	return stack.Finish(m.t, stack.Command(m.t, "dataprism-reident", append(args, "--config", m.s.Path("team/config.yaml"))...))
}

func (m *team) awaitFeed(kind string, n int) {
	m.t.Helper()
	stack.Eventually(m.t, "reident has counted the entries", func() bool {
		metrics := m.s.HTTP(http.MethodGet, "http://"+m.s.Get("team", "ops_listen")+"/metrics", "").Body
		return strings.Contains(metrics, fmt.Sprintf("dataprism_reident_feed_total{kind=%q} %d\n", kind, n))
	})
}

func TestEveryPseudonymIssuedWhileReidentIsDownResolves(t *testing.T) {
	t.Parallel()
	const calls, callers = 1000, 10
	s, _ := withPeople(t)
	s.Write("policy.yaml", strings.ReplaceAll(s.Read("policy.yaml"), "real_ids: 200", "real_ids: 1000")+"limits: {calls_per_minute: 100000}\n")
	m := upWithoutReident(t, s)
	m.serve()(os.Kill)

	agent, pseudonyms := s.Connect(investigator), make([]string, calls)
	inParallel := func(do func(i int)) {
		var running sync.WaitGroup
		for first := range callers {
			running.Go(func() {
				for i := first; i < calls && !t.Failed(); i += callers {
					do(i)
				}
			})
		}
		running.Wait()
	}
	inParallel(func(i int) {
		reply, err := agent.Try("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": fmt.Sprint("ID-", 100000+i)})
		if pseudonyms[i] = reply.Subject; err != nil || reply.Subject == "" {
			t.Errorf("call %d: %v %s", i, err, reply.Text)
		}
	})
	if t.Failed() {
		return
	}

	m.serve()
	m.awaitFeed("entry", calls)
	asker, checker := m.token("ana", "requester"), m.token("bo", "approver")
	inParallel(func(i int) {
		path := "/reidentifications/" + m.post(asker, "/reidentifications", `{"caseId": "C", "purpose": "support", "pseudonym": "`+pseudonyms[i]+`"}`).ID
		m.post(checker, path+"/approve", "")
		if got := m.post(asker, path+"/collect", ""); got.SubjectID != fmt.Sprint("ID-", 100000+i) {
			t.Errorf("pseudonym %d: %+v", i, got)
		}
	})
}

func TestARestoreReplaysVoidsAndKeepsAPurge(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	m := upWithoutReident(t, s)
	stop := m.serve()
	agent, doomed := s.Connect(investigator), s.Connect(stack.Who{Role: "investigator", Case: "DOOMED"})
	early, gone := wantAnswer(t, agent.Get("PERSON", personID)).Subject, wantAnswer(t, doomed.Get("PERSON", personID)).Subject
	m.awaitFeed("entry", 2)
	used := m.approved("request", early, "--case", "C")

	backup := s.Path("backup")
	wantOutput(t, m.local("backup", backup), 0, "Wrote")
	wantOutput(t, m.local("backup", backup), 1, "never overwrites")
	wantOutput(t, m.local("restore", backup), 1, "stop it first")
	wantOutput(t, m.as("ana", "collect", used), 0, personID)
	later := wantAnswer(t, agent.Get("PERSON", "LATER-000001")).Subject
	purge := m.approved("purge", "--case", "DOOMED")
	late := wantAnswer(t, doomed.Get("PERSON", "LATE-000002")).Subject
	m.awaitFeed("purged", 1)
	stop(os.Kill)

	stack.Check(t, os.RemoveAll(s.Path("team/store")))
	wantOutput(t, m.local("restore", backup), 0, "Replayed 2 messages, kept 1 scope purged, and voided 1 open request")
	m.serve()
	wantOutput(t, m.as("ana", "collect", used), 1, "VOID")
	for pseudonym, id := range map[string]string{early: personID, later: "LATER-000001"} {
		wantOutput(t, m.as("ana", "collect", m.approved("request", pseudonym, "--case", "C")), 0, id)
	}
	for _, pseudonym := range []string{gone, late} {
		wantOutput(t, m.as("ana", "collect", m.approved("request", pseudonym, "--case", "DOOMED")), 1, "UNKNOWN_PSEUDONYM")
	}
	s.AwaitRecord("the purge", func(e auditlog.Event) bool {
		return e.Kind == auditlog.ReidentPurge && e.RequestID == purge && e.Principal == "bo" && e.Case == "DOOMED"
	})
	s.AwaitRecord("the restore", func(e auditlog.Event) bool { return e.Kind == auditlog.ReidentRestore })
	s.Files("backup", "team/journal", "audit/log").Lacks(t, personID, "LATER-000001")
}

func TestRotatedKeysKeepTheIndex(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	m := upWithoutReident(t, s)
	stop := m.serve()
	before := wantAnswer(t, s.Connect(investigator).Get("PERSON", personID)).Subject
	m.awaitFeed("entry", 1)
	wantOutput(t, m.local("rotate", "all"), 2, "store, index or audit")
	if out := m.local("rotate", "store"); out.Status != 0 || out.Stdout != "" {
		t.Fatalf("a store key has nothing to print: %+v", out)
	}
	index, audit := m.local("rotate", "index"), m.local("rotate", "audit")
	stop(os.Interrupt)
	s.Down()
	s.Write("privacy/reident-index.pub", index.Stdout)
	s.Write("audit/writers/reident-2.pub", audit.Stdout)
	s.Write("audit/config.yaml", strings.Replace(s.Read("audit/config.yaml"), "writers/reident.pub", "writers/reident.pub, writers/reident-2.pub", 1))
	s.Up()
	m.serve()(os.Interrupt)

	s.Write("team/config.yaml", strings.NewReplacer(", store.key", "", ", index.key", "").Replace(s.Read("team/config.yaml")))
	for _, old := range []string{"store.key", "index.key", "audit.key"} {
		stack.Check(t, os.Remove(s.Path("team/"+old)))
	}
	m.serve()
	after := wantAnswer(t, s.Connect(investigator).Get("PERSON", "AFTER-000001")).Subject
	m.awaitFeed("entry", 1)
	for pseudonym, id := range map[string]string{before: personID, after: "AFTER-000001"} {
		var got struct{ SubjectID string }
		if err := json.Unmarshal([]byte(m.as("ana", "collect", m.approved("request", pseudonym, "--case", "C")).Stdout), &got); err != nil || got.SubjectID != id {
			t.Errorf("want %s, got %+v, %v", id, got, err)
		}
	}
	s.AwaitRecord("a record under the new audit key", func(e auditlog.Event) bool { return e.Kind == auditlog.ReidentCollect })
}
