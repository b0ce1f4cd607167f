package guard

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dataprism-go/dataprism/internal/base/fair"
)

const (
	// quorum is how many principals have to meet a fault before it is taken for the source's
	// own. An id or a filter can make a source fail, so the failures of one prove nothing.
	quorum = 3
	// maxRemembered bounds the principals that a table holds. The one who called longest ago is forgotten first.
	maxRemembered = 1024
)

// health is what a fetch has shown of its source.
type health int

const (
	unknown health = iota
	healthy
	unhealthy
)

// Change is a breaker that has opened or closed.
type Change struct {
	// Shared is set for the breaker of all principals, and not for that of one.
	Shared bool
	Open   bool
}

// breakers holds the circuit breakers of one source: one for each principal, and a shared one.
// A fetch has to pass both. It reads no clock, and is safe for concurrent use.
type breakers struct {
	// threshold is how many failures in a row open a breaker.
	threshold int
	openFor   time.Duration
	changed   func(Change)

	mu sync.Mutex
	// own has only the principals whose latest fetch failed.
	own    *simplelru.LRU[fair.Key, *circuit]
	shared circuit
	// failing has up to a quorum of the principals whose failures the shared breaker has counted.
	failing map[fair.Key]bool
	// onTrial has the principals whose trial is running.
	onTrial map[fair.Key]bool
}

// circuit is the state of one breaker. It stays open until a trial succeeds.
type circuit struct {
	failures int
	isOpen   bool
	// trialsFrom is when an open breaker begins to let trials pass.
	trialsFrom time.Time
}

// attempt is a fetch that the breakers have let pass.
type attempt struct {
	principal fair.Key
	// isTrial is set if the fetch passed an open breaker.
	isTrial bool
}

func newBreakers(threshold int, openFor time.Duration, changed func(Change)) *breakers {
	return &breakers{
		threshold: threshold,
		openFor:   openFor,
		changed:   changed,
		own:       newTable[*circuit](),
		failing:   map[fair.Key]bool{},
		onTrial:   map[fair.Key]bool{},
	}
}

func newTable[V any]() *simplelru.LRU[fair.Key, V] {
	table, _ := simplelru.NewLRU[fair.Key, V](maxRemembered, nil) // it fails only for a size below 1
	return table
}

// wouldAdmit reports what admit would, and starts no trial.
func (b *breakers) wouldAdmit(principal fair.Key, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, ok := b.decide(principal, now)
	return ok
}

// admit reports whether a fetch may go ahead. If so, finish has to be called once with the attempt.
func (b *breakers) admit(principal fair.Key, now time.Time) (attempt, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, ok := b.decide(principal, now)
	if a.isTrial {
		b.onTrial[principal] = true
	}
	return a, ok
}

// decide gives a principal one trial at a time. The shared breaker allows a quorum of trials
// at once, so a principal whose trial hangs does not keep the others from theirs.
func (b *breakers) decide(principal fair.Key, now time.Time) (attempt, bool) {
	own := b.circuitOf(principal)
	if !own.isOpen && !b.shared.isOpen {
		return attempt{principal: principal}, true
	}
	isTooEarly := now.Before(own.trialsFrom) || now.Before(b.shared.trialsFrom)
	hasEnoughTrials := b.shared.isOpen && len(b.onTrial) >= quorum
	if isTooEarly || hasEnoughTrials || b.onTrial[principal] {
		return attempt{}, false
	}
	return attempt{principal: principal, isTrial: true}, true
}

// finish takes the result of an attempt. An open breaker heeds only trials, since any other
// fetch began before it opened.
func (b *breakers) finish(a attempt, result health, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.isTrial {
		delete(b.onTrial, a.principal)
	}
	switch result {
	case healthy:
		b.succeed(a)
	case unhealthy:
		b.fail(a, now)
	case unknown:
	}
}

func (b *breakers) succeed(a attempt) {
	own := b.circuitOf(a.principal)
	if a.isTrial || !own.isOpen {
		b.own.Remove(a.principal)
		b.close(own)
	}
	if a.isTrial || !b.shared.isOpen {
		clear(b.failing)
		b.close(&b.shared)
	}
}

func (b *breakers) fail(a attempt, now time.Time) {
	own := b.circuitOf(a.principal)
	if own.isOpen {
		// This principal is known to fail, so it adds nothing against the shared breaker.
		if a.isTrial {
			b.open(own, now)
		}
		return
	}
	b.own.Add(a.principal, own)
	own.failures++
	if a.isTrial || own.failures >= b.threshold {
		b.open(own, now)
	}
	if a.isTrial || !b.shared.isOpen {
		b.failShared(a.principal, now)
	}
}

// failShared opens the shared breaker, or renews its wait, only once a quorum has failed.
func (b *breakers) failShared(principal fair.Key, now time.Time) {
	b.shared.failures++
	if len(b.failing) < quorum {
		b.failing[principal] = true
	}
	// The count of failures stands while the breaker is open, so a quorum of failed trials is enough.
	if len(b.failing) == quorum && b.shared.failures >= b.threshold {
		clear(b.failing)
		b.open(&b.shared, now)
	}
}

// circuitOf returns a principal's breaker. One that is not remembered is closed.
func (b *breakers) circuitOf(principal fair.Key) *circuit {
	if own, ok := b.own.Get(principal); ok {
		return own
	}
	return &circuit{}
}

func (b *breakers) open(c *circuit, now time.Time) {
	if !c.isOpen {
		b.changed(Change{Shared: c == &b.shared, Open: true})
	}
	c.isOpen = true
	c.trialsFrom = now.Add(b.openFor)
}

func (b *breakers) close(c *circuit) {
	if c.isOpen {
		b.changed(Change{Shared: c == &b.shared, Open: false})
	}
	*c = circuit{}
}
