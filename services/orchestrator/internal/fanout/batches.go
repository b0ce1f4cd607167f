package fanout

import "github.com/dataprism-go/dataprism/internal/base/jsontree"

// batchBytes is the most that a batch holds, unless it is one larger record.
const batchBytes = 256 << 10

// batches copies the records of a scan into JSON arrays. The zero value is ready for use.
type batches struct {
	closed [][]byte
	// latest is an array without its closing bracket, or nil.
	latest []byte
}

// add appends what is wanted of a record.
func (b *batches) add(record *jsontree.Node, wanted projection) {
	const punctuation = len(",]")
	if len(b.latest)+len(record.Text)+punctuation > batchBytes {
		b.closeLatest()
	}
	if b.latest == nil {
		b.latest = make([]byte, 0, batchBytes)
		b.latest = append(b.latest, '[')
	} else {
		b.latest = append(b.latest, ',')
	}
	b.latest = wanted.appendRecord(b.latest, record)
}

func (b *batches) closeLatest() {
	if b.latest == nil {
		return
	}
	b.closed = append(b.closed, append(b.latest, ']'))
	b.latest = nil
}

// takeClosed returns the whole arrays, and forgets them.
func (b *batches) takeClosed() [][]byte {
	closed := b.closed
	b.closed = nil
	return closed
}
