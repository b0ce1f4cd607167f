package guard

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/fair"
)

const openFor = 10 * time.Second

// bench is one source's breakers, which open at five failures, with a clock.
type bench struct {
	*breakers
	t       *testing.T
	now     time.Time
	changes []Change
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, now: time.Unix(1_800_000_000, 0)}
	b.breakers = newBreakers(5, openFor, func(c Change) { b.changes = append(b.changes, c) })
	return b
}

func (b *bench) wait() { b.now = b.now.Add(openFor) }

func (b *bench) begin(principal fair.Key) attempt {
	b.t.Helper()
	a, ok := b.admit(principal, b.now)
	if !ok {
		b.t.Fatalf("%s was refused", principal)
	}
	return a
}

// fetch makes one fetch for each principal, in turn.
func (b *bench) fetch(result health, principals ...fair.Key) {
	b.t.Helper()
	for _, principal := range principals {
		b.finish(b.begin(principal), result, b.now)
	}
}

func (b *bench) wantRefused(principals ...fair.Key) {
	b.t.Helper()
	for _, principal := range principals {
		if b.wouldAdmit(principal, b.now) {
			b.t.Errorf("%s was admitted", principal)
		}
	}
}

func (b *bench) wantChanges(want ...Change) {
	b.t.Helper()
	if !slices.Equal(b.changes, want) {
		b.t.Errorf("the changes were %v, want %v", b.changes, want)
	}
}

func TestOnePrincipalsFailuresOpenOnlyItsOwnBreaker(t *testing.T) {
	b := newBench(t)
	for range 5 {
		b.fetch(unhealthy, "a")
		b.fetch(healthy, "other")
	}
	for range 20 {
		b.wantRefused("a")
		b.fetch(unknown, "other")
		b.wait()
		b.fetch(unhealthy, "a")
	}
	b.wait()
	trial := b.begin("a")
	b.wantRefused("a")
	b.finish(trial, healthy, b.now)
	b.fetch(unhealthy, "a", "a", "a", "a")
	b.wantChanges(Change{Open: true}, Change{Open: false})
}

func TestTheSharedBreakerNeedsAQuorumAndNoSuccessBetween(t *testing.T) {
	b := newBench(t)
	b.fetch(unhealthy, "a", "b", "a", "b", "a", "b")
	b.fetch(healthy, "other")
	b.fetch(unhealthy, "c", "d", "e", "f")
	b.wantChanges()
	b.fetch(unhealthy, "g")
	b.wantRefused("a", "other")
	b.wantChanges(Change{Shared: true, Open: true})
}

func TestOnePrincipalCannotHoldTheSharedBreakerOpen(t *testing.T) {
	for _, result := range []health{unhealthy, unknown} {
		b := newBench(t)
		b.fetch(unhealthy, "a", "a", "a", "b", "c")
		b.wait()
		b.fetch(result, "a")
		b.fetch(healthy, "b")
		if b.begin("c").isTrial {
			t.Error("the shared breaker is still open")
		}
	}
}

func TestAHangingTrialLeavesRoomForOthers(t *testing.T) {
	b := newBench(t)
	b.fetch(unhealthy, "a", "a", "a", "b", "c")
	b.wait()
	b.begin("a")
	b.wantRefused("a")
	b.begin("b")
	last := b.begin("c")
	b.wantRefused("d")
	b.finish(last, healthy, b.now)
	b.begin("d")
}

func TestAQuorumOfFailedTrialsRenewsTheWaitOnce(t *testing.T) {
	b := newBench(t)
	b.fetch(unhealthy, "a", "a", "a", "b", "c")
	b.wait()
	b.fetch(unhealthy, "a", "b", "c")
	b.wantRefused("other")
	b.wait()
	b.fetch(unhealthy, "a", "b", "c")
	b.fetch(healthy, "other")
}

func TestAFetchFromBeforeTheOpeningChangesNothing(t *testing.T) {
	b := newBench(t)
	earlySuccess := b.begin("a")
	earlyFailure := b.begin("a")
	b.fetch(unhealthy, "a", "a", "a", "a", "a")
	b.finish(earlySuccess, healthy, b.now)
	b.wantRefused("a")
	b.wait()
	b.finish(earlyFailure, unhealthy, b.now)
	b.begin("a")
}

func TestTheBreakersRememberABoundedNumberOfPrincipals(t *testing.T) {
	b := newBench(t)
	for i := range 3 * maxRemembered {
		b.fetch(unhealthy, fair.Key(strconv.Itoa(i)))
		b.fetch(healthy, "other")
	}
	if b.own.Len() != maxRemembered {
		t.Errorf("%d are remembered", b.own.Len())
	}
}
