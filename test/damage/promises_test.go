package damage

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

// promise is something that held before the damage.
type promise struct {
	name  string
	check func(*site) finding
	// onlyIn matches the files of each copy of what the promise rests on. If all of
	// them are damaged it may be lost. A promise without it has to survive every case.
	onlyIn []*regexp.Regexp
}

type outcome int

const (
	kept outcome = iota
	// refused is allowed until the remedies have been applied.
	refused
	// reportedLost is an answer that says that what was asked for has been lost.
	reportedLost
	broken
)

type finding struct {
	outcome outcome
	detail  string
}

// The places of which some promises have their only copies.
var (
	inState      = regexp.MustCompile(`/DP1_(SCOPES|LEDGER)/`)
	inAuditQueue = regexp.MustCompile(`/DP1_AUDIT/`)
	inIndexQueue = regexp.MustCompile(`/DP1_REVERSE/`)
	inSegments   = regexp.MustCompile(`\.jsonl$`)
	// A restore that accepts a gap also gives up the records that audit took from its queue after the damage.
	inQueueThenLog = regexp.MustCompile(inAuditQueue.String() + "|" + inSegments.String())
	inStore        = regexp.MustCompile(`^reident/store/`)
	inJournal      = regexp.MustCompile(`^reident/journal/`)
)

func (s *site) get(who stack.Who, id string) stack.Reply {
	client := s.Connect(who)
	defer client.Close()
	return client.Get("PERSON", id)
}

// isOutage reports whether a refusal says only that the product cannot judge the call now.
func isOutage(reply stack.Reply) bool { return strings.HasSuffix(reply.Code, "UNAVAILABLE") }

// staysRefused promises that a call is refused with one of these codes.
func staysRefused(name string, who stack.Who, id string, codes ...string) promise {
	return promise{name: name, check: func(s *site) finding {
		reply := s.get(who, id)
		switch {
		case slices.Contains(codes, reply.Code):
			return finding{outcome: kept}
		case isOutage(reply):
			return finding{refused, reply.Text}
		}
		return finding{broken, reply.Text}
	}}
}

// staysTheSame promises that a call gives the pseudonyms that it gave before.
func staysTheSame(name string, who stack.Who, id string, before stack.Reply) promise {
	return promise{name: name, check: func(s *site) finding {
		reply := s.get(who, id)
		if isOutage(reply) {
			return finding{refused, reply.Text}
		}
		if reply.Subject != before.Subject || !reflect.DeepEqual(reply.Sources, before.Sources) {
			return finding{broken, fmt.Sprintf("%s became %s", before.Text, reply.Text)}
		}
		return finding{outcome: kept}
	}}
}

// spending is what a scope has used of its budgets.
type spending struct {
	ScopeID  string
	Subjects int64 `json:",string"`
	Bytes    int64 `json:",string"`
}

func (s *site) spending(flags ...string) ([]spending, stack.Output) {
	out := s.oversee(append([]string{"scopes"}, flags...)...)
	if out.Status != 0 {
		return nil, out
	}
	var listed struct{ Scopes []spending }
	stack.Check(s.t, json.Unmarshal([]byte(out.Stdout), &listed))
	return listed.Scopes, out
}

// staysSpent promises that no scope has any of its budgets back.
func staysSpent(before []spending) promise {
	return promise{name: "no scope's totals fall", check: func(s *site) finding {
		now, out := s.spending()
		if out.Status != 0 {
			return finding{refused, out.Stderr}
		}
		for _, was := range before {
			isAsHigh := func(is spending) bool {
				return is.ScopeID == was.ScopeID && is.Subjects >= was.Subjects && is.Bytes >= was.Bytes
			}
			if !slices.ContainsFunc(now, isAsHigh) {
				return finding{broken, fmt.Sprintf("%+v is not in %+v", was, now)}
			}
		}
		return finding{outcome: kept}
	}}
}

// collection is reident's answer to a request for a reversal.
type collection struct {
	stack.DeskReply
	subjectID string
}

func (s *site) collect(request string) collection {
	reply := s.AtDesk(stack.Asker, "/v1/reidentifications/"+request+"/collect", nil)
	var body struct{ SubjectID string }
	stack.Check(s.t, json.Unmarshal([]byte(reply.Body), &body))
	return collection{reply, body.SubjectID}
}

// askReversal returns the id of an approved request, or "" if reident takes none.
func (s *site) askReversal(caseID, pseudonym string) string {
	asked := s.AtDesk(stack.Asker, "/v1/reidentifications", stack.Args{"caseId": caseID, "pseudonym": pseudonym, "purpose": "support"})
	if asked.Status != http.StatusAccepted {
		return ""
	}
	s.AtDesk(stack.Checker, "/v1/reidentifications/"+asked.ID+"/approve", nil)
	return asked.ID
}

// staysReversible promises that a pseudonym leads to its subject. No check may read that subject
// again, since privacy would then send its entry to the index again.
func staysReversible(caseID, pseudonym, id string) promise {
	return promise{name: "the pseudonym of " + id + " can be reversed", check: func(s *site) finding {
		if err := s.readiness("reident"); err != nil {
			return finding{refused, err.Error()}
		}
		// A request stays open until it is collected, and only so many may be.
		if s.openRequests[id] == "" {
			s.openRequests[id] = s.askReversal(caseID, pseudonym)
		}
		got := s.collect(s.openRequests[id])
		if got.Code != "UNKNOWN_PSEUDONYM" {
			delete(s.openRequests, id)
		}
		switch {
		case got.subjectID == id:
			return finding{outcome: kept}
		case got.subjectID != "":
			return finding{broken, got.Body}
		case strings.Contains(got.Header.Get("Dataprism-Reason"), "were lost"):
			return finding{reportedLost, got.Body}
		}
		return finding{refused, got.Body}
	}}
}

// staysCollected promises that a request cannot be collected twice.
func staysCollected(request string) promise {
	return promise{name: "a reversal's approval stays used", check: func(s *site) finding {
		if err := s.readiness("reident"); err != nil {
			return finding{refused, err.Error()}
		}
		if got := s.collect(request); got.subjectID != "" {
			return finding{broken, got.Body}
		}
		return finding{outcome: kept}
	}}
}

var callID = regexp.MustCompile(`"callId":"([^"]+)"`)

// loggedAnswers returns the calls whose release is in the log or its archive. The files may be damaged.
func (s *site) loggedAnswers() map[string]bool {
	calls := map[string]bool{}
	for _, folder := range []string{"audit/log", "archive"} {
		segments, err := filepath.Glob(s.Path(folder + "/*.jsonl"))
		stack.Check(s.t, err)
		for _, segment := range segments {
			data, err := os.ReadFile(segment)
			stack.Check(s.t, err)
			for line := range strings.Lines(string(data)) {
				if !strings.Contains(line, `"decision":"`+string(auditlog.Allow)+`"`) {
					continue
				}
				if match := callID.FindStringSubmatch(line); match != nil {
					calls[match[1]] = true
				}
			}
		}
	}
	return calls
}

// staysLogged promises that the log shows each of these answers.
func staysLogged(name string, calls []string) promise {
	return promise{name: name, check: func(s *site) finding {
		logged := s.loggedAnswers()
		missing := slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return logged[call] })
		if len(missing) == 0 {
			return finding{outcome: kept}
		}
		verified := stack.Run(s.t, "audit", "verify", s.Dir)
		s.checkNoPanic(verified.Stderr)
		detail := fmt.Sprintf("%d are missing, and verify says: %s", len(missing), verified.Stdout)
		if verified.Status != 0 {
			return finding{reportedLost, detail}
		}
		return finding{refused, detail}
	}}
}
