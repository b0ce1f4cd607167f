package foureyes

import (
	"context"
	"sync"
)

// requestLocks is a lock for each request id. Its zero value is ready for use.
type requestLocks struct {
	// held maps an id to a channel that is closed when its lock is released.
	held sync.Map
}

// lock waits until nobody else holds the id, or until ctx ends.
func (l *requestLocks) lock(ctx context.Context, id string) (unlock func(), err error) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(id, released)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	unlock = func() {
		l.held.Delete(id)
		close(released)
	}
	return unlock, nil
}
