package offline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
)

var (
	// httpHeads is what curl -i puts before a body, once for each redirect.
	httpHeads = regexp.MustCompile(`^(HTTP/[\d.]+ \d{3}.*\n(.*\S.*\n)*\r*\n)+`)
	codeFence = regexp.MustCompile("(?s)^\\s*```\\w*\\s(.*)```\\s*$")
)

// readSaved reads a reply that a person saved, so with no Content-Type to go by.
func readSaved(path, charset string, limit int64, notices io.Writer) ([]jsontree.Node, error) {
	in := os.Stdin
	if path != "-" {
		var err error
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer in.Close()
	}
	body, err := records.ReadAll(in, limit)
	if err != nil {
		return nil, err
	}
	if charset == "" && len(body) > 1 && (body[0] == 0) != (body[1] == 0) {
		charset = "utf-16" // JSON starts with an ASCII character
	}
	if body, err = records.Decode(body, charset, limit); err != nil {
		return nil, err
	}
	if charset == "" && isWindowsText(body) {
		fmt.Fprintln(notices, "The file is not UTF-8, so it was read as Windows-1252. If that is wrong, pass --charset.")
		if body, err = records.Decode(body, "windows-1252", limit); err != nil {
			return nil, err
		}
	}
	body = codeFence.ReplaceAll(httpHeads.ReplaceAll(body, nil), []byte("$1"))
	// copy /a ends a file with Ctrl-Z, and joining files leaves their marks inside.
	return records.Parse(bytes.ReplaceAll(bytes.TrimSuffix(body, []byte{0x1a}), []byte("\n\uFEFF"), []byte("\n")))
}

// isWindowsText tells Western text saved as "ANSI" from UTF-8 that is damaged.
func isWindowsText(body []byte) bool {
	if utf8.Valid(body) {
		return false
	}
	for i, b := range body {
		if b < utf8.RuneSelf {
			continue
		}
		r := charmap.Windows1252.DecodeByte(b)
		_, size := utf8.DecodeRune(body[i:])
		strayLead := (b == 0xC2 || b == 0xC3) && (i+1 == len(body) || !unicode.IsLetter(rune(body[i+1])))
		if size > 1 || b >= 0xFE || strayLead || r == utf8.RuneError || unicode.IsControl(r) {
			return false
		}
	}
	return true
}

var remedies = map[source.Reason]string{
	source.NotJSON:          "it is not JSON or JSON Lines; save the body as the source sent it, with no comments, trailing commas, NaN, curly quotes or no-break spaces",
	source.BadEncoding:      "it is not valid UTF-8 or UTF-16; pass --charset if it is in another character set",
	source.DuplicateKey:     "an object has the same key twice",
	source.TooDeep:          "it nests more than 64 levels deep",
	source.UnexpectedShape:  "the entity's records keys do not lead to objects; correct them, or set optional: true",
	source.ResponseTooLarge: "it is larger than max_source_bytes, or holds more than 500,000 values",
}

func explain(path string, err error) error {
	if reason, ok := errors.AsType[source.Reason](err); ok {
		outcome := source.OutcomeOf(reason)
		return fmt.Errorf("%s: %s, %w: %s", path, outcome.Status, outcome.Reason, remedies[reason])
	}
	return err
}
