package records

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dataprism-go/dataprism/internal/model/source"
)

// ReadAll reads at most limit bytes. The reader's own error is returned as it is.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(body)) > limit {
		return nil, source.ResponseTooLarge
	}
	return body, err
}

// Decode returns a body as UTF-8 of at most limit bytes before transcoding. It
// undoes gzip, and follows a byte-order mark or else the declared charset.
func Decode(body []byte, charset string, limit int64) ([]byte, error) {
	if bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(bytes.NewReader(body))
		if err == nil {
			body, err = ReadAll(unzipped, limit)
		}
		if errors.Is(err, source.ResponseTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, source.BadEncoding
		}
	}
	charset = strings.ToLower(charset)
	switch {
	case bytes.HasPrefix(body, []byte{0xEF, 0xBB, 0xBF}):
		return body[3:], nil
	case bytes.HasPrefix(body, []byte{0xFF, 0xFE}):
		return fromUTF16(body[2:], binary.LittleEndian)
	case bytes.HasPrefix(body, []byte{0xFE, 0xFF}):
		return fromUTF16(body[2:], binary.BigEndian)
	case charset == "", charset == "utf-8", charset == "utf8", charset == "us-ascii", len(body) == 0:
		return body, nil
	case strings.HasPrefix(charset, "utf-16") && body[0] == 0: // JSON starts with an ASCII character
		return fromUTF16(body, binary.BigEndian)
	case strings.HasPrefix(charset, "utf-16"):
		return fromUTF16(body, binary.LittleEndian)
	}
	return fromLegacy(body, charset)
}

func fromLegacy(body []byte, charset string) ([]byte, error) {
	encoding, err := htmlindex.Get(strings.Replace(charset, "latin-1", "latin1", 1))
	if err != nil {
		return nil, source.BadEncoding
	}
	// Many servers label UTF-8 as Latin-1 by default, and real Latin-1 beyond
	// ASCII is almost never valid UTF-8. Garbled names would not match in text.
	if name, _ := htmlindex.Name(encoding); name == "windows-1252" && utf8.Valid(body) {
		return body, nil
	}
	decoded, err := encoding.NewDecoder().Bytes(body)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return nil, source.BadEncoding
	}
	return decoded, nil
}

// fromUTF16 refuses a broken surrogate, which x/text would replace silently.
func fromUTF16(body []byte, order binary.ByteOrder) ([]byte, error) {
	out := make([]byte, 0, len(body)/2)
	for ; len(body) >= 2; body = body[2:] {
		r := rune(order.Uint16(body))
		if utf16.IsSurrogate(r) {
			if body = body[2:]; len(body) < 2 {
				return nil, source.BadEncoding
			}
			if r = utf16.DecodeRune(r, rune(order.Uint16(body))); r == utf8.RuneError {
				return nil, source.BadEncoding
			}
		}
		out = utf8.AppendRune(out, r)
	}
	if len(body) != 0 {
		return nil, source.BadEncoding
	}
	return out, nil
}
