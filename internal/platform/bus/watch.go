package bus

import (
	"context"
	"errors"
	"time"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// confirmWait is the time between two looks at a queue that seems to have lost something.
// During an election a node that is no longer the leader can answer the first.
const confirmWait = time.Second

var errNoLeader = errors.New("the queue has no leader")

// watchedQueue passes a queue's messages to its reader, with the losses among them.
type watchedQueue struct {
	name  string
	store func(Delivery) error
	// cursor is the last one that was stored, or nil.
	cursor *cursor
	// keepingUp is set if the reader had stored all that the queue held, when it last read.
	keepingUp bool
}

func (q *watchedQueue) resume(stored []byte) error {
	if len(stored) == 0 {
		return nil
	}
	c, err := decodeCursor(stored)
	if err != nil {
		return err
	}
	q.cursor = &c
	return nil
}

// inspect compares the queue with the cursor, before any message is read from it.
func (q *watchedQueue) inspect(ctx context.Context, conn *Conn) error {
	state, err := conn.queueState(ctx, q.name)
	if err != nil {
		return err
	}
	if q.cursor == nil {
		return q.commit(adopt(state), nil, nil)
	}
	trial := q.cursor.clone()
	if len(trial.inspect(state)) == 0 {
		return nil
	}
	if !pause(ctx, confirmWait) {
		return ctx.Err()
	}
	state, err = conn.queueState(ctx, q.name)
	if err != nil {
		return err
	}
	next := q.cursor.clone()
	losses := next.inspect(state)
	return q.commit(next, nil, losses)
}

func (c *Conn) queueState(ctx context.Context, stream string) (queueState, error) {
	info, err := c.Info(ctx, stream)
	if err != nil {
		return queueState{}, err
	}
	if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		return queueState{}, errNoLeader
	}
	return queueState{created: info.Created.UnixNano(), first: info.State.FirstSeq, last: info.State.LastSeq}, nil
}

func (q *watchedQueue) deliver(messages []Queued, arrivals []arrival) error {
	next := q.cursor.clone()
	var losses []auditlog.LossRecord
	for _, m := range arrivals {
		losses = append(losses, next.advance(m)...)
	}
	return q.commit(next, messages, losses)
}

// commit moves the cursor only if the reader has stored it, so a loss is reported until it is recorded.
func (q *watchedQueue) commit(next cursor, messages []Queued, losses []auditlog.LossRecord) error {
	encoded, err := next.encode()
	if err != nil {
		return err
	}
	delivery := Delivery{Messages: messages, Cursor: encoded}
	for _, loss := range losses {
		delivery.Incidents = append(delivery.Incidents, q.incident(loss))
	}
	if err := q.store(delivery); err != nil {
		q.keepingUp = false
		return err
	}
	q.cursor = &next
	return nil
}

func (q *watchedQueue) incident(loss auditlog.LossRecord) auditlog.Event {
	loss.Queue = q.name
	event := auditlog.Event{Kind: auditlog.Incident, Loss: &loss}
	switch {
	case loss.Cause == auditlog.Replaced && q.keepingUp:
		event.Code = auditlog.QueueReplaced
	case q.name == ReverseStream:
		event.Code = auditlog.EntriesLost
	default:
		event.Code = auditlog.RecordsLost
	}
	return event
}
