// Package fair is a weighted semaphore that is shared fairly between holders, such as
// principals. Its units can be places or bytes.
//
// Nothing is taken back from a holder, so room for a newcomer has to be kept in advance.
// The rule is the dynamic threshold by which switches share a buffer between ports
// (Choudhury and Hahne, 1998): a holder may have at most a fixed multiple of what it
// leaves free. A lone holder so gets nearly everything, busy holders tend to equal
// shares, and some room is left until there are about as many holders as places.
package fair

import (
	"container/list"
	"context"
	"sync"
)

// Key names a holder. The empty key is a holder like any other.
type Key string

// Semaphore is safe for concurrent use. It remembers only those who hold or wait.
type Semaphore struct {
	ratio     int64
	maxWeight int64

	mu      sync.Mutex
	free    int64
	holders map[Key]*holder
	// tickets counts the tickets that have been given out.
	tickets uint64
}

type holder struct {
	held int64
	// waiters has *waiter values: the lightest first, and those of one weight as they came.
	waiters list.List
	// ticket orders holders that are otherwise equal, so that they take turns. The lowest goes first.
	ticket uint64
}

type waiter struct {
	weight  int64
	granted chan struct{}
}

// New returns a semaphore of capacity units, of which a holder may have ratio times
// what it leaves free. With a ratio of 7, a lone holder gets seven eighths, rounded up.
func New(capacity, ratio int64) *Semaphore {
	return &Semaphore{
		ratio:     ratio,
		maxWeight: max(capacity-capacity/4, 1),
		free:      capacity,
		holders:   map[Key]*holder{},
	}
}

// TryAcquire takes weight units for key if it may have them at once, and reports whether it did.
func (s *Semaphore) TryAcquire(key Key, weight int64) bool {
	weight = s.counted(weight)
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.holderOf(key)
	defer s.forgetIfIdle(key)
	if !s.allows(h, weight) {
		return false
	}
	s.take(h, weight)
	return true
}

// Acquire waits until key may have weight units, and takes them. If ctx ends first, it
// returns the error of ctx and takes nothing.
//
// Of those who wait, the holder that would then have the least goes first. A light request
// so passes a heavy one, and a heavy one waits for as long as lighter ones leave it no room.
// A weight counts as three quarters of the capacity at most, so that any request can be
// granted, and light ones can go on beside it.
func (s *Semaphore) Acquire(ctx context.Context, key Key, weight int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	weight = s.counted(weight)
	s.mu.Lock()
	h := s.holderOf(key)
	// Whoever waits is not allowed, or would have been granted. So this passes nobody who could go.
	if s.allows(h, weight) {
		s.take(h, weight)
		s.forgetIfIdle(key)
		s.mu.Unlock()
		return nil
	}
	w := &waiter{weight: weight, granted: make(chan struct{})}
	place := h.enqueue(w)
	s.mu.Unlock()

	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-w.granted:
		s.giveBack(key, weight)
	default:
		h.waiters.Remove(place)
		s.forgetIfIdle(key)
	}
	return ctx.Err()
}

// Release gives back units that key has taken, at once or in parts. A weight that counted
// as less than itself has to be given back at once.
func (s *Semaphore) Release(key Key, weight int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.giveBack(key, s.counted(weight))
}

// counted returns the units that a request of this weight takes.
func (s *Semaphore) counted(weight int64) int64 {
	return min(max(weight, 0), s.maxWeight)
}

// allows is the rule of sharing. A holder that has nothing may take whatever is free.
func (s *Semaphore) allows(h *holder, weight int64) bool {
	left := s.free - weight
	if left < 0 {
		return false
	}
	if h.held == 0 || weight == 0 {
		return true
	}
	// Adding one rounds in the holder's favour, so that it can use all of a very few places.
	return h.held+weight <= s.ratio*(left+1)
}

func (s *Semaphore) take(h *holder, weight int64) {
	h.held += weight
	s.free -= weight
	s.sendToBack(h)
}

func (s *Semaphore) giveBack(key Key, weight int64) {
	h := s.holderOf(key)
	if weight > h.held {
		panic("fair: released more than was held")
	}
	h.held -= weight
	s.free += weight
	s.sendToBack(h)
	s.grantWaiters()
	s.forgetIfIdle(key)
}

func (s *Semaphore) grantWaiters() {
	for h := s.nextToGo(); h != nil; h = s.nextToGo() {
		w := h.first()
		h.waiters.Remove(h.waiters.Front())
		s.take(h, w.weight)
		close(w.granted)
	}
}

// nextToGo returns the holder whose first waiter is to be granted now, or nil.
func (s *Semaphore) nextToGo() *holder {
	var next *holder
	for _, h := range s.holders {
		if h.waiters.Len() == 0 || !s.allows(h, h.first().weight) {
			continue
		}
		if next == nil || h.goesBefore(next) {
			next = h
		}
	}
	return next
}

func (s *Semaphore) holderOf(key Key) *holder {
	h := s.holders[key]
	if h == nil {
		h = &holder{}
		s.sendToBack(h)
		s.holders[key] = h
	}
	return h
}

func (s *Semaphore) sendToBack(h *holder) {
	s.tickets++
	h.ticket = s.tickets
}

func (s *Semaphore) forgetIfIdle(key Key) {
	h := s.holders[key]
	if h.held == 0 && h.waiters.Len() == 0 {
		delete(s.holders, key)
	}
}

func (h *holder) enqueue(w *waiter) *list.Element {
	for e := h.waiters.Back(); e != nil; e = e.Prev() {
		if waiterAt(e).weight <= w.weight {
			return h.waiters.InsertAfter(w, e)
		}
	}
	return h.waiters.PushFront(w)
}

func (h *holder) first() *waiter { return waiterAt(h.waiters.Front()) }

// goesBefore compares two holders that both wait.
func (h *holder) goesBefore(other *holder) bool {
	wouldHold := h.held + h.first().weight
	otherWouldHold := other.held + other.first().weight
	if wouldHold != otherWouldHold {
		return wouldHold < otherWouldHold
	}
	return h.ticket < other.ticket
}

func waiterAt(e *list.Element) *waiter {
	w, _ := e.Value.(*waiter)
	return w
}
