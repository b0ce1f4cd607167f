package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/observation"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
)

const check = "dataprism catalog check ."

// world plays an operator and a host, a minute a step.
type world struct {
	prooflog.Ledger
	Now
	clock time.Time
	trust prooflog.Trust
}

func (w *world) tick() time.Time {
	w.clock = w.clock.Add(time.Minute)
	return w.clock
}

func (w *world) oblige(name, command string) {
	w.Terms.Obligations = append(w.Terms.Obligations, prooflog.Obligation{Name: name, CommandDigest: observation.Digest(command)})
}

func (w *world) begin() {
	w.Apply(prooflog.Record{Time: w.tick(), Kind: prooflog.Begin, AttemptID: w.clock.String(), Terms: w.Terms})
}

func (w *world) capture() {
	w.Apply(prooflog.Record{Time: w.tick(), Kind: prooflog.Capture, AttemptID: w.Attempt.ID, Files: w.Files})
}

type change = func(*observation.Observation)

func (w *world) run(changes ...change) {
	o := observation.Observation{
		Kind: observation.Shell, Host: observation.ClaudeCode, Conversation: "s", Started: w.tick(), Finished: w.tick(), ToolUseID: w.clock.String(),
		Folder: "/work", Run: observation.Run{CommandDigest: observation.Digest(check), ExitCode: new(0)},
	}
	for _, change := range changes {
		change(&o)
	}
	if r, fresh := w.Admit(o, observation.Digest(fmt.Sprint(o)), w.trust); fresh {
		w.Apply(r)
	}
}

func command(text string) change {
	return func(o *observation.Observation) { o.CommandDigest = observation.Digest(text) }
}
func exit(code *int) change   { return func(o *observation.Observation) { o.ExitCode = code } }
func in(folder string) change { return func(o *observation.Observation) { o.Folder = folder } }
func by(session string) change {
	return func(o *observation.Observation) { o.Conversation = session }
}
func earlier(d time.Duration) change {
	return func(o *observation.Observation) { o.Started = o.Started.Add(-d) }
}
func edit(o *observation.Observation)     { o.Kind, o.Run = observation.Edit, observation.Run{} }
func subagent(o *observation.Observation) { o.Subagent = true }
func sameID(o *observation.Observation)   { o.ToolUseID = "same" }

func TestTheGate(t *testing.T) {
	type scene struct {
		name, want string
		play       func(*world)
	}
	scenes := []scene{
		{"capture, then check", "ok passed", func(w *world) { w.capture(); w.run() }},
		{"check, then capture at once", "ok passed", func(w *world) { w.run(edit); w.run(); w.capture(); w.run(edit) }},
		{"two checks", "ok passed passed", func(w *world) { w.oblige("b", "b"); w.begin(); w.capture(); w.run(); w.run(command("b")) }},
		{"one of two", "passed NOT_OBSERVED", func(w *world) { w.oblige("b", "b"); w.begin(); w.capture(); w.run() }},
		{"two checks, then capture", "FOLLOWED_BY_ACTIVITY passed", func(w *world) { w.oblige("b", "b"); w.begin(); w.run(); w.run(command("b")); w.capture() }},
		{"an edit before the capture", "FOLLOWED_BY_ACTIVITY", func(w *world) { w.run(); w.run(edit); w.capture() }},
		{"an edit before a second capture", "FOLLOWED_BY_ACTIVITY", func(w *world) { w.capture(); w.run(); w.run(edit); w.capture() }},
		{"an edit that is ingested late", "FOLLOWED_BY_ACTIVITY", func(w *world) { w.run(); w.tick(); w.capture(); w.run(edit, earlier(2*time.Minute)) }},
		{"another conversation's call", "ok passed", func(w *world) { w.run(); w.run(edit, by("other")); w.capture() }},
		{"a write that no hook saw", "BEFORE_LAST_CHANGE", func(w *world) { w.run(); w.Files.Changed = w.tick(); w.capture() }},
		{"a write that the hook's delay hides", "BEFORE_LAST_CHANGE", func(w *world) { w.run(edit); w.Files.Changed = w.tick(); w.run(); w.capture() }},
		{"the same, beside a subagent", "BEFORE_LAST_CHANGE", func(w *world) { w.Files.Changed = w.tick(); w.run(edit, subagent); w.run(); w.capture() }},
		{"the same, in a subagent", "BEFORE_LAST_CHANGE", func(w *world) { w.Files.Changed = w.tick(); w.run(edit); w.run(subagent); w.capture() }},
		{"the same, beside another conversation", "BEFORE_LAST_CHANGE", func(w *world) { w.Files.Changed = w.tick(); w.run(edit, by("other")); w.run(); w.capture() }},
		{"a write, its hook, the check", "ok passed", func(w *world) { w.Files.Changed = w.tick(); w.run(edit); w.run(); w.capture() }},
		{"a write, the capture, the check", "ok passed", func(w *world) { w.Files.Changed = w.tick(); w.capture(); w.run(subagent) }},
		{"a failure", "failed", func(w *world) { w.capture(); w.run(exit(new(1))) }},
		{"a failure after a pass", "failed", func(w *world) { w.capture(); w.run(); w.run(exit(new(1))) }},
		{"a pass after a failure", "ok passed", func(w *world) { w.capture(); w.run(exit(new(1))); w.run() }},
		{"a decoy after a failure", "failed", func(w *world) { w.capture(); w.run(exit(new(1))); w.run(in("/decoy")) }},
		{"no exit code", "NO_EXIT_CODE", func(w *world) { w.capture(); w.run(); w.run(exit(nil)) }},
		{"started before the attempt", "BEFORE_ATTEMPT", func(w *world) { w.capture(); w.run(earlier(time.Hour)) }},
		{"in an earlier attempt", "NOT_OBSERVED", func(w *world) { w.capture(); w.run(); w.begin(); w.capture() }},
		{"two obligations match", "AMBIGUOUS_OBLIGATION AMBIGUOUS_OBLIGATION", func(w *world) { w.oblige("b", check); w.begin(); w.capture(); w.run() }},
		{"ingested as caller", "UNTRUSTED", func(w *world) { w.trust = prooflog.Caller; w.capture(); w.run() }},
		{"begun as caller", "UNTRUSTED", func(w *world) { w.Terms.Trust = prooflog.Caller; w.begin(); w.capture(); w.run() }},
		{"trust withdrawn", "TERMS_CHANGED", func(w *world) { w.capture(); w.run(); w.Terms.Trust = prooflog.Caller }},
		{"an obligation added", "TERMS_CHANGED", func(w *world) { w.capture(); w.run(); w.oblige("b", "b") }},
		{"no obligation", "", func(w *world) { w.Terms.Obligations = nil; w.begin(); w.capture() }},
		{"no attempt", "NO_ATTEMPT", func(w *world) { w.Attempt = nil; w.run() }},
		{"another workspace", "OTHER_WORKSPACE", func(w *world) { w.capture(); w.run(); w.Terms.Workspace = "other" }},
		{"no capture", "NO_CAPTURE NO_CAPTURE", func(w *world) { w.run() }},
		{"another policy", "passed FILES_DIFFER", func(w *world) { w.capture(); w.run(); w.Files.PolicyDigest = "other" }},
		{"another catalogue", "passed FILES_DIFFER", func(w *world) { w.capture(); w.run(); w.Files.CatalogDigest = "other" }},
		{"swapped and put back", "passed FILES_TOUCHED", func(w *world) { w.capture(); w.run(); w.Files.Changed = w.tick() }},
		{"a conflict", "passed CONFLICT", func(w *world) { w.capture(); w.run(sameID); w.run(sameID, exit(new(1))) }},
		{"an id of an earlier attempt", "ok passed", func(w *world) { w.run(sameID); w.begin(); w.capture(); w.run(sameID) }},
		{"files in the inbox", "passed INBOX_NOT_EMPTY", func(w *world) { w.capture(); w.run(); w.Waiting = true }},
	}
	for _, near := range []string{check + " ", " " + check, check + "\n", check + " || true", strings.ToUpper(check), strings.Replace(check, " ", "  ", 1), check[:len(check)-2]} {
		scenes = append(scenes, scene{"the command " + near, "NOT_OBSERVED", func(w *world) { w.capture(); w.run(command(near)) }})
	}
	for _, folder := range []string{"", "/", "/work-2", "/work/decoy", "/work/link/.."} {
		scenes = append(scenes, scene{"the folder " + folder, "OUTSIDE_WORKSPACE", func(w *world) { w.capture(); w.run(in(folder)) }})
	}
	for _, s := range scenes {
		w := &world{clock: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), trust: prooflog.HostToolResult}
		w.Terms = prooflog.Terms{Workspace: observation.Digest("/work"), Trust: prooflog.HostToolResult}
		w.oblige("a", check)
		w.begin()
		s.play(w)
		v := Decide(w.Attempt, w.Now)
		var got []string
		if v.OK {
			got = append(got, "ok")
		}
		for _, o := range v.Obligations {
			if got = append(got, string(o.State)); o.Code != "" {
				got[len(got)-1] = string(o.Code)
			}
		}
		for _, code := range v.Problems {
			got = append(got, string(code))
		}
		var text strings.Builder
		if v.Print(&text, strings.Clone); strings.Join(got, " ") != s.want || strings.Contains(text.String(), `"`) {
			t.Errorf("%q: got %v, want %s\n%s", s.name, got, s.want, &text)
		}
	}
}
