package bus

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

const (
	cursorVersion = 1
	// maxSenders is how many replicas of privacy a cursor remembers.
	maxSenders = 256
)

// cursor is how far a reader has read a queue. The reader stores it with what it has
// read, before the bus is acknowledged. Only an acknowledgement removes a message from a
// work queue, so a message past the cursor that the queue lacks has been lost.
type cursor struct {
	Version int `json:"v"`
	// Seq is the last message that was read. Stored is when the bus stored it, in Unix
	// nanoseconds, which tells it from a later message under the same number.
	Seq    uint64 `json:"seq"`
	Stored int64  `json:"stored,omitzero"`
	// Created is when the queue was made. It stands in for Stored until a message is read.
	Created int64 `json:"created"`
	// Senders has the last batch of each replica of privacy, the longest silent first.
	Senders []auditlog.Progress `json:"senders,omitempty"`
	// Unwatched is the last message whose sender may be missing from Senders.
	Unwatched uint64 `json:"unwatched,omitzero"`
}

// queueState is what the bus says of a queue.
type queueState struct {
	created     int64
	first, last uint64
}

// arrival is a delivered message, without its data.
type arrival struct {
	seq    uint64
	stored int64
	label  label
}

// adopt returns the first cursor of a reader. What the queue has held so far cannot be judged.
func adopt(queue queueState) cursor {
	return cursor{Version: cursorVersion, Seq: queue.last, Created: queue.created, Unwatched: queue.last}
}

// encode returns JSON and its checksum, so that a damaged cursor is not taken for a loss.
func (c *cursor) encode() ([]byte, error) {
	body, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body)), nil
}

var errBadCursor = errors.New("the stored place in the queue is damaged, or of a later version")

func decodeCursor(data []byte) (cursor, error) {
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return cursor{}, errBadCursor
	}
	var c cursor
	if err := json.Unmarshal(data[:end], &c); err != nil || c.Version != cursorVersion {
		return cursor{}, errBadCursor
	}
	return c, nil
}

func (c *cursor) clone() cursor {
	clone := *c
	clone.Senders = slices.Clone(c.Senders)
	return clone
}

// isReplaced reports whether the queue cannot be the one that the cursor was made on.
func (c *cursor) isReplaced(queue queueState) bool {
	if c.Stored == 0 && queue.created != c.Created {
		return true
	}
	return queue.last < c.Seq
}

// inspect moves the cursor to the front of a queue, and returns what was lost on the way.
func (c *cursor) inspect(queue queueState) []auditlog.LossRecord {
	front := max(queue.first, 1) - 1
	if c.isReplaced(queue) {
		c.restart()
		c.Seq = front
		c.Created = queue.created
		return []auditlog.LossRecord{{Cause: auditlog.Replaced}}
	}
	if front <= c.Seq {
		return nil
	}
	loss := auditlog.LossRecord{Cause: auditlog.Skipped, First: c.Seq + 1, Last: front}
	c.Seq = front
	c.Stored = 0
	c.Created = queue.created
	return []auditlog.LossRecord{loss}
}

// restart forgets the places in a queue that is gone. The senders' own counts still hold.
func (c *cursor) restart() {
	c.Stored = 0
	c.Unwatched = 0
	for i := range c.Senders {
		c.Senders[i].BatchSeq = 0
	}
}

// advance takes in a message, and returns what its arrival shows to be lost. A message
// before the cursor is one whose acknowledgement did not reach the bus.
func (c *cursor) advance(m arrival) []auditlog.LossRecord {
	var losses []auditlog.LossRecord
	if m.seq > c.Seq+1 {
		losses = append(losses, auditlog.LossRecord{Cause: auditlog.Skipped, First: c.Seq + 1, Last: m.seq - 1})
	}
	if m.seq == c.Seq && c.Stored != 0 && m.stored != c.Stored {
		losses = append(losses, auditlog.LossRecord{Cause: auditlog.Replaced})
		c.restart()
	}
	if m.seq >= c.Seq {
		c.Seq = m.seq
		c.Stored = m.stored
	}
	for _, earlier := range m.label.After {
		losses = append(losses, c.expect(earlier)...)
	}
	if m.label.Writer != "" {
		c.remember(auditlog.Progress{Writer: m.label.Writer, Batches: m.label.Batch, BatchSeq: m.seq})
	}
	return losses
}

// expect compares a sender's acknowledged batches with those that were read. It reports each loss once.
func (c *cursor) expect(acknowledged auditlog.Progress) []auditlog.LossRecord {
	var read uint64
	if i := c.find(acknowledged.Writer); i >= 0 {
		read = c.Senders[i].Batches
	} else if acknowledged.BatchSeq <= c.Unwatched {
		return nil
	}
	if read >= acknowledged.Batches {
		return nil
	}
	c.remember(acknowledged)
	return []auditlog.LossRecord{{Cause: auditlog.Undelivered, Writer: acknowledged.Writer, First: read + 1, Last: acknowledged.Batches}}
}

func (c *cursor) find(writer string) int {
	return slices.IndexFunc(c.Senders, func(p auditlog.Progress) bool { return p.Writer == writer })
}

func (c *cursor) remember(sender auditlog.Progress) {
	if i := c.find(sender.Writer); i >= 0 {
		sender.Batches = max(sender.Batches, c.Senders[i].Batches)
		c.Senders = slices.Delete(c.Senders, i, i+1)
	}
	c.Senders = append(c.Senders, sender)
	if len(c.Senders) > maxSenders {
		c.Unwatched = max(c.Unwatched, c.Senders[0].BatchSeq)
		c.Senders = slices.Delete(c.Senders, 0, 1)
	}
}
