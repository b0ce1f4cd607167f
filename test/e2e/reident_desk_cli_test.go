package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dataprism-go/dataprism/test/stack"
)

// inCase are the flags of a request in the investigator's case.
var inCase = []string{"--case", "C", "--purpose", "support"}

// draftAtDesk starts a deployment with a desk, and returns what an agent in case C is told of the one person.
func draftAtDesk(t *testing.T) (m *team, pseudonym, name string) {
	t.Helper()
	stack.WithPlainServices(t)
	s := stack.New(t)
	const search = `    search:
      path: /people
      filters:
        email: {field: email, param: email, reason: callers give it}
    fields:`
	one := stack.Replying(person)
	list := stack.Replying("[" + strings.Replace(person, "{id}", personID, 1) + "]")
	s.Serve("people", "", strings.Replace(personEntities, "    fields:", search, 1), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/people" {
			list(w, r)
			return
		}
		one(w, r)
	})
	s.Write("policy.yaml", s.Read("policy.yaml")+"\ndesk: {sources: [people], namespaces: [PERSON_NAME, EMAIL], subjects_per_day: 100}\n")
	s.Set("reident", "orchestrator", s.Get("orchestrator", "listen"))
	reply := wantAnswer(t, s.Up().Connect(investigator).Get("PERSON", personID))
	name, _ = reply.Sources["people"].Records[0]["name"].(string)
	return teamOf(t, s), reply.Subject, name
}

// piping runs the CLI as one of the team, with a text on standard input.
func (m *team) piping(who, input string, args ...string) stack.Output {
	m.t.Helper()
	cmd := m.command(who, args...)
	cmd.Stdin = strings.NewReader(input)
	return stack.Finish(m.t, cmd)
}

func idOf(t *testing.T, out stack.Output) string {
	t.Helper()
	wantOutput(t, out, 0, "")
	return strings.TrimSpace(out.Stdout)
}

func TestTheCommandsRevealLookUpAndPermit(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	m, pseudonym, name := draftAtDesk(t)
	draft := "Dear " + name + ",\r\nabout " + pseudonym + " and [REDACTED]: zero\u200cwidth\r\n"
	want := "Dear " + personName + ",\r\nabout " + personID + " and [REDACTED]: zero\u200cwidth\r\n"
	savedByNotepad, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(draft)
	stack.Check(t, err)
	m.s.Write("draft.txt", savedByNotepad)
	with := func(args ...string) []string { return slices.Concat(args, inCase) }

	// Nothing is asked until the number of subjects is confirmed.
	wantOutput(t, m.piping("ana", draft, with("reveal")...), 2, "names 1 subject; if you expect that")
	wantOutput(t, m.piping("ana", draft, with("reveal", "--subjects", "2")...), 1, "nothing was asked")
	asArgument := m.as("ana", with("reveal", "Dear "+personName, "--subjects", "1")...)
	wantOutput(t, asArgument, 1, "in a file or on standard input")
	stack.Evidence{"the error": asArgument.Stderr, "the queue": m.as("bo", "requests").Stdout}.Lacks(t, personName, "PENDING")

	id := idOf(t, m.as("ana", with("reveal", m.s.Path("draft.txt"), "--subjects", "1", "--justification", "ticket 7")...))
	wantOutput(t, m.as("bo", "requests", id), 0, `justification: "ticket 7"`)
	wantOutput(t, m.as("bo", "approve", id), 0, "APPROVED")
	collected := m.as("ana", "collect", id)
	if collected.Stdout != want {
		t.Errorf("collected %+v", collected)
	}
	for _, line := range []string{`line 1, column 6 +PERSON_NAME +of ` + pseudonym, `line 2, column 7 +id +of ` + pseudonym, `line 2, .*\[REDACTED\]`} {
		if !regexp.MustCompile(line).MatchString(collected.Stderr) {
			t.Errorf("no %s in %s", line, collected.Stderr)
		}
	}
	stack.Evidence{"standard error": collected.Stderr}.Lacks(t, planted...)

	id = idOf(t, m.piping("ana", personEmail+"\r\n", with("lookup", "PERSON", "--filter", "email=-")...))
	wantOutput(t, m.as("bo", "subject", id), 0, "email="+personEmail)
	wantOutput(t, m.as("bo", "approve", id), 0, "APPROVED")
	wantOutput(t, m.as("ana", "collect", id), 0, pseudonym)
	wantOutput(t, m.as("ana", with("lookup", "PERSON")...), 2, "either a subject id or --filter")

	id = idOf(t, m.as("ana", with("lookup", "PERSON", personID)...))
	wantOutput(t, m.as("bo", "reject", id, "--reason", "name the ticket"), 0, "REJECTED")
	wantOutput(t, m.as("ana", "requests", id), 0, `reason: "name the ticket"`)
	mistyped := m.as("ana", "request", pseudonym, "--case", "MISTYPED", "--purpose", "support")
	wantOutput(t, mistyped, 0, "no such scope")
	wantOutput(t, m.as("ana", "cancel", idOf(t, mistyped)), 0, "CANCELLED")

	permit := idOf(t, m.as("ana", with("permit", "--hours", "1", "--subjects", "3")...))
	wantOutput(t, m.as("bo", "approve", permit), 0, "APPROVED")
	wantOutput(t, m.piping("ana", draft, with("reveal")...), 2, "confirm it with --subjects")
	if got := m.piping("ana", draft, with("reveal", "--subjects", "1")...); got.Stdout != want {
		t.Errorf("under a permit: %+v", got)
	}
	wantOutput(t, m.piping("ana", draft, with("reveal", "--subjects", "1", "--json")...), 0, `"replaced"`)
	wantOutput(t, m.as("bo", "requests", permit), 0, "1/3 subjects, 1h")
	wantOutput(t, m.piping("ana", personID, with("lookup", "PERSON", "-")...), 0, pseudonym)
	wantOutput(t, m.as("bo", "end", permit), 0, "ENDED")
	wantOutput(t, m.piping("ana", draft, with("reveal", "--subjects", "1")...), 0, "Once another person has approved it")
}

func TestTheCommandFindsScopesAndTurnsPages(t *testing.T) {
	t.Parallel()
	stack.WithPlainServices(t)
	s, _ := withPeople(t)
	m := teamOf(t, s.Up())
	for _, who := range []stack.Who{{Role: "investigator", Case: "FIRST & ONLY"}, {Sub: "second"}} {
		wantAnswer(t, s.Connect(who).Get("PERSON", personID))
	}
	wantAlone := func(out stack.Output, scope string) {
		t.Helper()
		if strings.Count(out.Stdout, "\n") != 2 || !strings.Contains(out.Stdout, scope) {
			t.Errorf("want only %s: %+v", scope, out)
		}
	}
	wantAlone(m.as("bo", "oversight", "scopes", "--case", "FIRST & ONLY"), "FIRST & ONLY")
	wantAlone(m.as("bo", "oversight", "scopes", "--principal", "second"), "second")
	page := m.as("bo", "oversight", "scopes", "--limit", "1")
	wantAlone(page, "second")
	_, cursor, _ := strings.Cut(page.Stderr, "--cursor ")
	wantAlone(m.as("bo", "oversight", "scopes", "--limit", "1", "--cursor", strings.TrimSpace(cursor)), "FIRST & ONLY")
}
