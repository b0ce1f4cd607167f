package store

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

const testBlock = "STREAM-1"

// record encodes a message without headers. The tests of the bus read those that NATS wrote.
func record(seq uint64, subject, body string) []byte {
	length := recordHeaderBytes + len(subject) + len(body) + checksumBytes
	data := binary.LittleEndian.AppendUint32(nil, uint32(length)) //nolint:gosec // it is short
	data = binary.LittleEndian.AppendUint64(data, seq)
	data = binary.LittleEndian.AppendUint64(data, 1_700_000_000_123_456_789)
	data = binary.LittleEndian.AppendUint16(data, uint16(len(subject))) //nolint:gosec // it is short
	return slices.Concat(data, []byte(subject+body), checksum(testBlock, data[4:20], []byte(subject+body)))
}

func TestAnInterruptedWriteIsToldFromDamage(t *testing.T) {
	first := record(1, "a.b", "the first message")
	block := slices.Concat(first, record(2, "a.b", "the second"))
	if got := checkBlock(testBlock, block); got != blockWhole {
		t.Fatalf("a whole block is %d", got)
	}
	for end := len(first) + 1; end < len(block); end++ {
		if got := checkBlock(testBlock, block[:end]); got != blockTorn {
			t.Errorf("cut at %d, it is %d", end, got)
		}
		// A power cut can leave a file at its new size without its new content.
		zeroed := slices.Concat(block[:end], make([]byte, 100))
		if got := checkBlock(testBlock, zeroed); got != blockTorn {
			t.Errorf("zeroed from %d, it is %d", end, got)
		}
	}
	for bit := range 8 * len(block) {
		if inRecord := bit / 8 % len(first); inRecord == 20 {
			continue // NATS's checksum leaves out the subject's length
		}
		flipped := bytes.Clone(block)
		flipped[bit/8] ^= 1 << (bit % 8)
		if got := checkBlock(testBlock, flipped); got != blockCorrupt {
			t.Errorf("with bit %d flipped, it is %d", bit, got)
		}
	}
}
