package compose

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/test/stack"
)

const recoveryTime = 10 * time.Second

// fault takes a container away, and returns the function that brings it back.
type fault func(*testing.T, *container) (mend func())

func kill(t *testing.T, c *container) func() {
	docker(t, "kill", c.ID)
	return func() { docker(t, "start", c.ID) }
}

// cutOff leaves the process running, and its peers with silence and no reset.
func cutOff(t *testing.T, c *container) func() {
	for network := range c.NetworkSettings.Networks {
		docker(t, "network", "disconnect", network, c.ID)
	}
	return func() {
		for network, attached := range c.NetworkSettings.Networks {
			// Leaving a network also empties a container's hosts file, after which it finds its peers by alias.
			docker(t, "network", "connect", "--ip", attached.IPAddress, "--alias", c.name, network, c.ID)
		}
	}
}

func newSiteForLoad(t *testing.T) *site {
	s := newSite(t)
	s.Write("policy.yaml", strings.ReplaceAll(s.Read("policy.yaml"), "real_ids: 200", "real_ids: 1000")+
		fmt.Sprintf("limits: {reads_per_subject: %d, calls_per_minute: 100000}\n", reads))
	return s
}

// startLoad returns once its calls are served.
func (s *site) startLoad(t *testing.T) *load {
	l := startLoad(t, s.Ready().MCP, s.Token(stack.Who{Role: "investigator", Case: "CASE-1"}))
	l.awaitService(t, time.Now())
	return l
}

func TestFaults(t *testing.T) {
	needDocker(t)
	s := newSiteForLoad(t)
	s.up(t, "--ha")
	l := s.startLoad(t)

	for _, f := range []struct {
		name  string
		apply fault
	}{{"kill", kill}, {"cut off", cutOff}} {
		for _, name := range []string{"gateway-1", "gateway-2", "orchestrator-1", "orchestrator-2", "privacy-1", "privacy-2", "bus-1", "bus-2", "bus-3"} {
			t.Run(f.name+" "+name, func(t *testing.T) {
				defer s.inflict(t, l, f.apply, name)()
				l.demandService(t)
			})
		}
		t.Run(f.name+" the quorum", func(t *testing.T) {
			defer s.inflict(t, l, f.apply, "bus-1", "bus-2")()
			l.awaitRefusals(t)
		})
	}
	s.testPromises(t, l)
}

// demandService wants calls to be served again within recoveryTime from now.
func (l *load) demandService(t *testing.T) {
	now := time.Now()
	after := l.awaitService(t, now)
	t.Logf("served again after %v: %v", after, tally(l.since(now)))
	if after > recoveryTime {
		t.Errorf("that is over %v", recoveryTime)
	}
}

// testPromises stops the load, and checks what has to hold whatever the faults were.
func (s *site) testPromises(t *testing.T, l *load) {
	l.stop()
	t.Run("no budget is overspent", l.testBudgets)
	calls := l.since(time.Time{})
	t.Logf("%d calls: %v", len(calls), tally(calls))
	t.Run("nothing raw is released and no pseudonym changes", func(t *testing.T) { testAnswers(t, calls) })
	t.Run("every answer is recorded", func(t *testing.T) { s.testRecords(t, calls) })
	t.Run("no planted value is kept", s.scan)
}

// inflict returns the function that mends the containers, and waits until they
// are ready and calls are served. Nothing else is restarted.
func (s *site) inflict(t *testing.T, l *load, f fault, names ...string) func() {
	var mends []func()
	for _, name := range names {
		mends = append(mends, f(t, s.containers[name]))
	}
	return func() {
		for _, mend := range mends {
			mend()
		}
		mended := time.Now()
		s.awaitReady(t, names...)
		ready := time.Now()
		t.Logf("mended: ready after %v, and served %v after that", ready.Sub(mended).Round(100*time.Millisecond), l.awaitService(t, ready))
	}
}

func (s *site) awaitReady(t *testing.T, names ...string) {
	for _, name := range names {
		stack.Eventually(t, name+" is ready", func() bool { return s.containers[name].health().Run() == nil })
	}
}

// awaitRefusals sees a hundred calls to their end, and wants each refused with a code.
func (l *load) awaitRefusals(t *testing.T) {
	const count = 100
	lost := time.Now()
	var calls []call
	stack.Eventually(t, "the calls have ended", func() bool {
		calls = l.since(lost)
		return len(calls) >= count && !slices.ContainsFunc(calls[:count], func(c call) bool { return !c.done })
	})
	counts := tally(calls[:count])
	t.Logf("meanwhile: %v", counts)
	if counts["answered"]+counts["no reply"] > 0 {
		t.Error("every call should have been refused")
	}
}

// testBudgets spends what is left of each drained subject, so that a charge
// that a fault lost shows as an answer too many.
func (l *load) testBudgets(t *testing.T) {
	answers := map[string]int{}
	for _, c := range l.since(time.Time{}) {
		if c.drains {
			answers[c.subject] += tally([]call{c})["answered"]
		}
	}
	for subject := range answers {
		last := l.call(subject, true)
		for ; last.answered() && answers[subject] <= reads; last = l.call(subject, true) {
			answers[subject]++
		}
		if answers[subject] > reads || last.reply.Code != "SCOPE_READ_BUDGET" {
			t.Errorf("%s got %d answers from a budget of %d, and then %q %s", subject, answers[subject], reads, last.reply.Code, last.fault)
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(answers)), reads) {
		t.Errorf("no subject got its whole budget: %v", answers)
	}
}

func testAnswers(t *testing.T, calls []call) {
	first, compared := map[string]stack.Reply{}, 0
	for _, c := range calls {
		stack.Evidence{"a reply": c.body}.Lacks(t, planted...)
		records := c.reply.Sources["people"].Records
		if len(records) == 0 {
			continue
		}
		if was, seen := first[c.subject]; !seen {
			first[c.subject] = c.reply
		} else if compared++; was.Subject != c.reply.Subject || !reflect.DeepEqual(was.Sources["people"].Records, records) {
			t.Errorf("%s was %v and became %v", c.subject, was.Sources, c.reply.Sources)
		}
	}
	if compared < regulars {
		t.Errorf("only %d answers could be compared", compared)
	}
}

func (s *site) testRecords(t *testing.T, calls []call) {
	// Each privacy replica has a chain of its own, so there is no one last record to wait for.
	stack.Eventually(t, "the log holds the release of every answer", func() bool {
		released := map[string]bool{}
		for _, event := range s.inside.Audit() {
			if event.Kind == auditlog.Release && event.Decision == auditlog.Allow {
				released[event.CallID] = true
			}
		}
		return !slices.ContainsFunc(calls, func(c call) bool { return c.answered() && !released[c.reply.CallID] })
	})
	t.Log(stack.Must(t, "audit", "verify", s.inside.Dir))
}
