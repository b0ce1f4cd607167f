package damage

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

const (
	policy = `version: 1
purposes: [support]
roles:
  analyst: &role {tools: [get_entity_context], sources: "*", scope: case, purpose: support, real_ids: 1000}
  guesser: {<<: *role, real_ids: 2}
  junior: {<<: *role, approval_from: T0}
limits: {reads_per_subject: 100000, calls_per_minute: 1000000}
`
	people = `entities:
  PERSON:
    get: /people/{id}
    fields:
      id: {id: PERSON}
      name: {class: PII, namespace: PERSON_NAME}
      email: {class: CONTACT, namespace: EMAIL}
`
	person = `{"id": "{id}", "name": "Ottoline Brackwater", "email": "o.brackwater@planted.example"}`
)

// original is a deployment that has been used, at three moments of its life.
type original struct {
	// old is the folder from which old copies come. It is earlier than all that the promises rest on.
	old string
	// stopped was shut down in good order. killed was killed while audit and reident were behind.
	stopped, killed snapshot
	// shared has the addresses of the source and the issuer, which serve every copy.
	// A scope's id depends on the issuer's address.
	shared []string
}

type snapshot struct {
	name, dir string
	promises  []promise
}

// history uses a deployment, and notes what has to hold from then on.
type history struct {
	*site
	promises []promise
	// answered has the calls that no promise covers yet.
	answered []string
}

var approvalID = regexp.MustCompile(`apr_\w+`)

func prepare(t *testing.T, book runbook) *original {
	deployed := stack.New(t)
	source := deployed.Serve("people", "", people, stack.Replying(person))
	deployed.Write("policy.yaml", policy)
	deployed.Set("audit", "segment_bytes", "1MiB")
	deployed.Set("audit", "witness_interval", "100ms")
	stack.Must(t, "cert", deployed.Dir, "operator/bo", deployed.Path("operator"))
	h := &history{site: newSite(t, deployed)}
	h.launch("issuer")
	o := &original{shared: []string{strings.TrimPrefix(source.URL, "http://"), h.Get("issuer", "listen")}}

	h.up()
	useApprovals := h.grantApprovals()
	h.down()
	o.old = h.snapshot("old").dir

	h.up()
	useApprovals()
	h.oversight("EARLY")
	h.pin("EARLY")
	h.index("EARLY")
	h.compact()
	h.backUp(book)
	h.pin("BEFORE-ROTATION")
	h.down()
	stack.Must(t, "keygen", h.Path("privacy/second.key"))
	h.Set("privacy", "pseudonym_key_files", "[second.key, pseudonym.key]")

	h.up()
	h.oversight("LATE")
	h.pin("AFTER-ROTATION")
	h.only(func() { h.index("LATE") }, inStore, inJournal)
	h.only(func() { h.logged("after the backup") }, inSegments)
	totals, _ := h.spending()
	h.promise(staysSpent(totals))
	h.down()
	o.stopped = h.snapshot("stopped")

	h.up()
	h.killWithReadersBehind()
	o.killed = h.snapshot("killed")
	return o
}

func (h *history) snapshot(name string) snapshot {
	dir := h.t.TempDir()
	stack.CopyFiles(h.t, h.Dir, dir)
	return snapshot{name: name, dir: dir, promises: slices.Clone(h.promises)}
}

func (h *history) promise(p promise) { h.promises = append(h.promises, p) }

// only marks the promises that act makes as having no copy outside these places.
func (h *history) only(act func(), places ...*regexp.Regexp) {
	first := len(h.promises)
	act()
	for i := first; i < len(h.promises); i++ {
		h.promises[i].onlyIn = places
	}
}

func (h *history) answer(who stack.Who, id string) stack.Reply {
	reply := h.get(who, id)
	if reply.Code != "" {
		h.t.Fatalf("refused: %s", reply.Text)
	}
	h.answered = append(h.answered, reply.CallID)
	return reply
}

func (h *history) mustOversee(args ...string) string {
	out := h.oversee(args...)
	if out.Status != 0 {
		h.t.Fatalf("oversight %v: %+v", args, out)
	}
	return out.Stdout
}

// grantApprovals approves a call and a reversal, so that an old copy has both unused.
func (h *history) grantApprovals() (use func()) {
	junior := stack.Who{Sub: "jo", Role: "junior", Case: "APPROVED"}
	h.mustOversee("approve", approvalID.FindString(h.get(junior, "P-1").Text))
	request := h.askReversal("COLLECTED", h.answer(stack.Who{Case: "COLLECTED"}, "P-1").Subject)
	return func() {
		h.answer(junior, "P-1")
		h.promise(staysRefused("a call's approval stays used", junior, "P-1", "APPROVAL_REQUIRED", "APPROVAL_PENDING"))
		stack.Eventually(h.t, "the request is collected", func() bool { return h.collect(request).subjectID == "P-1" })
		h.promise(staysCollected(request))
	}
}

// oversight spends a budget, closes a scope and pauses a principal.
func (h *history) oversight(label string) {
	guesser := stack.Who{Sub: "guesser-" + label, Role: "guesser", Case: "SPENT-" + label}
	h.answer(guesser, "P-1")
	h.answer(guesser, "P-2")
	h.promise(staysRefused("the budget "+label+" stays spent", guesser, "P-3", "SCOPE_READ_BUDGET"))

	closed := stack.Who{Case: "CLOSED-" + label}
	h.answer(closed, "P-1")
	h.mustOversee("close", h.scopeOf(closed.Case))
	h.promise(staysRefused("the scope "+label+" stays closed", closed, "P-1", "SCOPE_CLOSED"))

	paused := stack.Who{Sub: "paused-" + label, Case: "PAUSED"}
	h.mustOversee("pause", "principal", paused.Sub)
	h.promise(staysRefused("the pause "+label+" holds", paused, "P-1", "PAUSED"))
}

func (h *history) scopeOf(caseID string) string {
	listed, out := h.spending("--case", caseID)
	if len(listed) != 1 {
		h.t.Fatalf("the scope of %s: %+v", caseID, out)
	}
	return listed[0].ScopeID
}

func (h *history) pin(label string) {
	who := stack.Who{Case: "PINNED-" + label}
	h.promise(staysTheSame("the pseudonyms "+label+" stay the same", who, "P-1", h.answer(who, "P-1")))
}

func (h *history) index(label string) {
	const caseID = "INDEXED"
	id := "P-" + label
	h.promise(staysReversible(caseID, h.answer(stack.Who{Case: caseID}, id).Subject, id))
}

func (h *history) logged(when string) {
	h.promise(staysLogged("the log shows the answers "+when, h.answered))
	h.answered = nil
}

// compact calls until the ledger has been written to snapshots, which ends with a message on this subject.
func (h *history) compact() {
	const maxRounds, callsPerRound = 50, 100
	client := h.Connect(stack.Who{Case: "BUSY"})
	for round := 0; !h.Files("bus/store").Holds("dp1.ledger.filed"); round++ {
		if round == maxRounds {
			h.t.Fatal("the ledger was not compacted")
		}
		for range callsPerRound {
			if reply := client.Get("PERSON", "P-1"); reply.Code == "" {
				h.answered = append(h.answered, reply.CallID)
			}
		}
	}
}

// awaitReaders returns once audit, the witness and reident have all that has happened.
func (h *history) awaitReaders(label string) {
	last := h.answer(stack.Who{Case: "MARKS"}, "P-"+label)
	h.Reverse("MARKS", last.Subject)
	stack.Eventually(h.t, "the last call is witnessed", func() bool {
		return stack.Run(h.t, "audit", "prove", h.Dir, "--call", last.CallID).Status == 0
	})
}

func (h *history) backUp(book runbook) {
	h.awaitReaders("BACKUP")
	h.logged("before the backup")
	h.Write("kept-keys", stack.Must(h.t, "audit", "keys", h.Dir))
	h.Write("kept-checkpoint", h.Read("audit/checkpoints/witnessed"))
	o := operator{site: h.site, book: book}
	o.follow(book.titled(h.t, "Make a backup"))
}

// killWithReadersBehind leaves the records and index entries of its calls only on the bus.
func (h *history) killWithReadersBehind() {
	h.awaitReaders("KILL")
	h.only(func() { h.logged("just before audit hung") }, inSegments)
	h.freeze("audit")
	h.freeze("reident")
	h.only(func() { h.oversight("BEHIND") }, inState, inAuditQueue)
	for i := range 3 {
		h.only(func() { h.index(fmt.Sprint("BEHIND-", i)) }, inIndexQueue)
	}
	h.only(func() { h.logged("while audit hung") }, inQueueThenLog)

	// The loss of a queue's tail shows only once privacy has noted in the ledger how far it wrote,
	// which it does with the next charge. This call is that charge, and nothing is promised of it.
	h.answer(stack.Who{Case: "MARKS"}, "P-KILL")
	services := slices.Concat(waves...)
	for _, name := range services {
		h.freeze(name)
	}
	for _, name := range services {
		h.latest[name].end(os.Kill)
	}
}

func (h *history) freeze(name string) {
	stack.Check(h.t, h.latest[name].cmd.Process.Signal(syscall.SIGSTOP))
}
