package upgrade

import (
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

// A scenario has a release store something. The check that it returns runs
// after the upgrade. Each scenario keeps to cases and callers of its own.
type scenario func(t *testing.T, s site) check

type check func(t *testing.T)

// The scenarios run in this order, before the upgrade and again after it.
var scenarios = []struct {
	name  string
	store scenario
}{
	{"pseudonyms stay the same", pseudonyms},
	{"links open", links},
	{"cursors open", cursors},
	{"a budget in a snapshot stays spent", spentBudget("EARLY")},
	{"a compacted ledger keeps its totals", compactedLedger},
	{"a budget in the ledger's tail stays spent", spentBudget("LATE")},
	{"a pause holds", pause},
	{"a closed scope stays closed", closedScope},
	{"call approvals keep their state", callApprovals},
	{"re-identification requests keep their state", reversalRequests},
	{"an open exposure keeps whom it names", openExposure},
	{"an index entry that waits on the bus resolves", waitingIndexEntry},
}

func checkDeployment(t *testing.T, released stack.Binaries) {
	s := newSite(t, released)
	s.Up()
	var checks []check
	for _, scenario := range scenarios {
		checks = append(checks, scenario.store(t, s))
	}
	s.Down()
	released.Must(t, "audit", "verify", s.Dir, "--strict")
	oldRecords := s.Audit()
	oldCall := oldRecords[slices.IndexFunc(oldRecords, isAnswer)].CallID
	s.Write("keys.yaml", released.Must(t, "audit", "keys", s.Dir))
	s.Write("receipt", released.Must(t, "audit", "prove", s.Dir, "--call", oldCall))
	backup := released.Command(t, "dataprism-reident", "backup", s.Path("backup"), "--config", s.Path("reident/config.yaml"))
	run(t, backup)
	s.Write("kept-checkpoint", s.Read("audit/checkpoints/latest"))

	s.Binaries = stack.Current
	s.Up()
	for i, scenario := range scenarios {
		t.Run(scenario.name, checks[i])
	}
	s.Down()

	t.Run("the audit log goes on", func(t *testing.T) {
		records := s.Audit()
		if len(records) < len(oldRecords) || !reflect.DeepEqual(records[:len(oldRecords)], oldRecords) {
			t.Fatal("the release's records have changed")
		}
		if !slices.ContainsFunc(records[len(oldRecords):], isAnswer) {
			t.Error("no new answer is in the log")
		}
		// --strict fails unless the witness has cosigned the new records too.
		stack.Must(t, "audit", "verify", s.Dir, "--strict", "--checkpoint", s.Path("kept-checkpoint"))
		stack.Must(t, "audit", "check", s.Path("receipt"), "--keys", s.Path("keys.yaml"))
		stack.Must(t, "audit", "replay", s.Dir)
	})

	t.Run("a backup of reident can be restored", func(t *testing.T) {
		run(t, stack.Command(t, "dataprism-reident", "restore", s.Path("backup"), "--config", s.Path("reident/config.yaml")))
		s.Up()
		asked := s.AtDesk(stack.Asker, "/v1/exposures", exposure)
		wantSighting(t, s, asked.ID)
	})
}

func isAnswer(e auditlog.Event) bool { return e.Decision == auditlog.Allow }

func pseudonyms(t *testing.T, s site) check {
	who := stack.Who{Case: "NAMES"}
	before := wantAnswer(t, s.get(who, "P-1"))
	if len(before.Sources["people"].Records) != 1 {
		t.Fatalf("the person was not returned: %s", before.Text)
	}
	return func(t *testing.T) {
		now := wantAnswer(t, s.get(who, "P-1"))
		if now.Subject != before.Subject || !reflect.DeepEqual(now.Sources["people"].Records, before.Sources["people"].Records) {
			t.Errorf("the release answered\n%s\nand the current binaries\n%s", before.Text, now.Text)
		}
	}
}

func links(t *testing.T, s site) check {
	who := stack.Who{Case: "LINKS"}
	before := wantAnswer(t, s.get(who, "P-1"))
	if len(before.Links) != 2 {
		t.Fatalf("want links to the person and their boss: %s", before.Text)
	}
	return func(t *testing.T) {
		for pseudonym, link := range before.Links {
			if got := wantAnswer(t, s.get(who, link.SubjectID)).Subject; got != pseudonym {
				t.Errorf("the link of %s led to %s", pseudonym, got)
			}
		}
	}
}

func cursors(t *testing.T, s site) check {
	who := stack.Who{Case: "CURSORS"}
	calls := map[string]stack.Args{
		"get_entity_context": {"entityType": "VISIT", "subjectId": "V-1", "sources": []string{"visits"}},
		"search_entity_data": {"entityType": "VISIT", "limit": 3, "filters": []stack.Args{{"field": "kind", "op": "eq", "value": "routine"}}},
	}
	page := func(t *testing.T, tool string) stack.Source {
		t.Helper()
		return wantAnswer(t, s.Connect(who).Call(tool, calls[tool])).Sources["visits"]
	}
	nextPlace := map[string]float64{}
	for tool, arguments := range calls {
		first := page(t, tool)
		if first.NextCursor == "" {
			t.Fatalf("%s gave no cursor: %+v", tool, first)
		}
		arguments["cursor"] = first.NextCursor
		nextPlace[tool] = float64(len(first.Records))
	}
	return func(t *testing.T) {
		for tool, want := range nextPlace {
			second := page(t, tool)
			if len(second.Records) == 0 || second.Records[0]["place"] != want {
				t.Errorf("%s did not go on from record %v: %+v", tool, want, second)
			}
		}
	}
}

func spentBudget(caseID string) scenario {
	return func(t *testing.T, s site) check {
		who := stack.Who{Sub: "guesser of " + caseID, Role: "guesser", Case: caseID}
		wantAnswer(t, s.get(who, "P-1"))
		wantAnswer(t, s.get(who, "P-2"))
		wantCode(t, s.get(who, "P-3"), "SCOPE_READ_BUDGET")
		return func(t *testing.T) {
			wantCode(t, s.get(who, "P-3"), "SCOPE_READ_BUDGET")
			// An id that has been paid for is still known as such.
			wantAnswer(t, s.get(who, "P-1"))
		}
	}
}

// compactedLedger calls until the release has written snapshots of the ledger,
// which are a stored format of their own.
func compactedLedger(t *testing.T, s site) check {
	client := s.Connect(stack.Who{Case: "BUSY"})
	scope := s.AwaitRelease(wantAnswer(t, client.Get("PERSON", "P-1")).CallID).Scope
	// A message on this subject ends each compaction.
	compacted := func() bool { return s.Files("bus/store").Holds("dp1.ledger.filed") }
	if compacted() {
		t.Fatal("the subject is in the store already, so it cannot show a compaction")
	}
	for round := 0; !compacted(); round++ {
		if round == 30 {
			t.Fatal("the release wrote no snapshot")
		}
		for range 200 {
			wantAnswer(t, client.Get("PERSON", "P-1"))
		}
	}
	before := s.spent(t, scope)
	return func(t *testing.T) {
		if now := s.spent(t, scope); now != before {
			t.Errorf("the scope had spent %+v, and has now spent %+v", before, now)
		}
	}
}

func pause(t *testing.T, s site) check {
	who := stack.Who{Sub: "suspect", Case: "PAUSE"}
	s.oversee(t, "pause", "principal", who.Sub)
	return func(t *testing.T) {
		wantCode(t, s.get(who, "P-1"), "PAUSED")
		s.oversee(t, "resume", "principal", who.Sub)
		wantAnswer(t, s.get(who, "P-1"))
	}
}

func closedScope(t *testing.T, s site) check {
	who := stack.Who{Case: "CLOSED"}
	answer := wantAnswer(t, s.get(who, "P-1"))
	s.oversee(t, "close", s.AwaitRelease(answer.CallID).Scope)
	return func(t *testing.T) { wantCode(t, s.get(who, "P-1"), "SCOPE_CLOSED") }
}

func callApprovals(t *testing.T, s site) check {
	const note = "Only the plan."
	who := stack.Who{Sub: "jo", Role: "junior", Case: "APPROVALS"}
	pending := s.askApproval(t, who, "P-PENDING")
	s.oversee(t, "approve", s.askApproval(t, who, "P-APPROVED"), "--note", note)
	s.oversee(t, "reject", s.askApproval(t, who, "P-REJECTED"))
	s.oversee(t, "approve", s.askApproval(t, who, "P-USED"))
	wantAnswer(t, s.get(who, "P-USED"))

	search := stack.Args{"entityType": "VISIT", "limit": 3, "filters": []stack.Args{{"field": "kind", "op": "eq", "value": "routine"}}}
	asked := s.Connect(who).Call("search_entity_data", search)
	wantCode(t, asked, "APPROVAL_REQUIRED")
	s.oversee(t, "approve", approvalID.FindString(asked.Text))

	return func(t *testing.T) {
		wantCode(t, s.get(who, "P-PENDING"), "APPROVAL_PENDING")
		if queue := s.oversee(t, "approvals"); !strings.Contains(queue, pending) {
			t.Errorf("%s is not in the queue: %s", pending, queue)
		}
		s.oversee(t, "approve", pending)
		wantAnswer(t, s.get(who, "P-PENDING"))

		if got := wantAnswer(t, s.get(who, "P-APPROVED")).Guidance; got != note {
			t.Errorf("the approver's note came as %q", got)
		}
		wantAnswer(t, s.Connect(who).Call("search_entity_data", search))
		wantCode(t, s.get(who, "P-REJECTED"), "APPROVAL_REJECTED")
		wantCode(t, s.get(who, "P-USED"), "APPROVAL_REQUIRED")
	}
}

func reversalRequests(t *testing.T, s site) check {
	const caseID, id = "REVERSAL", "P-REVERSED"
	answer := wantAnswer(t, s.get(stack.Who{Case: caseID}, id))
	collected := s.askReversal(t, caseID, answer.Subject)
	s.approveReversal(t, collected)
	stack.Eventually(t, "the release has indexed the pseudonym", func() bool { return s.collect(collected).SubjectID == id })
	open := s.askReversal(t, caseID, answer.Subject)
	approved := s.askReversal(t, caseID, answer.Subject)
	s.approveReversal(t, approved)

	return func(t *testing.T) {
		if got := s.collect(collected); got.Code != "ALREADY_COLLECTED" {
			t.Errorf("a collected request gave %+v", got)
		}
		if got := s.collect(open); got.Code != "NOT_APPROVED" {
			t.Errorf("an open request gave %+v", got)
		}
		s.approveReversal(t, open)
		name, _ := answer.Sources["people"].Records[0]["name"].(string)
		for what, got := range map[string]stack.ReidentReply{
			"the open request":     s.collect(open),
			"the approved request": s.collect(approved),
			"a new request":        s.Reverse(caseID, name),
		} {
			if got.SubjectID != id {
				t.Errorf("%s gave %+v", what, got)
			}
		}
	}
}

// exposure asks about the subject of reversalRequests.
var exposure = stack.Args{"entityType": "PERSON", "subjectId": "P-REVERSED", "purpose": "support"}

func openExposure(_ *testing.T, s site) check {
	asked := s.AtDesk(stack.Asker, "/v1/exposures", exposure)
	return func(t *testing.T) { wantSighting(t, s, asked.ID) }
}

// wantSighting approves and collects an exposure, whose subject one scope has seen.
func wantSighting(t *testing.T, s site, id string) {
	t.Helper()
	s.AtDesk(stack.Checker, "/v1/requests/"+id+"/approve", nil)
	asker := deployment.Identity{Subject: stack.Asker, Roles: []string{"requester"}}
	token, err := deployment.Token(s.Dir, asker, deployment.ForReident, time.Hour)
	stack.Check(t, err)
	got := s.HTTP(http.MethodPost, s.Ready().Reident+"/v1/requests/"+id+"/collect", "", "Authorization", "Bearer "+token)
	if strings.Count(got.Body, "SUBJ-") != 1 {
		t.Errorf("the exposure gave %+v", got)
	}
}

// waitingIndexEntry runs the release without reident, so that the current
// binaries are the first to read a sealed entry. It has to be the last scenario.
func waitingIndexEntry(t *testing.T, s site) check {
	const caseID, id = "WAITING", "P-WAITING"
	s.Down()
	stack.Check(t, os.Rename(s.Path("reident"), s.Path("away")))
	s.Up()
	answer := wantAnswer(t, s.get(stack.Who{Case: caseID}, id))
	stack.Check(t, os.Rename(s.Path("away"), s.Path("reident")))
	return func(t *testing.T) {
		if got := s.Reverse(caseID, answer.Subject); got.SubjectID != id {
			t.Errorf("the pseudonym gave %+v", got)
		}
	}
}
