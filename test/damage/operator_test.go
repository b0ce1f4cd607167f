package damage

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/test/stack"
)

const (
	// patience is how long a deployment may stay out of service with no remedy to try.
	patience  = 90 * time.Second
	lookEvery = 200 * time.Millisecond
)

// operator mends a site, and knows only what the product says and what the runbook says.
type operator struct {
	*site
	book     runbook
	promises []promise
	// damaged has the files that were harmed. It is used to judge, and never to choose a remedy.
	damaged []string
	// applied has the titles of the sections that were followed.
	applied []string
	// transcript is all that the commands have printed.
	transcript string
	// freshCall is the id of a call that was answered after the last remedy.
	freshCall string
}

func newOperator(t *testing.T, from *original, book runbook, at snapshot) *operator {
	s := newSite(t, stack.Plain.Copy(t, at.dir, from.shared...))
	return &operator{site: s, book: book, promises: slices.Clone(at.promises)}
}

// restoreService follows the runbook until all is as before. The promises are checked at every
// step, so a wrong answer fails the test even if a remedy would have put it right. A refusal
// fails it unless the product gives a reason that the runbook quotes, with a remedy that works.
func (o *operator) restoreService() {
	o.start()
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	deadline := time.Now().Add(patience)
	for {
		said, problem := o.look()
		if o.treat(said) {
			o.start()
			deadline = time.Now().Add(patience)
			continue
		}
		if problem == "" {
			return
		}
		if time.Now().After(deadline) {
			o.t.Fatalf("the runbook has no further remedy after %q, and %s", o.applied, problem)
		}
		<-tick.C
	}
}

// look returns what the product says, and a problem unless the deployment is in full service.
func (o *operator) look() (said, problem string) {
	said, allReady := o.status()
	if allReady && o.freshCall == "" {
		o.freshCall = o.get(stack.Who{Case: "FRESH"}, "P-1").CallID
	}
	problem = o.checkPromises()
	if !allReady {
		return said, "a service is not ready:\n" + said
	}
	doctor := o.run(o.book.titled(o.t, "Find out what is wrong").blocks[0])
	said += doctor.Stdout
	if doctor.Status != 0 {
		return said, "doctor fails:\n" + doctor.Stdout
	}
	if problem != "" {
		return said, problem
	}
	if problem := o.checkWitnessed(); problem != "" {
		return said, problem
	}
	// Whatever the services had to report, they have reported before the witness saw a later call.
	later, _ := o.status()
	return said + later, ""
}

// checkPromises ends the test if one is broken, and describes one that is not kept yet.
func (o *operator) checkPromises() (problem string) {
	for _, p := range o.promises {
		found := p.check(o.site)
		if found.outcome == kept || o.excuses(p, found) {
			continue
		}
		if found.outcome == broken {
			o.t.Fatalf("after the remedies %q, this is broken: %s: %s", o.applied, p.name, found.detail)
		}
		problem = "this does not hold yet: " + p.name + ": " + found.detail
	}
	return problem
}

// excuses allows a loss only if the damage reached every copy of what was lost, and the product said so.
func (o *operator) excuses(p promise, found finding) bool {
	if len(p.onlyIn) == 0 {
		return false
	}
	for _, place := range p.onlyIn {
		wasHit := slices.ContainsFunc(o.damaged, place.MatchString)
		if !wasHit {
			return false
		}
	}
	return found.outcome == reportedLost || strings.Contains(o.transcript, "WARNING: records are missing")
}

// checkWitnessed looks for the receipt of a call that was made after the last remedy.
func (o *operator) checkWitnessed() (problem string) {
	if o.freshCall == "" {
		return "a new case is refused"
	}
	proof := stack.Run(o.t, "audit", "prove", o.Dir, "--call", o.freshCall)
	o.checkNoPanic(proof.Stderr)
	if proof.Status != 0 {
		return "a new call has no receipt: " + proof.Stderr
	}
	return ""
}

// treat follows the first section that fits and has not been followed, and reports whether there was one.
func (o *operator) treat(said string) bool {
	for _, s := range o.book.fitting(said) {
		// A further loss leaves a further notice. Any other remedy has to work the first time.
		isNotice := strings.HasSuffix(s.title, "were lost")
		if isNotice || !slices.Contains(o.applied, s.title) {
			o.follow(s)
			return true
		}
	}
	return false
}

// follow runs a section's commands. If one fails, its message has to lead to another section.
func (o *operator) follow(s section) {
	const maxRemedies = 12
	o.applied = append(o.applied, s.title)
	if len(o.applied) > maxRemedies {
		o.t.Fatalf("the remedies do not end: %q", o.applied)
	}
	o.freshCall = ""
	o.stop(s.stop)
	for _, b := range s.blocks {
		out := o.run(b)
		o.t.Logf("%s%s%s", b.commands, out.Stdout, out.Stderr)
		if out.Status == 0 {
			continue
		}
		if !o.treat(out.Stdout + out.Stderr) {
			o.t.Fatalf("the remedy of %q failed, and the runbook has no other", s.title)
		}
		return
	}
}

// run gives a block to the shell as it is written.
func (o *operator) run(b *block) stack.Output {
	cmd := exec.Command("sh", "-euc", b.commands)
	cmd.Dir = o.t.TempDir()
	cmd.Env = append(os.Environ(), o.variables()...)
	out := stack.Finish(o.t, cmd)
	o.checkNoPanic(out.Stderr)
	o.transcript += out.Stdout + out.Stderr
	if out.Status == 0 {
		b.succeeded.Store(true)
	}
	return out
}

var (
	printedGap  = regexp.MustCompile(`--confirm (\w+)`)
	printedFile = regexp.MustCompile(`copy (\S+)\.copy over it`)
)

// variables are those that the runbook tells its reader to set.
func (o *operator) variables() []string {
	variables := []string{
		"PATH=" + string(stack.Plain) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"DIR=" + o.Dir,
		"BACKUP=" + o.Path("backup"),
		"ARCHIVE=" + o.Path("archive"),
		"KEYS=" + o.Path("kept-keys"),
		"CHECKPOINT=" + o.Path("kept-checkpoint"),
		"PRIVACY=" + o.Get("privacy", "listen"),
		"OPERATOR=" + o.Path("operator"),
		"PRINCIPAL=" + greedy.Sub,
	}
	if match := printedGap.FindStringSubmatch(o.transcript); match != nil {
		variables = append(variables, "GAP="+match[1])
	}
	if witness := o.latest["witness"]; witness != nil {
		if match := printedFile.FindStringSubmatch(o.output(witness)); match != nil {
			variables = append(variables, "FILE="+match[1])
		}
	}
	return variables
}
