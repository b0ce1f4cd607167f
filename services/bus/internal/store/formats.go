package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/minio/highwayhash"
)

// These are the formats of NATS's files. The tests of the bus check them against the real server.
const (
	checksumBytes = 8
	// A record of a block starts with its length (4 bytes), sequence number (8),
	// time (8) and subject's length (2). It ends with its checksum.
	recordHeaderBytes = 22
	// hasHeaders is set in a record's length if the length of the message's headers follows the subject.
	hasHeaders         = 1 << 31
	headersLengthBytes = 4
	// A list of peers starts with the group's size (4 bytes) and the number of ids that follow (4).
	peersHeaderBytes = 8
	peerIDBytes      = 8
)

// checksum is NATS's checksum of the parts, which is keyed by the name of what holds them.
func checksum(name string, parts ...[]byte) []byte {
	key := sha256.Sum256([]byte(name))
	sum := highwayhash.Sum64(bytes.Join(parts, nil), key[:])
	return binary.LittleEndian.AppendUint64(nil, sum)
}

func metadataIsValid(stream string, metadata, sum []byte) bool {
	return hex.EncodeToString(checksum(stream, metadata)) == string(sum)
}

func snapshotIsValid(group string, snapshot []byte) bool {
	end := len(snapshot) - checksumBytes
	return end > 0 && bytes.Equal(checksum(group, snapshot[:end]), snapshot[end:])
}

// peersAreValid checks what it can of a list that has no checksum. A node that
// took its group's size for one would elect itself.
func peersAreValid(peers []byte) bool {
	if len(peers) < peersHeaderBytes {
		return false
	}
	size := binary.LittleEndian.Uint32(peers)
	ids := int(binary.LittleEndian.Uint32(peers[4:]))
	return size > 1 && len(peers) >= peersHeaderBytes+ids*peerIDBytes
}

type blockState int

const (
	blockWhole blockState = iota
	// blockTorn ends within a record, or in zeros, as a write that a crash or a full disk stopped leaves it.
	blockTorn
	blockCorrupt
)

// checkBlock verifies each record of a block. Its name is its stream's, a dash and its number.
func checkBlock(name string, block []byte) blockState {
	for len(block) > 0 {
		length := validRecord(name, block)
		if length == 0 {
			return classifyRest(name, block)
		}
		block = block[length:]
	}
	return blockWhole
}

// classifyRest judges the rest of a block, which starts with a record that is not valid.
func classifyRest(name string, rest []byte) blockState {
	written := bytes.TrimRight(rest, "\x00")
	if len(written) < recordHeaderBytes {
		return blockTorn
	}
	if recordLength(rest) <= len(written) {
		return blockCorrupt
	}
	// The record seems cut short. Only its length is damaged if it is valid with
	// the length that is left, or if a valid record follows.
	mended := bytes.Clone(rest)
	flag := binary.LittleEndian.Uint32(rest) & hasHeaders
	binary.LittleEndian.PutUint32(mended, flag|uint32(len(rest))) //nolint:gosec // a block has a few megabytes
	if validRecord(name, mended) > 0 {
		return blockCorrupt
	}
	for start := 1; start < len(written); start++ {
		if validRecord(name, rest[start:]) > 0 {
			return blockCorrupt
		}
	}
	return blockTorn
}

func recordLength(record []byte) int {
	return int(binary.LittleEndian.Uint32(record) &^ hasHeaders)
}

// validRecord returns the length of the record that data starts with, or 0 if it is not valid.
func validRecord(name string, data []byte) int {
	if len(data) < recordHeaderBytes {
		return 0
	}
	length := recordLength(data)
	subjectEnd := recordHeaderBytes + int(binary.LittleEndian.Uint16(data[20:]))
	bodyStart := subjectEnd
	if binary.LittleEndian.Uint32(data)&hasHeaders != 0 {
		bodyStart += headersLengthBytes
	}
	bodyEnd := length - checksumBytes
	if length > len(data) || bodyStart > bodyEnd {
		return 0
	}
	sequenceAndTime := data[4:20]
	sum := checksum(name, sequenceAndTime, data[recordHeaderBytes:subjectEnd], data[bodyStart:bodyEnd])
	if !bytes.Equal(sum, data[bodyEnd:length]) {
		return 0
	}
	return length
}
