package auditlog

import "fmt"

// Progress is how far the bus had acknowledged what one replica of privacy wrote. After a
// kill NATS reuses the numbers of a queue's damaged tail, so only a note that is kept
// outside the queue shows that the tail existed.
type Progress struct {
	Writer string `json:"writer"`
	// Records is the sequence number of the writer's last acknowledged record.
	Records uint64 `json:"records,omitzero"`
	// Batches counts its acknowledged batches of the reverse index, and BatchSeq is the
	// place of the last one in their queue.
	Batches  uint64 `json:"batches,omitzero"`
	BatchSeq uint64 `json:"batchSeq,omitzero"`
}

// LossCause says how a loss came to light.
type LossCause string

// The causes.
const (
	// Skipped is a queue that no longer holds messages that its reader never had.
	Skipped LossCause = "skipped"
	// Replaced is a queue that is new or has gone back. What it held is unknown.
	Replaced LossCause = "replaced"
	// Undelivered is a writer that had more acknowledged than ever reached the reader.
	Undelivered LossCause = "undelivered"
	// RestoreGap is a backup of reident that its journal did not reach back to.
	RestoreGap LossCause = "restore-gap"
	// FilesLost is a reident that started with no files, on a queue that had been read before.
	FilesLost LossCause = "files-lost"
	// NoRoomAside is batches that reident could not open, and had no room to set aside.
	NoRoomAside LossCause = "no-room-aside"
	// Discarded is batches that were set aside, and that the security team gave up.
	Discarded LossCause = "discarded"
)

// LossRecord describes what a queue on the bus has lost.
type LossRecord struct {
	Queue string    `json:"queue"`
	Cause LossCause `json:"cause"`
	// First and Last bound what is missing: the queue's messages if they were skipped, and
	// Writer's records or batches if they were undelivered.
	Writer string `json:"writer,omitempty"`
	First  uint64 `json:"first,omitzero"`
	Last   uint64 `json:"last,omitzero"`
}

// String says what was lost, for a person.
func (l LossRecord) String() string {
	switch l.Cause {
	case Skipped:
		return fmt.Sprintf("messages %d to %d of the queue %s were gone before they were read", l.First, l.Last, l.Queue)
	case RestoreGap:
		return "reident was restored from a backup that its journal did not reach back to"
	case FilesLost:
		return "reident started without its store and journal, though its queue had been read before"
	case NoRoomAside:
		return "reident had no room to set aside more batches that do not open"
	case Discarded:
		return "the security team discarded batches that reident could not open"
	case Undelivered:
		return fmt.Sprintf("the queue %s acknowledged numbers %d to %d of %s, and never delivered them", l.Queue, l.First, l.Last, l.Writer)
	}
	return fmt.Sprintf("the queue %s was deleted, cut or put back to an old copy, and what it held unread is unknown", l.Queue)
}
