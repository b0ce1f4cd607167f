// Package delivery holds the answers that a host observed against those that
// privacy released.
package delivery

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

// Why an observation is of nothing that Data Prism sent.
const (
	UnknownCall   auditlog.Code = "UNKNOWN_CALL"
	DigestDiffers auditlog.Code = "DIGEST_DIFFERS"
	// DeniedAfterAllow is an answer that the host has although the log says it was refused in the end.
	DeniedAfterAllow auditlog.Code = "DENIED_AFTER_ALLOW"
	// NotAnAnswer is a result with no call id, such as one that the host cut short.
	NotAnAnswer auditlog.Code = "NOT_AN_ANSWER"
)

// Sent is what the services recorded. The zero Sent is empty.
type Sent struct {
	allowed []allow
	denied  map[string]bool
}

type allow struct {
	time                      time.Time
	callID, digest, principal string
}

// Apply takes in a service's record. Only privacy releases answers.
func (s *Sent) Apply(service identity.Name, e *auditlog.Event) {
	switch {
	case e.CallID == "":
	case service == identity.Privacy && e.Kind == auditlog.Release && e.Decision == auditlog.Allow:
		s.allowed = append(s.allowed, allow{e.Time, e.CallID, e.AnswerDigest, e.Principal})
	case e.Decision == auditlog.Deny && (e.Kind == auditlog.Admission || e.Kind == auditlog.Release || e.Kind == auditlog.Request):
		if s.denied == nil {
			s.denied = map[string]bool{}
		}
		s.denied[e.CallID] = true
	}
}

// Filter narrows what is listed, never what is matched. Since is included, and Until is not.
type Filter struct {
	Since, Until time.Time
	// Principal applies to answers. An observation of no answer has none, and is always listed.
	Principal string
}

func (f Filter) covers(t time.Time) bool {
	return !t.Before(f.Since) && (f.Until.IsZero() || t.Before(f.Until))
}

// Report sorts every answer and every observation of one.
type Report struct {
	// OK is set if there is nothing under NeverSent or Conflicts.
	OK            bool   `json:"ok"`
	Delivered     []Item `json:"delivered"`
	NeverObserved []Item `json:"neverObserved"`
	// Withheld are the answers whose ALLOW a DENY followed, and that no host observed.
	Withheld  []Item `json:"withheld"`
	NeverSent []Item `json:"neverSent"`
	Conflicts []Item `json:"conflicts"`
}

// Item is an answer, an observation, or the two together.
type Item struct {
	// Time is that of the ALLOW record, or else of the observation.
	Time         time.Time      `json:"time"`
	CallID       string         `json:"callId,omitempty"`
	AnswerDigest string         `json:"answerDigest,omitempty"`
	ProofID      string         `json:"proofId,omitempty"`
	Trust        prooflog.Trust `json:"trust,omitempty"`
	Code         auditlog.Code  `json:"code,omitempty"`
}

func observed(r prooflog.Record, code auditlog.Code) Item {
	return Item{r.Proof.Finished, r.CallID, r.AnswerDigest, r.Proof.ID, r.Proof.Trust, code}
}

// Match joins the two sides by call id and digest. A proof that is in conflict delivers nothing.
func Match(sent *Sent, l *prooflog.Ledger, f Filter) (report Report) {
	list := func(into *[]Item, item Item) {
		if f.covers(item.Time) {
			*into = append(*into, item)
		}
	}
	void := map[string]bool{}
	for _, r := range l.Conflicts {
		void[r.Proof.ID] = true
		list(&report.Conflicts, observed(r, ""))
	}
	digests := map[string]string{}
	for _, a := range sent.allowed {
		digests[a.callID] = a.digest
	}
	proofs, arrived := map[string]prooflog.Proof{}, map[string]bool{}
	for _, r := range l.Deliveries {
		switch digest, known := digests[r.CallID]; {
		case r.CallID == "":
			list(&report.NeverSent, observed(r, NotAnAnswer))
		case !known:
			list(&report.NeverSent, observed(r, UnknownCall))
		case digest != r.AnswerDigest:
			list(&report.NeverSent, observed(r, DigestDiffers))
		case sent.denied[r.CallID]:
			arrived[r.CallID] = true
			list(&report.NeverSent, observed(r, DeniedAfterAllow))
		case !void[r.Proof.ID] && proofs[r.CallID].Trust != prooflog.HostToolResult:
			proofs[r.CallID] = r.Proof
		}
	}
	for _, a := range sent.allowed {
		proof, seen := proofs[a.callID]
		item := Item{Time: a.time, CallID: a.callID, AnswerDigest: a.digest, ProofID: proof.ID, Trust: proof.Trust}
		switch {
		case f.Principal != "" && f.Principal != a.principal, arrived[a.callID]:
		case seen:
			list(&report.Delivered, item)
		case sent.denied[a.callID]:
			list(&report.Withheld, item)
		default:
			list(&report.NeverObserved, item)
		}
	}
	report.OK = len(report.NeverSent)+len(report.Conflicts) == 0
	return report
}

// Print writes the report for a person. word makes a record's text safe for a terminal.
func (r Report) Print(out io.Writer, word func(string) string) {
	for _, section := range []struct {
		title string
		items []Item
	}{
		{"delivered", r.Delivered}, {"never observed", r.NeverObserved}, {"withheld after their ALLOW", r.Withheld},
		{"observed, but never sent", r.NeverSent}, {"in conflict", r.Conflicts},
	} {
		fmt.Fprintf(out, "%s: %d\n", section.title, len(section.items))
		for _, item := range section.items {
			fmt.Fprintf(out, "  %s call=%s", item.Time.Format(time.RFC3339), word(cmp.Or(item.CallID, "-")))
			if item.ProofID != "" {
				fmt.Fprintf(out, " proof=%s trust=%s", word(item.ProofID), word(string(item.Trust)))
			}
			if item.Code != "" {
				fmt.Fprint(out, " ", item.Code)
			}
			fmt.Fprintln(out)
		}
	}
}
