package stack

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
)

// Asker and Checker are the two people of the requests that this package takes through four eyes.
const (
	Asker   = "asker"
	Checker = "checker"
)

// DeskReply is any reply about a reveal, a lookup or a permit.
type DeskReply struct {
	Response `json:"-"`

	ID, Code string
	// State is a request's status.
	State string `json:"status"`
	// Text, Replaced and Unresolved are those of a collected reveal.
	Text                 string
	Replaced, Unresolved []Span
}

// Span is a part of a revealed text.
type Span struct {
	Start, End            int
	Kind, Pseudonym, Text string
}

// AtDesk posts to reident, as someone who may both ask and approve. The body may be nil.
func (s *Stack) AtDesk(sub, path string, body Args) (reply DeskReply) {
	s.t.Helper()
	who := deployment.Identity{Subject: sub, Roles: strings.Fields("requester approver")}
	token, err := deployment.Token(s.Dir, who, deployment.ForReident, time.Hour)
	Check(s.t, err)
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		Check(s.t, err)
	}
	reply.Response = s.HTTP(http.MethodPost, s.Ready().Reident+path, string(encoded), "Authorization", "Bearer "+token)
	Check(s.t, json.Unmarshal([]byte(reply.Body), &reply))
	return reply
}

// Approved has Asker make a request in a case, and Checker approve it. It returns the request's id.
func (s *Stack) Approved(path, caseID string, members Args) string {
	s.t.Helper()
	body := Args{"caseId": caseID, "purpose": "fraud-review", "justification": "To act on an answer"}
	maps.Copy(body, members)
	asked := s.AtDesk(Asker, path, body)
	if asked.Status != http.StatusAccepted {
		s.t.Fatalf("%s: %+v", path, asked.Response)
	}
	approved := s.AtDesk(Checker, "/v1/requests/"+asked.ID+"/approve", nil)
	if approved.State != "APPROVED" {
		s.t.Fatalf("approving: %+v", approved.Response)
	}
	return asked.ID
}

// Collect collects a request of Asker's. It tries again while the index is behind the bus.
func (s *Stack) Collect(id string) (reply DeskReply) {
	s.t.Helper()
	Eventually(s.t, "the index has caught up", func() bool {
		reply = s.AtDesk(Asker, "/v1/requests/"+id+"/collect", nil)
		return reply.Code != "UNAVAILABLE"
	})
	return reply
}

// Reveal takes a text of a case through four eyes.
func (s *Stack) Reveal(caseID, text string) DeskReply {
	s.t.Helper()
	return s.Collect(s.Approved("/v1/reveals", caseID, Args{"text": text}))
}
