package tools

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Answer carries a call's answer past the SDK, which would scan both copies of
// it three times over. The SDK writes the reply around two marks instead.
type Answer struct {
	// The SDK runs a tool in a goroutine of its own, which can outlive a client that has left.
	json atomic.Pointer[[]byte]
}

// No caller ever sees the marks, so none can put one into its request's id.
var (
	textMark       = rand.Text()
	quotedTextMark = []byte(`"` + textMark + `"`)
	structuredMark = []byte(`{"` + rand.Text() + `":0}`)
)

func (a *Answer) result(answer []byte) *mcp.CallToolResult {
	a.json.Store(&answer)
	return &mcp.CallToolResult{StructuredContent: json.RawMessage(structuredMark), Content: []mcp.Content{&mcp.TextContent{Text: textMark}}}
}

// Footprint returns about the memory that the answer and the reply of Fill take together.
func (a *Answer) Footprint() int64 {
	stored := a.json.Load()
	if stored == nil {
		return 0
	}
	return int64(len(*stored) + filledSize(*stored))
}

// filledSize allows for the answer twice, since quoting makes one copy about a quarter longer.
func filledSize(answer []byte) int { return len(answer) * 9 / 4 }

// Fill returns the SDK's reply with the answer in place of the marks. A reply to
// anything but a successful call has no answer, and is returned as it is.
func (a *Answer) Fill(reply []byte) ([]byte, error) {
	stored := a.json.Load()
	if stored == nil {
		return reply, nil
	}
	answer := *stored

	before, rest, hasText := bytes.Cut(reply, quotedTextMark)
	between, after, hasStructured := bytes.Cut(rest, structuredMark)
	if !hasText || !hasStructured {
		return nil, errors.New("the SDK's reply lacks a mark")
	}

	filled := make([]byte, 0, len(reply)+filledSize(answer))
	filled = append(filled, before...)
	filled, err := jsontext.AppendQuote(filled, answer)
	if err != nil {
		return nil, errors.New("the answer is not UTF-8")
	}
	filled = append(filled, between...)
	filled = append(filled, answer...)
	filled = append(filled, after...)
	return filled, nil
}
