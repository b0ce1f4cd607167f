package fanout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
)

// errStopped is why a call's fetches end when privacy takes no more replies.
var errStopped = errors.New("privacy takes no more replies")

// outbox sends a call's replies one at a time. After a failure it stops the call, and sends nothing more.
type outbox struct {
	deliver  func(*privacyv1.SourceReply) error
	stopCall context.CancelCauseFunc

	mu  sync.Mutex
	err error
}

// send returns errStopped if the reply could not be sent.
func (o *outbox) send(reply *privacyv1.SourceReply) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sendLocked(reply)
}

// sendOnce sends the reply of each finished fetch that has not had one sent. The lock is held
// throughout, so on return all those replies have gone, whichever goroutine sent them.
func (o *outbox) sendOnce(jobs []*fetch, replyOf func(*fetch) *privacyv1.SourceReply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, job := range jobs {
		if job.isSent {
			continue
		}
		job.isSent = true
		if err := o.sendLocked(replyOf(job)); err != nil {
			return
		}
	}
}

func (o *outbox) sendLocked(reply *privacyv1.SourceReply) error {
	if o.err == nil {
		o.err = o.deliver(reply)
	}
	if o.err != nil {
		o.stopCall(errStopped)
		return errStopped
	}
	return nil
}

// failure returns the error of the delivery that failed, if one has.
func (o *outbox) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// sendIdentities sends the reads that have finished and are not yet sent, as identities.
func (c *call) sendIdentities() {
	c.mu.Lock()
	reads := slices.Collect(maps.Values(c.reads))
	c.mu.Unlock()
	finished := slices.DeleteFunc(reads, (*fetch).isRunning)
	slices.SortFunc(finished, bySourceAndID)
	c.outbox.sendOnce(finished, (*fetch).identityReply)
}

func (job *fetch) isRunning() bool {
	select {
	case <-job.done:
		return false
	default:
		return true
	}
}

func bySourceAndID(a, b *fetch) int {
	return cmp.Or(cmp.Compare(a.entity.Source.Name, b.entity.Source.Name), cmp.Compare(a.id, b.id))
}
