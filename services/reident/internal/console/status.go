package console

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// statusWait is the longest that a page waits for what its frame shows of privacy.
	statusWait = 400 * time.Millisecond
	// maxProbes limits how often privacy is asked again after a page has given up on it.
	maxProbes = 30
)

// privacyStatus is what every page shows of the privacy service. The zero value says that nothing is known.
type privacyStatus struct {
	Known     bool
	AllPaused bool
	// Calls counts the agents' calls that wait for this person.
	Calls count
}

// count is the number on a tab.
type count struct {
	N int
	// More is set where the list that was counted is cut short.
	More bool
}

// statusReader keeps a privacy service that hangs from slowing every page. It is safe for concurrent use.
type statusReader struct {
	// overdue counts the reads that a page gave up on, and that still go on.
	overdue atomic.Int32
}

// read returns what fetch gives within statusWait, and otherwise an unknown status. A read
// that is overdue goes on in the background until privacy answers, and meanwhile no page waits.
// fetch must have a time limit of its own.
func (s *statusReader) read(ctx context.Context, fetch func(context.Context) privacyStatus) privacyStatus {
	if s.overdue.Load() > 0 {
		return privacyStatus{}
	}
	ctx = context.WithoutCancel(ctx)
	fetched := make(chan privacyStatus, 1)
	go func() { fetched <- fetch(ctx) }()
	select {
	case status := <-fetched:
		return status
	case <-time.After(statusWait):
	}
	s.overdue.Add(1)
	go func() {
		defer s.overdue.Add(-1)
		status := <-fetched
		for probes := 0; probes < maxProbes && !status.Known; probes++ {
			status = fetch(ctx)
		}
	}()
	return privacyStatus{}
}
