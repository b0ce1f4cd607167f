package gate

import (
	"fmt"
	"io"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

// Advice returns a code with what it means and what to do.
func Advice(code auditlog.Code) string {
	advice, known := map[auditlog.Code]string{
		prooflog.NoAttempt:        "no attempt is in the log; run `dataprism proofs begin`",
		prooflog.Ambiguous:        "two obligations have this command, so it proves neither; remove one and begin again",
		prooflog.BeforeAttempt:    "the command started before the attempt began; run it again",
		prooflog.OutsideWorkspace: "the command did not run in the workspace's top folder; run it there",
		NotObserved:               "the host saw no command that matches byte for byte",
		Untrusted:                 "its trust is caller, since the namespace was not declared protected",
		FollowedByActivity:        "the conversation did something else between the command and the capture; capture first, then run the checks",
		BeforeLastChange:          "the files may have been written after the command started; run it again",
		NoExitCode:                "the host gave no exit code, as for a command that is interrupted or in the background; run it again",
		OtherWorkspace:            "the latest attempt is on another workspace; begin again",
		TermsChanged:              "the obligations, the namespace or its trust changed during the attempt; begin again",
		NoCapture:                 "nothing was captured; run `dataprism proofs capture`",
		FilesDiffer:               "the policy or catalogue is not what was captured; capture again, then run the checks",
		FilesTouched:              "the policy or catalogue was written since the capture, though it reads the same; capture again, then run the checks",
		Conflict:                  "two observations of one tool call differ; find out who wrote them, then begin again",
		InboxNotEmpty:             "the inbox holds files that were not ingested; see `dataprism proofs ingest`, find out who wrote them, and move them away",
	}[code]
	if !known {
		return fmt.Sprintf("%+q", code)
	}
	return string(code) + ": " + advice
}

// Print writes the verdict for a person. word makes a record's text safe for a terminal.
func (v Verdict) Print(out io.Writer, word func(string) string) {
	for _, o := range v.Obligations {
		if o.Code != "" {
			fmt.Fprintf(out, "%-8s %s: %s\n", o.State, o.Name, Advice(o.Code))
		} else {
			fmt.Fprintf(out, "%-8s %s: exit code %d, %s\n", o.State, o.Name, *o.ExitCode, o.Trust)
		}
	}
	for _, code := range v.Problems {
		fmt.Fprintf(out, "%-8s %s\n", "problem", Advice(code))
	}
	if v.OK {
		fmt.Fprintf(out, "ok: attempt %s discharged every obligation, and the files still match\n", word(v.AttemptID))
	} else {
		fmt.Fprintln(out, "refused: the change is not proven")
	}
}
