package leakcheck

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Cleared is a record that has passed a check.
type Cleared struct{ record string }

// Check reads a record in JSON. If a key, string or number leaks, or it cannot be
// read, it returns false and the keys and indexes that lead there. Those can be
// data: the caller must not log them.
func (c *Checker) Check(record []byte) (_ Cleared, where []string, ok bool) {
	copied := string(record)
	if where, ok = c.read(record, copied, nil); !ok {
		return Cleared{}, where, false
	}
	return Cleared{copied}, nil, true
}

// CheckWhole reads a whole answer, which may use the words of a vocabulary. It
// does not search again where it meets the very bytes of the next cleared record.
func (c *Checker) CheckWhole(answer []byte, cleared []Cleared, vocabulary map[string]bool) bool {
	var frame []byte
	for _, next := range cleared {
		at := indexOf(answer, next.record)
		if at >= 0 && next.record != "" {
			frame, answer = append(append(frame, answer[:at]...), "{}"...), answer[at+len(next.record):]
		}
	}
	frame = append(frame, answer...)
	_, ok := c.read(frame, string(frame), vocabulary)
	return ok
}

func indexOf(answer []byte, record string) int {
	if end := 1 + len(record); end <= len(answer) && string(answer[1:end]) == record { // after a comma
		return 1
	}
	return bytes.Index(answer, []byte(record))
}

// read takes a document in both forms, so that its tokens are slices of one string.
func (c *Checker) read(document []byte, text string, vocabulary map[string]bool) (where []string, ok bool) {
	r := &c.decoder
	c.input = *bytes.NewBuffer(document)
	r.Reset(&c.input, jsontext.AllowDuplicateNames(true)) // both values of such a key are searched
	for end := 0; ; {
		token, err := r.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil, true
		}
		start := end
		end = int(r.InputOffset())
		if kind := token.Kind(); err == nil {
			if kind != '"' && kind != '0' {
				continue
			}
			if content := contentOf(token, text[start:end]); vocabulary != nil && vocabulary[content] || !c.leaks(content) {
				continue
			}
		}
		for step := range r.StackPointer().Tokens() {
			where = append(where, step)
		}
		return where, false
	}
}

// contentOf is token.String, without a copy where it can be. written ends with the token.
func contentOf(token jsontext.Token, written string) string {
	if written[0] == ',' || written[0] == ':' {
		written = written[1:]
	}
	if written[0] == '"' && strings.IndexByte(written, '\\') < 0 {
		return written[1 : len(written)-1]
	}
	return token.String()
}
