// Package saved reads a file as editors, shells and curl save it.
package saved

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/dataprism-go/dataprism/internal/base/textenc"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// MaxSize limits a sample or an API description.
const MaxSize = 64 << 20

var (
	// httpHeads is what curl -i puts before a body, once for each redirect.
	httpHeads = regexp.MustCompile(`^(HTTP/\S+ \d{3}.*\n(.*\S.*\n)*\r*\n)+`)
	codeFence = regexp.MustCompile("(?s)^\\s*```[\\w+.-]*\\s(.*)```\\s*$")
)

// File is a file's content, without what was saved around it: gzip, byte order
// marks, HTTP headers or a Markdown fence.
type File struct {
	// Text is valid UTF-8.
	Text []byte
	// Windows1252 is set if the file was read so because it is not UTF-8.
	Windows1252 bool
	// Header is that of the last HTTP reply that was saved with the text, if any.
	Header textproto.MIMEHeader
}

// Read reads a file of at most limit bytes. The charset may be empty. It fails
// with source.ResponseTooLarge, source.BadEncoding or the reader's error.
func Read(in io.Reader, charset string, limit int64) (File, error) {
	body, err := records.ReadAll(in, limit)
	if err != nil {
		return File{}, err
	}
	text, err := records.Decode(body, charset, limit)
	if err != nil {
		return File{}, err
	}
	// Windows-1252 has no mark. Text with any UTF-8 sequence in it is damaged UTF-8 instead.
	isWindows := charset == "" && !utf8.Valid(text) && !hasMultibyte(text)
	if isWindows {
		text, err = textenc.Decode(text, charmap.Windows1252)
	}
	if err != nil || !utf8.Valid(text) {
		return File{}, source.BadEncoding
	}
	text = bytes.TrimSuffix(text, []byte("\x1a"))                   // as copy /a ends a file
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n")) // where files were joined
	var header textproto.MIMEHeader
	if heads := httpHeads.FindSubmatch(text); heads != nil {
		text = text[len(heads[0]):]
		header = headerOf(heads[1])
	}
	if fenced := codeFence.FindSubmatch(text); fenced != nil {
		text = fenced[1]
	}
	return File{Text: text, Windows1252: isWindows, Header: header}, nil
}

func headerOf(head []byte) textproto.MIMEHeader {
	_, lines, _ := bytes.Cut(head, []byte("\n"))
	header, _ := textproto.NewReader(bufio.NewReader(bytes.NewReader(lines))).ReadMIMEHeader() // the lines before a fault are enough
	return header
}

func hasMultibyte(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// ForDraft is Read for a draft. That takes only names from a file, so it need not
// be told that accents were read as Windows-1252.
func ForDraft(in io.Reader) (File, error) {
	file, err := Read(in, "", MaxSize)
	switch {
	case errors.Is(err, source.ResponseTooLarge):
		return File{}, fmt.Errorf("it is larger than %d MiB; use a part of it", MaxSize>>20)
	case errors.Is(err, source.BadEncoding):
		return File{}, errors.New("it is damaged, or in a character set that cannot be told; save it as UTF-8")
	}
	return file, err
}
