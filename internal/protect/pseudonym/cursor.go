package pseudonym

import (
	"encoding/binary"
	"errors"
	"math"
)

// A cursor of version 1 holds an offset, and one of version 2 a Mark after that. A
// cursor without a mark is sealed as version 1, which is shorter.
const (
	useCursor       = "cursor-v1"
	useMarkedCursor = "cursor-v2"

	// CursorLength and MarkedCursorLength are the lengths of the two versions, sealed.
	CursorLength       = 27
	MarkedCursorLength = 60
)

// Cursor is where the next page of an answer starts.
type Cursor struct {
	// Source is empty in the cursor of a description.
	Source string
	// Offset is a place in what the source sent, or among the entries of a description.
	Offset int
	Mark   Mark
}

// Mark is what a cursor remembers of the pages before it, so that a change can be
// noticed. Sealing is deterministic, so a caller can tell whether two marks are equal.
// Its digests must therefore be of what the caller is shown, and never of raw values.
//
// The fields are sealed in this order, big-endian.
type Mark struct {
	// Records counts the records that come before the cursor.
	Records uint32
	// Seen is a digest of those records, and of the one that the cursor is within.
	Seen uint64
	// Last is a digest of the last of those records.
	Last uint32
	// Within is the place in a record that is shown in parts, or 0 between records.
	Within uint32
	// Head is a digest of that record's field which leads up to Within.
	Head uint32
	// Onward asks for the first records of the source, and of each source that is listed after it.
	Onward bool
}

var errBadMark = errors.New("not the mark of a cursor")

// Encode returns the mark's bytes. The zero Mark has none.
func (m Mark) Encode() []byte {
	if m == (Mark{}) {
		return nil
	}
	encoded, _ := binary.Append(nil, binary.BigEndian, m) // it fails only on a type of no fixed size
	return encoded
}

// DecodeMark reads what Encode wrote.
func DecodeMark(encoded []byte) (Mark, error) {
	var m Mark
	if len(encoded) == 0 {
		return m, nil
	}
	read, err := binary.Decode(encoded, binary.BigEndian, &m)
	if err != nil || read != len(encoded) {
		return Mark{}, errBadMark
	}
	return m, nil
}

// SealCursor binds a cursor to the question that it continues.
func (h *Handles) SealCursor(question string, cursor Cursor) (string, error) {
	use := useMarkedCursor
	if cursor.Mark == (Mark{}) {
		use = useCursor
	}
	offset := binary.BigEndian.AppendUint32(nil, uint32(cursor.Offset&math.MaxInt32))
	return h.seal(append(offset, cursor.Mark.Encode()...), use, question, cursor.Source)
}

// OpenCursor reads a cursor of this question into one of these sources. To stay
// short, a cursor does not name its source, so each source is tried in turn.
func (h *Handles) OpenCursor(question, text string, sources []string) (Cursor, bool) {
	const offsetSize = 4
	use := useMarkedCursor
	if len(text) == CursorLength {
		use = useCursor
	}
	for _, source := range sources {
		plaintext, authentic := h.open(text, use, question, source)
		if !authentic {
			continue
		}
		mark, err := DecodeMark(plaintext[offsetSize:])
		return Cursor{Source: source, Offset: int(binary.BigEndian.Uint32(plaintext)), Mark: mark}, err == nil
	}
	return Cursor{}, false
}
