package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

const overseenPolicy = `version: 1
purposes: [support]
roles:
  analyst: &role {tools: [get_entity_context, describe_entity_model], sources: "*", scope: case, purpose: support, show_source_names: true}
  junior: {<<: *role, approval_from: T3}
  urgent: {<<: *role, approval_from: T0, break_glass: true}
limits: {approvals_per_principal_per_day: 5}
`

// twoReplicas starts a deployment, and returns two gateways that each have a privacy of their own.
func twoReplicas(s *stack.Stack) []string {
	s.Write("policy.yaml", overseenPolicy)
	first := s.Up().Ready().MCP
	return []string{first, "http://" + s.Replica("gateway", "privacy", s.Replica("privacy").Address).Address + "/mcp"}
}

// oversee runs an oversight command as an operator.
func oversee(t *testing.T, s *stack.Stack, operator string, args ...string) stack.Output {
	t.Helper()
	dir := s.Path("operators/" + operator)
	if _, err := os.Stat(dir); err != nil {
		stack.Must(t, "cert", s.Dir, "operator/"+operator, dir)
	}
	return stack.Run(t, append([]string{"oversight", "--privacy", s.Get("privacy", "listen"), "--identity", dir}, args...)...)
}

func wantOutput(t *testing.T, out stack.Output, status int, text string) {
	t.Helper()
	if out.Status != status || !strings.Contains(out.Stdout+out.Stderr, text) {
		t.Fatalf("want status %d and %q: %+v", status, text, out)
	}
}

var approvalID = regexp.MustCompile(`apr_\w+`)

func TestAnApprovedCallSucceedsOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	s, _ := withPeople(t)
	vault := s.Serve("vault", "", "tier: T3\n"+personEntities, stack.Replying(person))
	gateways, junior := twoReplicas(s), stack.Who{Sub: "jo", Role: "junior", Case: "C"}
	clients := []*stack.Client{s.ConnectTo(gateways[0], junior), s.ConnectTo(gateways[1], junior)}
	wantAnswer(t, clients[0].Call("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": personID, "sources": []string{"people"}}))

	asked := clients[0].Get("PERSON", personID)
	id, again := approvalID.FindString(asked.Text), clients[1].Get("PERSON", personID)
	if asked.Code != "APPROVAL_REQUIRED" || again.Code != "APPROVAL_PENDING" || id == "" || !strings.Contains(again.Text, id) || len(vault.Requests()) > 0 {
		t.Fatalf("%s, then %s", asked.Text, again.Text)
	}
	queue := oversee(t, s, "bo", "approvals")
	wantOutput(t, queue, 0, id)
	stack.Evidence{"the queue": queue.Stdout}.Lacks(t, planted...)
	const note = "Only the plan; <b>nothing</b> \"else\"."
	wantOutput(t, oversee(t, s, "jo", "approve", id), 1, "SELF_APPROVAL")
	wantOutput(t, oversee(t, s, "bo", "approve", id, "--note", "ask "+personEmail), 1, "NOTE_REFUSED")
	wantOutput(t, oversee(t, s, "bo", "approve", id[:len(id)-8]+"00000000"), 1, "NOT_FOUND")
	wantOutput(t, oversee(t, s, "bo", "approve", id, "--note", note), 0, "APPROVED")
	wantOutput(t, oversee(t, s, "cy", "reject", id), 1, "ALREADY_DECIDED")

	// The approval is for this call by this caller, and no other.
	wantCode(t, clients[0].Get("PERSON", "other"), "APPROVAL_REQUIRED")
	wantCode(t, s.Connect(stack.Who{Sub: "di", Role: "junior", Case: "C"}).Get("PERSON", personID), "APPROVAL_REQUIRED")

	replies := make([]stack.Reply, 50)
	var retries sync.WaitGroup
	for i := range replies {
		retries.Go(func() {
			replies[i], _ = clients[i%2].Try("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": personID})
		})
	}
	retries.Wait()
	var answers []stack.Reply
	for _, reply := range replies {
		if !strings.HasPrefix(reply.Code, "APPROVAL_") {
			answers = append(answers, reply)
		}
	}
	if len(answers) != 1 || answers[0].Guidance != note || len(vault.Requests()) != 1 || s.AwaitRelease(answers[0].CallID).ApprovalID != id {
		t.Fatalf("want exactly one answer, with the note: %+v", answers)
	}
	s.AwaitRecord("the approval", func(e auditlog.Event) bool {
		return e.Kind == auditlog.ApprovalApprove && e.Decision == auditlog.Accept && e.Principal == "bo" && e.ApprovalID == id && e.Note == note
	})

	wantOutput(t, oversee(t, s, "bo", "reject", approvalID.FindString(clients[0].Get("PERSON", personID).Text)), 0, "REJECTED")
	wantCode(t, clients[1].Get("PERSON", personID), "APPROVAL_REJECTED")
	for _, other := range []string{"a", "b", "c"} {
		clients[0].Get("PERSON", other)
	}
	wantCode(t, clients[0].Get("PERSON", "one too many"), "SCOPE_READ_BUDGET")

	urgent := wantAnswer(t, s.Connect(stack.Who{Role: "urgent", Case: "C"}).Get("PERSON", personID))
	if stack.Evidence(map[string]string{"a bypass": urgent.Text}).Lacks(t, planted...); !s.AwaitRelease(urgent.CallID).Bypass {
		t.Error("break-glass is not recorded as a bypass")
	}
	s.Files("audit/log", "bus/store").Lacks(t, planted...)
}

func TestAPauseHoldsOnEveryReplicaAndForCallsInFlight(t *testing.T) {
	t.Parallel()
	s, people := withPeople(t)
	arrived, proceed := make(chan struct{}), make(chan struct{})
	s.Serve("slow", ", timeout: 1m", personEntities, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/in-flight") {
			arrived <- struct{}{}
			<-proceed
		}
		stack.Replying(person)(w, r)
	})
	gateways, ana := twoReplicas(s), stack.Who{Sub: "ana", Role: "urgent", Case: "A"}
	clients := []*stack.Client{s.ConnectTo(gateways[0], ana), s.ConnectTo(gateways[1], ana)}
	bystander := s.ConnectTo(gateways[1], stack.Who{Sub: "bo", Case: "B"})
	scope := s.AwaitRelease(wantAnswer(t, clients[1].Get("PERSON", "1")).CallID).Scope

	// during does something while a call waits for its source.
	during := func(args ...string) stack.Reply {
		done := make(chan stack.Reply)
		go func() {
			reply, _ := clients[1].Try("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": "in-flight"})
			done <- reply
		}()
		<-arrived
		out := oversee(t, s, "sec", args...)
		proceed <- struct{}{}
		wantOutput(t, out, 0, args[len(args)-1])
		return <-done
	}
	for target, bystanderCode := range map[string]string{"all": "PAUSED", "tool get_entity_context": "PAUSED", "principal ana": "", "scope " + scope: ""} {
		wantCode(t, during(strings.Fields("pause "+target)...), "PAUSED")
		for _, client := range clients {
			wantCode(t, client.Get("PERSON", "1"), "PAUSED")
		}
		wantCode(t, bystander.Get("PERSON", "1"), bystanderCode)
		wantOutput(t, oversee(t, s, "sec", strings.Fields("resume "+target)...), 0, `"pauses": []`)
		wantAnswer(t, clients[1].Get("PERSON", "1"))
	}

	inFlight := during("pause", "source", "people")
	fetched := len(people.Requests())
	s.Crash("privacy")
	for _, reply := range []stack.Reply{inFlight, clients[0].Get("PERSON", "1")} {
		if got := reply.Sources["people"]; got.Reason != "PAUSED" || got.Records != nil || reply.Sources["slow"].Status != "ANSWERED" {
			t.Errorf("want only the paused source withheld: %s", reply.Text)
		}
	}
	wantCode(t, clients[1].Call("get_entity_context", stack.Args{"entityType": "PERSON", "subjectId": "1", "sources": []string{"people"}}), "PAUSED")
	if len(people.Requests()) != fetched {
		t.Error("a paused source was asked")
	}
	wantOutput(t, oversee(t, s, "sec", "pause", "source", "peeple"), 1, "INVALID_ARGUMENT")
	wantOutput(t, oversee(t, s, "sec", "resume", "all"), 1, "NOT_FOUND")

	wantCode(t, during("close", scope), "SCOPE_CLOSED")
	for _, client := range clients {
		wantCode(t, client.Get("PERSON", "1"), "SCOPE_CLOSED")
	}
	wantAnswer(t, bystander.Get("PERSON", "1"))
	if scopes := oversee(t, s, "sec", "scopes").Stdout; !regexp.MustCompile(`(?s)"caseId": "A".*"closed": true,\s*"subjects": "2".*"caseId": "B".*"subjects": "1"`).MatchString(scopes) {
		t.Error(scopes)
	}
	s.AwaitRecord("the pause", func(e auditlog.Event) bool {
		return e.Kind == auditlog.Pause && e.Principal == "sec" && e.Target == auditlog.Target{Kind: auditlog.TargetSource, Name: "people"}
	})

	// A description touches no budget, so only the pauses can be what it cannot read.
	s.Freeze("bus")
	stack.Eventually(t, "a replica's lease has run out", func() bool { return bystander.Call("describe_entity_model", stack.Args{}).Code == "BUDGET_UNAVAILABLE" })
}
