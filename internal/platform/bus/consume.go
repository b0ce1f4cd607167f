package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	fetchSize = 64
	// A batch grows by fetches until it has this many messages or bytes.
	batchMessages, batchBytes = 2048, 8 << 20
	// idleWait bounds how long a silent connection goes unnoticed.
	idleWait = 2 * time.Second
	// finalDrain is how long a stopping reader keeps taking what is waiting.
	finalDrain = 2 * time.Second
)

var errOutOfOrder = errors.New("a delivery was lost or repeated")

// Consume passes a work queue's messages to store, in order, until ctx ends.
// When store returns nil they must be durable, because the bus then forgets
// them. After any failure it starts again at the oldest message that was not
// acknowledged, so store sees repeats but never a gap.
func (c *Conn) Consume(ctx context.Context, stream string, pace *Pace, store func(messages [][]byte) error) {
	for failures := 0; ctx.Err() == nil; failures++ {
		if !c.Connected(ctx) {
			continue
		}
		if err := c.consume(ctx, stream, pace, store); err != nil && ctx.Err() == nil {
			if failures < 10 || failures%100 == 0 {
				c.log.Warn("reading the queue again from its oldest message", "stream", stream, "error", err)
			}
			pause(ctx, reconnectWait)
		}
	}
}

func (c *Conn) consume(ctx context.Context, stream string, pace *Pace, store func([][]byte) error) error {
	consumer, err := c.freshConsumer(ctx, stream)
	if err != nil {
		return err
	}
	r := reader{conn: c, consumer: consumer, store: store, reconnects: c.Reconnects()}
	for ctx.Err() == nil {
		wait, cancel := context.WithTimeout(ctx, idleWait)
		first, err := collect(consumer.Fetch(1, jetstream.FetchContext(wait)))
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
			return err
		}
		if len(first) > 0 && !r.behind {
			pace.rest(ctx)
		}
		if err := r.take(first); err != nil {
			return err
		}
	}
	// The other services stop first; their last records should not wait for the next start.
	for deadline := time.Now().Add(finalDrain); time.Now().Before(deadline); {
		if err := r.take(nil); r.taken == 0 || err != nil {
			return err
		}
	}
	return nil
}

// freshConsumer replaces the queue's consumer. An old one would hold back the
// messages that it had delivered, and hand out later ones first.
func (c *Conn) freshConsumer(ctx context.Context, stream string) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	if err := c.js().DeleteConsumer(ctx, stream, consumerName); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	return c.js().CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Minute, MaxAckPending: 4 * batchMessages, MemoryStorage: true,
	})
}

type reader struct {
	conn       *Conn
	consumer   jetstream.Consumer
	store      func([][]byte) error
	delivered  uint64
	reconnects uint64
	// taken is the size of the last batch, and behind is set if that was as large as one can be.
	taken  int
	behind bool
}

// take stores and acknowledges batch, with whatever else is waiting.
func (r *reader) take(batch []jetstream.Msg) error {
	if !r.conn.nats().IsConnected() || r.conn.Reconnects() != r.reconnects {
		return errDown
	}
	r.behind = true
	for size := 0; r.behind && len(batch) < batchMessages && size < batchBytes; {
		more, err := collect(r.consumer.FetchNoWait(fetchSize))
		if err != nil {
			return err
		}
		for _, msg := range more {
			size += len(msg.Data())
		}
		batch, r.behind = append(batch, more...), len(more) == fetchSize
	}
	if r.taken = len(batch); r.taken == 0 {
		return nil
	}
	bodies := make([][]byte, len(batch))
	for i, msg := range batch {
		meta, err := msg.Metadata()
		if r.delivered++; err != nil || meta.Sequence.Consumer != r.delivered || meta.NumDelivered != 1 {
			return errOutOfOrder
		}
		bodies[i] = msg.Data()
	}
	if err := r.store(bodies); err != nil {
		return err
	}
	for _, msg := range batch {
		if err := msg.Ack(); err != nil {
			return err
		}
	}
	return nil
}

func collect(batch jetstream.MessageBatch, err error) ([]jetstream.Msg, error) {
	if err != nil {
		return nil, err
	}
	var all []jetstream.Msg
	for msg := range batch.Messages() {
		all = append(all, msg)
	}
	return all, batch.Error()
}
