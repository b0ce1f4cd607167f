package records

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/dataprism-go/dataprism/internal/base/textenc"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// meansUTF8 matches the names that databases and runtimes have for UTF-8, such as
// utf8mb4 and al32utf8, and the labels that leave JSON's default in force.
var meansUTF8 = regexp.MustCompile(`utf[-_ ]?8|^(|cp65001|us-ascii|binary)$`)

// ReadAll reads at most limit bytes. The reader's own error is returned as it is.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(body)) > limit {
		return nil, source.ResponseTooLarge
	}
	return body, err
}

// Decode returns a body as UTF-8 of at most limit bytes before transcoding. It
// undoes gzip, and follows what the first bytes declare, or else the charset.
func Decode(body []byte, charset string, limit int64) ([]byte, error) {
	return DecodeWith(body, charset, func(r io.Reader) ([]byte, error) { return ReadAll(r, limit) })
}

// DecodeWith is Decode for a caller that has its own ReadAll.
func DecodeWith(body []byte, charset string, readAll func(io.Reader) ([]byte, error)) ([]byte, error) {
	if bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(bytes.NewReader(body))
		if err == nil {
			body, err = readAll(unzipped)
		}
		if errors.Is(err, source.ResponseTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, source.BadEncoding
		}
	}
	from, err := encodingOf(body, strings.ToLower(charset))
	if err != nil {
		return nil, source.BadEncoding
	}
	text, err := textenc.Decode(body, from)
	if err != nil {
		return nil, source.BadEncoding
	}
	return text, nil
}

func encodingOf(body []byte, charset string) (encoding.Encoding, error) {
	declared := textenc.Of(body)
	if declared != textenc.UTF8 || meansUTF8.MatchString(charset) || len(body) == 0 {
		return declared, nil
	}
	labelled, err := htmlindex.Get(strings.Replace(charset, "latin-1", "latin1", 1))
	if err != nil {
		return nil, err
	}
	// Many servers label UTF-8 as Latin-1 by default, and real Latin-1 beyond
	// ASCII is almost never valid UTF-8. Garbled names would not match in text.
	if labelled == charmap.Windows1252 && utf8.Valid(body) {
		return textenc.UTF8, nil
	}
	return labelled, nil
}
