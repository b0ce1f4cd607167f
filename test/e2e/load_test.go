package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

func TestTheLatestPseudonymReversesAtOnceUnderSustainedLoad(t *testing.T) {
	t.Parallel()
	s, _ := withPeople(t)
	s.Write("policy.yaml", policyWith("calls_per_minute: 100000"))
	client := s.Up().Connect(stack.Who{Role: "caseworker", Case: "C", Purpose: "support"})
	var reply stack.Reply
	const calls = 40 // more batches than reident takes before it lets them gather
	for n := range calls {
		reply = wantAnswer(t, client.Get("PERSON", fmt.Sprint("P-", n)))
	}
	path := "/" + s.Reident("asker", "requester", "", `{"caseId": "C", "purpose": "support", "pseudonym": "`+reply.Subject+`"}`).ID
	s.Reident("checker", "approver", path+"/approve", "")
	if got := s.Reident("asker", "requester", path+"/collect", ""); got.SubjectID != fmt.Sprint("P-", calls-1) {
		t.Errorf("%+v", got)
	}
}

func TestAnAnswerThatDoesNotFitEndsTheByteBudget(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s := stack.New(t)
	s.Serve("people", "", personEntities, func(w http.ResponseWriter, r *http.Request) {
		plan := "gold"
		if strings.HasSuffix(r.URL.Path, "large") {
			plan = strings.Repeat("gold ", 2000)
		}
		stack.Replying(strings.Replace(person, "gold", plan, 1))(w, r)
	})
	s.Write("policy.yaml", policyWith("bytes_per_scope: 8KiB"))
	client := s.Up().Connect(stack.Who{})
	wantAnswer(t, client.Get("PERSON", "1"))
	wantCode(t, client.Get("PERSON", "large"), "SCOPE_READ_BUDGET")
	wantCode(t, client.Get("PERSON", "1"), "SCOPE_READ_BUDGET")
}
