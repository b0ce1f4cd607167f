// Package saved reads a file as editors, shells and curl save it.
package saved

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

// MaxSize limits a sample or an API description.
const MaxSize = 64 << 20

// Text returns the content as UTF-8 without what was saved around it: gzip, a
// byte-order mark, HTTP headers or a Markdown fence.
func Text(in io.Reader) ([]byte, error) {
	body, err := records.ReadAll(in, MaxSize)
	if err == nil {
		charset := ""
		if len(body) > 1 && (body[0] == 0) != (body[1] == 0) { // the first character is ASCII
			charset = "utf-16"
		}
		body, err = records.Decode(body, charset, MaxSize)
	}
	// A draft takes only names from a file, so a wrong guess at an accent in a value costs nothing.
	if err == nil && !utf8.Valid(body) && !hasMultibyte(body) {
		body, err = records.Decode(body, "windows-1252", MaxSize)
	}
	switch {
	case errors.Is(err, source.ResponseTooLarge):
		return nil, fmt.Errorf("it is larger than %d MiB; use a part of it", MaxSize>>20)
	case errors.Is(err, source.BadEncoding), err == nil && !utf8.Valid(body):
		return nil, errors.New("it is damaged, or in a character set that cannot be told; save it as UTF-8")
	case err != nil:
		return nil, err
	}
	body = bytes.ReplaceAll(bytes.TrimSuffix(body, []byte("\x1a")), []byte("\n\uFEFF"), []byte("\n"))
	return unfenced(body[len(regexp.MustCompile(`^(HTTP/\S+ \d{3}.*\n(.*\S.*\n)*\r*\n)*`).Find(body)):]), nil
}

// hasMultibyte tells UTF-8 with a fault from text of one byte a character.
func hasMultibyte(body []byte) bool {
	return bytes.ContainsFunc(body, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

func unfenced(body []byte) []byte {
	fence, trimmed := []byte("```"), bytes.TrimSpace(body)
	if _, inner, ok := bytes.Cut(trimmed, []byte("\n")); ok && bytes.HasPrefix(trimmed, fence) && bytes.HasSuffix(inner, fence) {
		return bytes.TrimSuffix(inner, fence)
	}
	return body
}
