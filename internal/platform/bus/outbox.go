package bus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// What an outbox keeps. New messages wait while it is sent again, so it must be little.
const (
	// It keeps the keepBusy before its latest message, which outlasts a reader's pace.
	keepBusy = 4 * time.Second
	// It keeps its last keepFew messages for keepQuiet, since those cost next to nothing.
	keepFew   = 256
	keepQuiet = 5 * time.Minute
	// It never keeps more than this.
	keepMessages = 4096
	keepBytes    = 16 << 20
)

// Headers of a queue's messages. A reader that does not know them loses nothing.
const (
	// againHeader marks a message that the bus has acknowledged before.
	againHeader = "Dp1-Again"
	// labelHeader holds a label as JSON.
	labelHeader = "Dp1-Label"
)

// label numbers a batch of the reverse index, which unlike an audit record is in no chain.
type label struct {
	Writer string `json:"writer"`
	Batch  uint64 `json:"batch"`
	// After is what the bus had acknowledged before this batch, and so what is read before it.
	After []auditlog.Progress `json:"after,omitempty"`
}

// isWellFormed keeps any text but writers' names out of the incidents that a label can cause.
func (l label) isWellFormed() bool {
	malformed := func(p auditlog.Progress) bool { return !auditlog.IsWriter(p.Writer) }
	return auditlog.IsWriter(l.Writer) && !slices.ContainsFunc(l.After, malformed)
}

// Outbox writes to a work queue, in order. It keeps its latest messages and sends them
// again after each reconnection, because the bus may have come back without its store.
// So the reader gets repeats, and as long as it keeps up, a lost bus loses nothing.
type Outbox struct {
	conn    *Conn
	subject string
	// writer is set if the messages are labelled.
	writer  string
	stop    context.CancelFunc
	stopped chan struct{}

	// turn is held while sending, and guards the fields below it.
	turn chan struct{}
	kept []*outgoing
	size int
	// sent counts the kept messages that the bus has acknowledged on connection.
	sent       int
	connection uint64
	batches    uint64

	mu           sync.Mutex
	acknowledged auditlog.Progress
}

type outgoing struct {
	// id lets the bus drop a repeat. Ids are shared by the whole stream, so another writer must not guess one.
	id    string
	data  []byte
	label string
	batch uint64
	// acknowledged is when the bus first did so.
	acknowledged time.Time
}

// AuditOutbox returns the outbox of this service's audit records. The caller closes it.
func (c *Conn) AuditOutbox() *Outbox { return c.newOutbox(AuditSubject(c.client.Name()), "") }

// ReverseOutbox returns the outbox of a replica's batches of the reverse index. The caller closes it.
func (c *Conn) ReverseOutbox(writer string) *Outbox { return c.newOutbox(ReverseSubject, writer) }

func (c *Conn) newOutbox(subject, writer string) *Outbox {
	ctx, stop := context.WithCancel(context.Background())
	o := &Outbox{conn: c, subject: subject, writer: writer, stop: stop, stopped: make(chan struct{}), turn: make(chan struct{}, 1)}
	go o.tend(ctx)
	return o
}

// Close abandons what is kept.
func (o *Outbox) Close() {
	o.stop()
	<-o.stopped
}

// Send returns nil once data is durable, and retries until then or until ctx ends.
// After an error the data may still be sent, before any later message.
func (o *Outbox) Send(ctx context.Context, data []byte) error { return o.SendAfter(ctx, data, nil) }

// SendAfter is Send for a labelled message, whose reader then checks that it has had
// the batches that others had acknowledged.
func (o *Outbox) SendAfter(ctx context.Context, data []byte, others []auditlog.Progress) error {
	select {
	case o.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-o.turn }()
	if err := o.flush(ctx); err != nil {
		return err
	}
	message := &outgoing{id: rand.Text(), data: data, batch: o.batches + 1}
	if o.writer != "" {
		after := append(slices.Clone(others), o.Acknowledged())
		text, err := json.Marshal(label{Writer: o.writer, Batch: message.batch, After: after})
		if err != nil {
			return err
		}
		message.label = string(text)
	}
	o.batches++
	o.kept = append(o.kept, message)
	o.size += len(data)
	if err := o.flush(ctx); err != nil {
		return err
	}
	o.trim(time.Now())
	return nil
}

// Acknowledged returns how many messages the bus has acknowledged, and the place of the last.
func (o *Outbox) Acknowledged() auditlog.Progress {
	o.mu.Lock()
	defer o.mu.Unlock()
	progress := o.acknowledged
	progress.Writer = o.writer
	return progress
}

// tend sends again after a reconnection even if the service has nothing new to write.
func (o *Outbox) tend(ctx context.Context) {
	defer close(o.stopped)
	for pause(ctx, reconnectWait) {
		select {
		case o.turn <- struct{}{}:
		default:
			continue // a sender is at work
		}
		if o.conn.nats().IsConnected() && o.flush(ctx) == nil {
			o.trim(time.Now())
		}
		<-o.turn
	}
}

// flush returns nil once the bus has acknowledged every kept message on one connection.
func (o *Outbox) flush(ctx context.Context) error {
	for failures := 0; ; {
		connected := o.conn.Connected(ctx)
		current := o.conn.link.Load()
		if connection := current.reconnects(); connection != o.connection {
			o.connection = connection
			o.sent = 0
		}
		if o.sent == len(o.kept) {
			return nil
		}
		err := errDown
		if connected {
			err = o.publish(ctx, current, o.kept[o.sent])
		}
		if err == nil {
			o.sent++
			continue
		}
		if failures%100 == 0 && ctx.Err() == nil {
			o.conn.log.Warn("cannot write to the bus; retrying", "subject", o.subject, "error", err, "connection", current.nats.LastError())
		}
		failures++
		if !pause(ctx, reconnectWait) {
			return ctx.Err()
		}
	}
}

// publish makes one attempt. It neither waits for a connection nor retries, since on
// a new connection the earlier messages have to go first.
func (o *Outbox) publish(ctx context.Context, on *link, message *outgoing) error {
	msg := &nats.Msg{Subject: o.subject, Data: message.data, Header: nats.Header{}}
	if message.label != "" {
		msg.Header.Set(labelHeader, message.label)
	}
	isFirst := message.acknowledged.IsZero()
	if !isFirst {
		msg.Header.Set(againHeader, "1")
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	ack, err := on.js.PublishMsg(ctx, msg, jetstream.WithMsgID(message.id), jetstream.WithRetryAttempts(0))
	if err != nil {
		return err
	}
	if isFirst {
		message.acknowledged = time.Now()
		o.mu.Lock()
		o.acknowledged = auditlog.Progress{Batches: message.batch, BatchSeq: ack.Sequence}
		o.mu.Unlock()
	}
	return nil
}

// trim drops the messages that need not be kept. All of them have been acknowledged.
func (o *Outbox) trim(now time.Time) {
	for len(o.kept) > 0 && !o.keepsOldest(now) {
		o.size -= len(o.kept[0].data)
		o.kept[0] = nil
		o.kept = o.kept[1:]
		o.sent--
	}
}

func (o *Outbox) keepsOldest(now time.Time) bool {
	oldest := o.kept[0].acknowledged
	if len(o.kept) > keepMessages || o.size > keepBytes || now.Sub(oldest) > keepQuiet {
		return false
	}
	latest := o.kept[len(o.kept)-1].acknowledged
	return len(o.kept) <= keepFew || latest.Sub(oldest) <= keepBusy
}
