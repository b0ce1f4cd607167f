// Package textenc is the one place where bytes in some encoding become UTF-8.
package textenc

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// UTF8 leaves bytes as they are. It does not check them, since the JSON and
// YAML readers do, and can say where the fault is.
var UTF8 = encoding.Nop

// ErrDamaged is for bytes that are not valid in their encoding.
var ErrDamaged = errors.New("the text is not valid in its encoding")

// signatures is the table of YAML 1.2, section 5.2, which holds for JSON too: a
// text starts with a byte order mark or an ASCII character. A ? is any byte.
var signatures = []struct {
	start    string
	encoding encoding.Encoding
}{
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\x00\x00\x00?", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"?\x00\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{"\x00?", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"?\x00", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xef\xbb\xbf", unicode.UTF8BOM},
}

// Of returns the encoding that the first bytes declare, and UTF8 if they declare
// none. Its decoder drops a byte order mark, and its encoder puts that back.
func Of(data []byte) encoding.Encoding {
	for _, signature := range signatures {
		if startsWith(data, signature.start) {
			return signature.encoding
		}
	}
	return UTF8
}

func startsWith(data []byte, pattern string) bool {
	if len(data) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		if pattern[i] != '?' && pattern[i] != data[i] {
			return false
		}
	}
	return true
}

// Decode returns data as UTF-8. With ErrDamaged it still returns the text, which
// has U+FFFD at each fault, so that the caller can name the line.
func Decode(data []byte, from encoding.Encoding) ([]byte, error) {
	if from == UTF8 {
		return data, nil
	}
	text, err := from.NewDecoder().Bytes(data)
	if err != nil {
		return nil, ErrDamaged
	}
	if !bytes.ContainsRune(text, utf8.RuneError) {
		return text, nil
	}
	// A decoder silently puts U+FFFD for what it cannot read. One that was
	// really there encodes back to the same bytes.
	again, err := from.NewEncoder().Bytes(text)
	if err != nil || !bytes.Equal(again, data) {
		return text, ErrDamaged
	}
	return text, nil
}
