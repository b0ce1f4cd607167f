package keys

import "bytes"

// Pad extends plain to a multiple of block (ISO/IEC 7816-4), so that a
// ciphertext does not show the length of the id inside it.
func Pad(plain []byte, block int) []byte {
	out := make([]byte, (len(plain)/block+1)*block)
	out[copy(out, plain)] = 0x80
	return out
}

// Unpad reverses Pad.
func Unpad(padded []byte) (plain []byte, ok bool) {
	return bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{0x80})
}
