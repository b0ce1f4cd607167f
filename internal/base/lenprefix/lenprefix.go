// Package lenprefix joins strings so that no two lists of parts give the same
// bytes. Everything that is hashed, signed or authenticated is joined this way.
package lenprefix

import "encoding/binary"

// Join writes each part after its length, a big-endian uint64.
func Join(parts ...string) []byte {
	size := 0
	for _, p := range parts {
		size += 8 + len(p)
	}
	return Append(make([]byte, 0, size), parts...)
}

// Append is Join into a buffer.
func Append(out []byte, parts ...string) []byte {
	for _, p := range parts {
		out = append(binary.BigEndian.AppendUint64(out, uint64(len(p))), p...)
	}
	return out
}

// Split reverses Join.
func Split(joined []byte) (parts []string, ok bool) {
	for len(joined) > 0 {
		if len(joined) < 8 {
			return nil, false
		}
		size, rest := binary.BigEndian.Uint64(joined), joined[8:]
		if size > uint64(len(rest)) {
			return nil, false
		}
		parts, joined = append(parts, string(rest[:size])), rest[size:]
	}
	return parts, true
}
