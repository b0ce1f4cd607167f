package auditlog

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/tool"
)

const (
	repeatWindow = time.Minute
	// maxKinds bounds memory and records alike. Beyond it, denials are counted
	// by their code alone.
	maxKinds = 1024
	// firstWait is how long a refusal is held back for its record.
	firstWait = 500 * time.Millisecond
)

// likeness is what denials share if they count as repeats. It holds nothing
// that a caller can vary without a new token.
type likeness struct {
	kind         Kind
	code         Code
	actor        Actor
	caseID, role string
	tool         tool.Name
	// callID keeps apart the denials of admitted calls, and of those that used up
	// an approval: each changes what an earlier record means, and has to say which.
	callID string
}

func (l likeness) event(repeats int) Event {
	return Event{Kind: l.kind, Decision: Deny, Code: l.code, Actor: l.actor, Case: l.caseID, Role: l.role, Tool: l.tool, Repeats: repeats}
}

// repeats keeps a looping caller from filling the log.
type repeats struct {
	write   func(context.Context, Event) error
	closing chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
	counts map[likeness]int
}

func newRepeats(write func(context.Context, Event) error) *repeats {
	return &repeats{write: write, closing: make(chan struct{}), counts: map[likeness]int{}}
}

func (r *repeats) add(event Event, admitted bool) {
	like := likeness{event.Kind, event.Code, event.Actor, event.Case, event.Role, event.Tool, ""}
	if admitted || event.Kind == Release || event.ApprovalID != "" && !strings.HasPrefix(string(event.Code), "APPROVAL_") {
		like.callID = event.CallID
	}
	r.mu.Lock()
	if _, known := r.counts[like]; !known && len(r.counts) >= maxKinds {
		like = likeness{kind: event.Kind, code: event.Code}
	}
	if _, known := r.counts[like]; known || r.closed {
		r.counts[like]++
		r.mu.Unlock()
		return
	}
	r.counts[like] = 0
	written := make(chan struct{})
	r.running.Go(func() {
		// Until the writer is closed, an event fails only if it cannot be encoded or signed.
		// The second try leaves out the details, which are what may not encode.
		if r.write(context.Background(), event) != nil {
			_ = r.write(context.Background(), like.event(0))
		}
		close(written)
		for n := r.next(like); n > 0; n = r.next(like) {
			_ = r.write(context.Background(), like.event(n))
		}
	})
	r.mu.Unlock()

	select {
	case <-written:
	case <-time.After(firstWait):
	}
}

// next waits out a window and takes its count. A quiet window ends the run.
func (r *repeats) next(like likeness) int {
	select {
	case <-time.After(repeatWindow):
	case <-r.closing:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	n := r.counts[like]
	if r.counts[like] = 0; n == 0 {
		delete(r.counts, like)
	}
	return n
}

func (r *repeats) flush(ctx context.Context) {
	r.mu.Lock()
	if !r.closed {
		r.closed = true
		close(r.closing)
	}
	r.mu.Unlock()
	done := make(chan struct{})
	go func() {
		r.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
