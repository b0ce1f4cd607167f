package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

// team is the security team: ana asks, bo approves, and cy has both roles.
type team struct {
	t   *testing.T
	s   *stack.Stack
	url string
}

var teamRoles = map[string]string{"ana": "requester", "bo": "approver", "cy": "requester approver"}

func teamOf(t *testing.T, s *stack.Stack) *team { return &team{t, s, s.Ready().Reident} }

func (m *team) token(sub, roles string) string {
	m.t.Helper()
	token, err := deployment.Token(m.s.Dir, deployment.Identity{Subject: sub, Roles: strings.Fields(roles)}, deployment.ForReident, time.Hour)
	stack.Check(m.t, err)
	return token
}

func (m *team) post(token, path, body string) (reply stack.ReidentReply) {
	res := m.s.HTTP(http.MethodPost, m.url+"/v1"+path, body, "Authorization", "Bearer "+token)
	if reply.HTTP = res.Status; json.Unmarshal([]byte(res.Body), &reply) != nil {
		m.t.Errorf("not a reply: %+v", res)
	}
	return reply
}

// as runs the CLI as one of the team.
func (m *team) as(who string, args ...string) stack.Output {
	m.t.Helper()
	return stack.Finish(m.t, m.command(who, args...))
}

func (m *team) command(who string, args ...string) *exec.Cmd {
	m.t.Helper()
	cmd := stack.Command(m.t, "dataprism-reident", args...)
	cmd.Env = append(cmd.Env, "DATAPRISM_REIDENT_URL="+m.url, "DATAPRISM_REIDENT_TOKEN="+m.token(who, teamRoles[who]))
	return cmd
}

func (m *team) asked(who string, args ...string) (id string) {
	m.t.Helper()
	out := m.as(who, append(args, "--purpose", "support")...)
	wantOutput(m.t, out, 0, "")
	return strings.TrimSpace(out.Stdout)
}

func (m *team) approved(args ...string) (id string) {
	m.t.Helper()
	id = m.asked("ana", args...)
	wantOutput(m.t, m.as("bo", "approve", id), 0, "")
	return id
}

func awaitEntries(t *testing.T, s *stack.Stack, n string) {
	t.Helper()
	stack.Eventually(t, "the index is fed", func() bool { return s.Telemetry().Holds(`dataprism_reident_feed_total{kind="entry"} ` + n + "\n") })
}

func TestFiftyConcurrentCollectionsSucceedOnce(t *testing.T) {
	t.Parallel()
	s, _ := withPeople(t)
	subject := wantAnswer(t, s.Up().Connect(investigator).Get("PERSON", personID)).Subject
	awaitEntries(t, s, "1")
	m := teamOf(t, s)
	id, token := m.approved("request", subject, "--case", "C"), m.token("ana", "requester")

	replies, start := make([]stack.ReidentReply, 50), make(chan struct{})
	var running sync.WaitGroup
	for i := range replies {
		running.Go(func() {
			<-start
			replies[i] = m.post(token, "/reidentifications/"+id+"/collect", "")
		})
	}
	close(start)
	running.Wait()
	counts := map[string]int{}
	for _, reply := range replies {
		counts[reply.SubjectID+reply.Code]++
	}
	if counts[personID] != 1 || counts["ALREADY_COLLECTED"] != 49 {
		t.Errorf("want one answer and 49 refusals: %v", counts)
	}
	s.AwaitRecord("the refusals", func(e auditlog.Event) bool { return e.Code == "ALREADY_COLLECTED" })
	collections := 0
	for _, e := range s.Audit() {
		if e.Kind == auditlog.ReidentCollect && e.Decision == auditlog.Accept {
			collections++
		}
	}
	if collections != 1 {
		t.Errorf("the log has %d collections", collections)
	}
}

func TestWhoHasSeenThisPersonLeadsToTheirCalls(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	s.Up()
	first, second := wantAnswer(t, s.Connect(investigator).Get("PERSON", personID)), wantAnswer(t, s.Connect(stack.Who{}).Get("PERSON", personID))
	other := wantAnswer(t, s.Connect(investigator).Get("PERSON", "SOMEONE-ELSE"))
	awaitEntries(t, s, "3")
	m := teamOf(t, s)
	seen, unseen := m.asked("cy", "exposure", "PERSON", personID), m.asked("cy", "exposure", "PERSON", "NOBODY-000000")

	view := func(id string) string {
		var r map[string]any
		stack.Check(t, json.Unmarshal([]byte(m.as("bo", "requests", id, "--json").Stdout), &r))
		r["id"], r["created"], r["expires"] = "", "", ""
		text, err := json.Marshal(r)
		stack.Check(t, err)
		return string(text)
	}
	if view(seen) != view(unseen) {
		t.Errorf("the approver can tell who exists: %s, %s", view(seen), view(unseen))
	}
	wantOutput(t, m.as("bo", "subject", seen), 0, personID)
	wantOutput(t, m.as("ana", "subject", seen), 1, "ROLE_REQUIRED")
	wantOutput(t, m.as("ana", "requests", seen), 1, "NOT_FOUND")
	wantOutput(t, m.as("cy", "approve", seen), 1, "SELF_APPROVAL")
	wantOutput(t, m.as("cy", "collect", seen), 1, "NOT_APPROVED")
	if got := s.Reident("bo", "approver", "/"+seen+"/approve", ""); got.Code != "NOT_FOUND" {
		t.Errorf("it was approved as a re-identification: %+v", got)
	}
	wantOutput(t, m.as("bo", "approve", seen), 0, "APPROVED")
	wantOutput(t, m.as("bo", "approve", unseen), 0, "APPROVED")
	wantOutput(t, m.as("cy", "collect", unseen), 0, "[]")
	s.Write("pairs.json", m.as("cy", "collect", seen).Stdout)
	wantOutput(t, m.as("cy", "collect", seen), 1, "ALREADY_COLLECTED")

	s.AwaitRecord("the exposure", func(e auditlog.Event) bool { return e.Kind == auditlog.ReidentExpose && e.RequestID == seen })
	s.AwaitRelease(other.CallID)
	trace := stack.Must(t, "audit", "trace", s.Dir, "--pairs", s.Path("pairs.json"), "--json")
	if !strings.Contains(trace, first.CallID) || !strings.Contains(trace, second.CallID) || strings.Contains(trace, other.CallID) {
		t.Errorf("want the person's two calls alone: %s", trace)
	}
	for _, evidence := range []stack.Evidence{s.Files("audit/log", "reident/store", "reident/journal"), s.Telemetry(), {"the queue": m.as("bo", "requests").Stdout}} {
		evidence.Lacks(t, personID, "NOBODY-000000")
	}
}

func TestTheSecurityTeamsCLIDoesWhatTheConsoleDoes(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	s.Write("policy.yaml", strings.Replace(s.Read("policy.yaml"), "scope: case ", "approval_from: T1\n    scope: case ", 1))
	analyst := s.Up().Connect(stack.Who{})
	m, reply := teamOf(t, s), wantAnswer(t, analyst.Get("PERSON", personID))
	release := s.AwaitRelease(reply.CallID)
	s.Write("answer.txt", reply.Text)
	wantOutput(t, m.as("ana", "find", s.Path("answer.txt")), 0, reply.Subject)
	awaitEntries(t, s, "1")
	wantOutput(t, m.as("ana", "collect", m.approved("request", reply.Subject, "--principal", "agent", "--day", release.Time.Format(time.DateOnly))), 0, personID)
	wantOutput(t, m.as("ana", "request", reply.Subject, "--purpose", "support"), 2, "required")
	wantOutput(t, m.as("ana", "request", reply.Subject, "--purpose", "support", "--scope", "abc"), 1, "64 hexadecimal digits")
	wantOutput(t, m.as("bo", "reject", m.asked("ana", "purge", "--scope", release.Scope)), 0, "REJECTED")

	junior := s.Connect(investigator)
	id := approvalID.FindString(junior.Get("PERSON", personID).Text)
	wantOutput(t, m.as("ana", "oversight", "approvals"), 1, "ROLE_REQUIRED")
	wantOutput(t, m.as("bo", "oversight", "approvals"), 0, id)
	wantOutput(t, m.as("bo", "oversight", "approve", id, "--note", "ask "+personEmail), 1, "NOTE_REFUSED")
	wantOutput(t, m.as("bo", "oversight", "approve", id, "--note", "only the plan"), 0, "APPROVED")
	if got := wantAnswer(t, junior.Get("PERSON", personID)); got.Guidance != "only the plan" {
		t.Errorf("no guidance: %s", got.Text)
	}
	wantOutput(t, m.as("ana", "oversight", "pause", "all"), 1, "ROLE_REQUIRED")
	wantOutput(t, m.as("bo", "oversight", "pause", "tool"), 2, "needs its name")
	wantOutput(t, m.as("bo", "oversight", "pause", "principal", "agent"), 0, "PAUSED")
	wantCode(t, analyst.Get("PERSON", personID), "PAUSED")
	wantOutput(t, m.as("bo", "oversight", "pauses"), 0, "agent")
	wantOutput(t, m.as("bo", "oversight", "resume", "principal", "agent"), 0, "RESUMED")
	wantOutput(t, m.as("bo", "oversight", "scopes", release.Scope), 0, " 1/1000 ")
	wantOutput(t, m.as("bo", "oversight", "close", release.Scope), 0, "CLOSED")
	wantCode(t, analyst.Get("PERSON", personID), "SCOPE_CLOSED")
	s.AwaitRecord("the pause, by the person", func(e auditlog.Event) bool {
		return e.Kind == auditlog.Pause && e.Decision == auditlog.Accept && e.Principal == "bo"
	})
	stack.Eventually(t, "the witness has cosigned", func() bool { return strings.Contains(m.as("ana", "checkpoint").Stdout, "dataprism.local/witness") })
}
