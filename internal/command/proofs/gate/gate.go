// Package gate decides whether an attempt has discharged its obligations. It is a
// pure function of the log, the operator's terms and the workspace's digests.
package gate

import (
	"slices"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

// Why a run of an obligation's command does not discharge it, besides the ledger's reasons.
const (
	NotObserved        auditlog.Code = "NOT_OBSERVED"
	Untrusted          auditlog.Code = "UNTRUSTED"
	FollowedByActivity auditlog.Code = "FOLLOWED_BY_ACTIVITY"
	BeforeLastChange   auditlog.Code = "BEFORE_LAST_CHANGE"
	NoExitCode         auditlog.Code = "NO_EXIT_CODE"
)

// Why the gate is shut, whatever the obligations' states.
const (
	OtherWorkspace auditlog.Code = "OTHER_WORKSPACE"
	TermsChanged   auditlog.Code = "TERMS_CHANGED"
	NoCapture      auditlog.Code = "NO_CAPTURE"
	FilesDiffer    auditlog.Code = "FILES_DIFFER"
	FilesTouched   auditlog.Code = "FILES_TOUCHED"
	Conflict       auditlog.Code = "CONFLICT"
	InboxNotEmpty  auditlog.Code = "INBOX_NOT_EMPTY"
)

// State is where an obligation stands.
type State string

// The states. Only Passed discharges.
const (
	Passed  State = "passed"
	Failed  State = "failed"
	Blocked State = "blocked"
	// Unproven has no run that counts.
	Unproven State = "unproven"
)

// Verdict is the gate's decision.
type Verdict struct {
	OK          bool            `json:"ok"`
	AttemptID   string          `json:"attemptId,omitempty"`
	Files       prooflog.Files  `json:"files"`
	Problems    []auditlog.Code `json:"problems"`
	Obligations []Obligation    `json:"obligations"`
}

// Obligation is one obligation's state, and the run that it rests on.
type Obligation struct {
	Name     string         `json:"name"`
	State    State          `json:"state"`
	Code     auditlog.Code  `json:"code,omitempty"`
	ProofID  string         `json:"proofId,omitempty"`
	Trust    prooflog.Trust `json:"trust,omitempty"`
	ExitCode *int           `json:"exitCode,omitzero"`
}

// Now is how things stand at the gate.
type Now struct {
	Terms prooflog.Terms
	Files prooflog.Files
	// Waiting is set if the inbox holds something that the log does not. That could be a failed check.
	Waiting bool
}

// Mismatch returns why an attempt is not one on these terms, or nothing.
func Mismatch(a *prooflog.Attempt, terms prooflog.Terms) auditlog.Code {
	switch {
	case a == nil:
		return prooflog.NoAttempt
	case a.Terms.Workspace != terms.Workspace:
		return OtherWorkspace
	case !a.Terms.Equal(terms):
		return TermsChanged
	}
	return ""
}

// Decide judges an attempt, which is nil if none was begun.
func Decide(a *prooflog.Attempt, now Now) Verdict {
	v := Verdict{Files: now.Files}
	if code := Mismatch(a, now.Terms); code != "" {
		v.Problems = append(v.Problems, code)
		return v
	}
	switch {
	case a.Capture == nil:
		v.Problems = append(v.Problems, NoCapture)
	case a.Capture.Files.PolicyDigest != now.Files.PolicyDigest || a.Capture.Files.CatalogDigest != now.Files.CatalogDigest:
		v.Problems = append(v.Problems, FilesDiffer)
	case !a.Capture.Files.Changed.Equal(now.Files.Changed):
		// Good files could have stood in for these while the checks ran.
		v.Problems = append(v.Problems, FilesTouched)
	}
	if a.Conflicted {
		v.Problems = append(v.Problems, Conflict)
	}
	if now.Waiting {
		v.Problems = append(v.Problems, InboxNotEmpty)
	}
	for _, o := range a.Terms.Obligations {
		v.Obligations = append(v.Obligations, judge(a, o))
	}
	v.AttemptID = a.ID
	v.OK = len(v.Problems) == 0 && len(v.Obligations) > 0 && !slices.ContainsFunc(v.Obligations, func(o Obligation) bool { return o.State != Passed })
	return v
}

// judge goes by the last run that counts. Without one, it says why the last run did not.
func judge(a *prooflog.Attempt, o prooflog.Obligation) Obligation {
	if len(a.Terms.Matching(o.CommandDigest)) > 1 {
		return Obligation{Name: o.Name, State: Unproven, Code: prooflog.Ambiguous}
	}
	runs := slices.DeleteFunc(slices.Clone(a.Calls), func(r prooflog.Record) bool { return r.Proof.Obligation != o.Name })
	slices.SortStableFunc(runs, func(x, y prooflog.Record) int { return x.Proof.Finished.Compare(y.Proof.Finished) })
	result := Obligation{Name: o.Name, State: Unproven, Code: NotObserved}
	for _, run := range slices.Backward(runs) {
		p := run.Proof
		this := Obligation{Name: o.Name, State: Unproven, Code: refusal(a, run), ProofID: p.ID, Trust: p.Trust, ExitCode: p.ExitCode}
		switch {
		case this.Code != "":
			if result.ProofID == "" {
				result = this
			}
			continue
		case p.ExitCode == nil:
			this.State, this.Code = Blocked, NoExitCode
		case *p.ExitCode == 0:
			this.State = Passed
		default:
			this.State = Failed
		}
		return this
	}
	return result
}

// refusal returns why a run does not count, or nothing.
func refusal(a *prooflog.Attempt, run prooflog.Record) auditlog.Code {
	switch p := run.Proof; {
	case run.Code != "":
		return run.Code
	case run.Kind != prooflog.Change:
		return NotObserved
	case p.Trust != prooflog.HostToolResult || a.Terms.Trust != prooflog.HostToolResult:
		return Untrusted
	case a.Capture == nil:
		return NoCapture
	case followed(a, p):
		return FollowedByActivity
	case notBefore(a, p).Before(a.Capture.Files.Changed):
		return BeforeLastChange
	}
	return ""
}

// notBefore returns a time before which a run did not start. Its own Started will
// not do: that is late by however long the host took to run the hook, which is
// room for a process in the background to swap the files that the check has just
// read. A conversation does wait for one call's hook before it makes the next call.
func notBefore(a *prooflog.Attempt, p prooflog.Proof) time.Time {
	if !p.Started.Before(a.Capture.Time) {
		return a.Capture.Time
	}
	bound := a.Began
	for _, r := range a.Calls {
		other := r.Proof
		inTurn := other.ID != p.ID && other.Conversation == p.Conversation && !other.Subagent && !p.Subagent
		if inTurn && other.Finished.After(bound) && !other.Finished.After(p.Started) {
			bound = other.Finished
		}
	}
	return bound
}

// followed reports whether the conversation did anything else between a run and
// the capture, so that what was captured may not be what was checked.
func followed(a *prooflog.Attempt, p prooflog.Proof) bool {
	captured := a.Capture.Time
	return !p.Finished.After(captured) && slices.ContainsFunc(a.Calls, func(r prooflog.Record) bool {
		other := r.Proof
		return other.ID != p.ID && other.Conversation == p.Conversation && !other.Finished.Before(p.Finished) && !other.Started.After(captured)
	})
}
