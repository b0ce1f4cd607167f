package ledger

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dataprism-go/dataprism/internal/model/scope"
)

const (
	// shortChain is the most snapshots of an account that are read while all calls
	// wait. A longer chain is read in the background, and holds up only its own calls.
	shortChain = 4
	// loadErrorLifetime is how long the error of a background load is passed on. By
	// then the calls that waited for it have gone, and a new call gets a new attempt.
	loadErrorLifetime = 200 * time.Millisecond
)

// load is one attempt to bring an account into memory. It has succeeded if
// neither err nor retryAfter is set.
type load struct {
	balances *balances
	// maxSnapshots is how many snapshots the attempt may read.
	maxSnapshots int

	err error
	// retryAfter is set if a background load has the account, and is closed when that ends.
	retryAfter <-chan struct{}
}

func (l *load) isBlocked() bool { return l.err != nil || l.retryAfter != nil }

// backgroundLoad reads a long chain of snapshots. Its other fields must not be
// touched until done is closed.
type backgroundLoad struct {
	done     chan struct{}
	balances *balances
	err      error
	endedAt  time.Time
}

// loadAccounts brings the requests' accounts into memory, and returns the requests
// that can be served. Each of the others is given an error or told when to retry,
// so an account that is damaged or slow affects only the calls that name it.
func (r *replica) loadAccounts(ctx context.Context, requests []*request) []*request {
	now := time.Now()
	loads := map[scope.ID]*load{}
	for _, req := range requests {
		for _, account := range req.accounts() {
			if b := r.accounts[account]; b != nil {
				b.lastUsed = now
				continue
			}
			if loads[account] == nil {
				loads[account] = r.newLoad(account, now)
			}
		}
	}
	if len(loads) == 0 {
		return requests
	}
	r.runLoads(ctx, loads)
	for account, l := range loads {
		r.finishLoad(ctx, account, l, now)
	}
	return setAsideBlocked(requests, loads)
}

// newLoad decides where the load of an account starts. It takes over the result of
// a background load that has ended.
func (r *replica) newLoad(account scope.ID, now time.Time) *load {
	// To confirm damage takes a while, which all calls would wait for each time.
	if err := r.view.CheckScope(account); err != nil {
		return &load{err: err}
	}
	background := r.loads[account]
	if background == nil {
		return &load{balances: newBalances(), maxSnapshots: shortChain}
	}
	if !isClosed(background.done) {
		return &load{retryAfter: background.done}
	}
	delete(r.loads, account)
	if background.err == nil {
		// Only the few snapshots that were written since are left to read.
		return &load{balances: background.balances, maxSnapshots: wholeChain}
	}
	if now.Sub(background.endedAt) <= loadErrorLifetime {
		return &load{err: background.err}
	}
	return &load{balances: newBalances(), maxSnapshots: shortChain}
}

// runLoads reads the accounts' snapshots side by side.
func (r *replica) runLoads(ctx context.Context, loads map[scope.ID]*load) {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for account, l := range loads {
		if l.isBlocked() {
			continue
		}
		reads.Go(func() error {
			l.err = loadSnapshots(ctx, r.view, account, l.balances, l.maxSnapshots)
			return nil
		})
	}
	_ = reads.Wait() // each load keeps its own error
}

// finishLoad puts a loaded account in memory, or moves a long load to the background.
func (r *replica) finishLoad(ctx context.Context, account scope.ID, l *load, now time.Time) {
	if errors.Is(l.err, errLongChain) {
		l.err = nil
		l.retryAfter = r.startBackgroundLoad(ctx, account)
		return
	}
	if l.isBlocked() {
		return
	}
	// A marker is written after its snapshots, so they hold all that the tail has
	// dropped. They may hold some of the tail too, which must not be counted twice.
	for _, e := range entriesAfter(l.balances.snapshotThrough, r.tail.byAccount[account]) {
		l.balances.apply(e.charge)
	}
	l.balances.lastUsed = now
	r.accounts[account] = l.balances
}

// startBackgroundLoad returns a channel that is closed when the load ends. The load
// outlives the call that needed it, or a chain that takes longer to read than a call
// may wait could never be loaded.
func (r *replica) startBackgroundLoad(ctx context.Context, account scope.ID) <-chan struct{} {
	l := &backgroundLoad{done: make(chan struct{}), balances: newBalances()}
	r.loads[account] = l
	view := r.view
	r.background.Go(func() {
		defer close(l.done)
		l.err = loadSnapshots(ctx, view, account, l.balances, wholeChain)
		l.endedAt = time.Now()
	})
	return l.done
}

// setAsideBlocked tells each request that needs a blocked load why, and returns the others.
func setAsideBlocked(requests []*request, loads map[scope.ID]*load) []*request {
	var ready []*request
	for _, req := range requests {
		var blocker *load
		for _, account := range req.accounts() {
			if l := loads[account]; l != nil && l.isBlocked() {
				blocker = l
			}
		}
		if blocker == nil {
			ready = append(ready, req)
			continue
		}
		req.err = blocker.err
		req.retryAfter = blocker.retryAfter
	}
	return ready
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
