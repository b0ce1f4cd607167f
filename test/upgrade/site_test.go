package upgrade

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

const (
	policy = `version: 1
purposes: [support]
roles:
  analyst: &role {tools: [get_entity_context, search_entity_data], sources: "*", scope: case, purpose: support, show_source_names: true}
  guesser: {<<: *role, real_ids: 2}
  junior: {<<: *role, approval_from: T1}
limits: {page_bytes: 4KiB, reads_per_subject: 100000, calls_per_minute: 1000000}
`

	// A person has a field of each common namespace, since each has its own kind of pseudonym.
	people = `entities:
  PERSON:
    get: /people/{id}
    fields:
      id: {id: PERSON, owner: true}
      boss: {ref: PERSON}
      name: {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
      phone: {class: CONTACT, namespace: PHONE}
      born: {class: PII, namespace: BIRTH_DATE}
      seen: {class: PII, namespace: DATE}
      plan: {safe: closed set}
`
	person = `{"id": "{id}", "boss": "P-BOSS", "name": "Ottoline Brackwater", "email": "o.brackwater@planted.example",
		"phone": "+44 20 7946 0123", "born": "1984-03-09", "seen": "2021-06-14", "plan": "gold"}`

	// There are more visits than one page holds.
	visits = `entities:
  VISIT:
    get: /visits/{id}
    search: {path: /visits, filters: {kind: {field: kind, param: kind}}}
    fields:
      id: {id: VISIT}
      kind: {safe: closed set}
      place: {safe: a position}
`
)

// site is one deployment, which first a release runs and then the current binaries.
type site struct{ *stack.Stack }

func newSite(t *testing.T, released stack.Binaries) site {
	s := site{released.Init(t, "--empty")}
	s.Write("policy.yaml", policy)
	s.Serve("people", "", people, stack.Replying(person))
	var records []string
	for place := range 150 {
		records = append(records, fmt.Sprintf(`{"id": "{id}", "kind": "routine", "place": %d}`, place))
	}
	s.Serve("visits", "", visits, stack.Replying("["+strings.Join(records, ",")+"]"))
	released.Must(t, "cert", s.Dir, "operator/bo", s.Path("operator"))
	return s
}

// oversee runs an oversight command of the build in use, which has to succeed.
func (s site) oversee(t *testing.T, args ...string) string {
	t.Helper()
	operator := []string{"oversight", "--privacy", s.Get("privacy", "listen"), "--identity", s.Path("operator")}
	return s.Binaries.Must(t, append(operator, args...)...)
}

// spending is what a scope has used of its budgets.
type spending struct{ Subjects, Bytes string }

func (s site) spent(t *testing.T, scopeID string) spending {
	t.Helper()
	var listed struct {
		Scopes []struct {
			ScopeID string
			spending
		}
	}
	stack.Check(t, json.Unmarshal([]byte(s.oversee(t, "scopes")), &listed))
	for _, scope := range listed.Scopes {
		if scope.ScopeID == scopeID && scope.Bytes != "" {
			return scope.spending
		}
	}
	t.Fatalf("the scope's spending is not listed: %+v", listed)
	return spending{}
}

// get asks for a person.
func (s site) get(who stack.Who, id string) stack.Reply { return s.Connect(who).Get("PERSON", id) }

var approvalID = regexp.MustCompile(`apr_\w+`)

// askApproval makes a call that needs approval, and returns the approval's id.
func (s site) askApproval(t *testing.T, who stack.Who, id string) string {
	t.Helper()
	reply := s.get(who, id)
	wantCode(t, reply, "APPROVAL_REQUIRED")
	return approvalID.FindString(reply.Text)
}

// askReversal opens a re-identification request, and returns its path.
func (s site) askReversal(t *testing.T, caseID, pseudonym string) string {
	t.Helper()
	question := fmt.Sprintf(`{"caseId": %q, "pseudonym": %q, "purpose": "support"}`, caseID, pseudonym)
	request := s.Reident("ana", "requester", "", question)
	if request.Status != "PENDING" {
		t.Fatalf("the request was not opened: %+v", request)
	}
	return "/" + request.ID
}

func (s site) approveReversal(t *testing.T, request string) {
	t.Helper()
	if got := s.Reident("bo", "approver", request+"/approve", ""); got.Status != "APPROVED" {
		t.Fatalf("the request was not approved: %+v", got)
	}
}

func (s site) collect(request string) stack.ReidentReply {
	return s.Reident("ana", "requester", request+"/collect", "")
}

func wantCode(t *testing.T, reply stack.Reply, code string) {
	t.Helper()
	if reply.Code != code {
		t.Fatalf("want the code %q, got: %s", code, reply.Text)
	}
}

func wantAnswer(t *testing.T, reply stack.Reply) stack.Reply {
	t.Helper()
	wantCode(t, reply, "")
	return reply
}
