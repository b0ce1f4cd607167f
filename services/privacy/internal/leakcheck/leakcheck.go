// Package leakcheck is the last look at an answer. It knows the call's raw
// values but nothing of how they were replaced, and reads only the final bytes.
package leakcheck

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/services/privacy/internal/detect"
	"github.com/dataprism-go/dataprism/services/privacy/internal/textview"
)

// maxExcuse is the longest allowed string that is recognised inside a text.
const maxExcuse = 128

// Checker holds what one call must not release, and what it may.
type Checker struct {
	needles needles
	// words are sought exactly, and not as part of a name such as password_reset.
	words     map[string]bool
	protected map[string]bool
	// allowed maps a string to whether it is trusted even if a protected value equals it.
	allowed map[string]bool
	lengths [maxExcuse + 1]bool
	clean   map[string]bool
	scanner scanner
}

// New returns a checker that seeks only patterns so far.
func New() *Checker {
	return &Checker{needles: newNeedles(), words: map[string]bool{}, protected: map[string]bool{}, allowed: map[string]bool{}, clean: map[string]bool{}}
}

// Pass allows a string that the profile passes, or that is no data at all: a
// catalogue's key, or a word of the answer's own vocabulary.
func (c *Checker) Pass(text string) { c.allow(text, true) }

// StandIn allows a string that replaced a value, unless it is itself a
// protected value: then nothing was replaced.
func (c *Checker) StandIn(text string) { c.allow(text, c.allowed[text]) }

func (c *Checker) allow(text string, trusted bool) {
	if c.allowed[text] = trusted; len(text) <= maxExcuse {
		c.lengths[len(text)] = true
	}
}

func (c *Checker) isAllowed(text string) bool {
	trusted, ok := c.allowed[text]
	return trusted || ok && !c.protected[text]
}

// Check reads a JSON document. If a key, string or number leaks, or the document
// cannot be read, it returns false and the keys and indexes that lead there.
// Those can be data: the caller must not log them.
func (c *Checker) Check(document []byte) (where []string, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil, true
		}
		if kind := token.Kind(); err != nil || (kind == '"' || kind == '0') && c.leaks(token.String()) {
			for step := range decoder.StackPointer().Tokens() {
				where = append(where, step)
			}
			return where, false
		}
	}
}

func (c *Checker) leaks(text string) bool {
	if len(text) < minNeedle || c.clean[text] || c.isAllowed(text) {
		return false
	}
	// Decoding can reveal a value, and can hide one: C:\nancy.
	view := textview.New(text).Text
	if c.holdsNeedle(view) || view != text && c.holdsNeedle(text) {
		return true
	}
	for _, span := range detect.Certain(view) {
		if !c.excused(view, span.Start, span.End) {
			return true
		}
	}
	c.clean[text] = true
	return false
}

func (c *Checker) holdsNeedle(text string) bool {
	for start, end := range c.needles.in(text, &c.scanner) {
		if !c.excused(text, start, end) {
			return true
		}
	}
	for _, w := range c.scanner.words {
		joined := strings.HasSuffix(text[:w.start], "_") || strings.HasPrefix(text[w.end:], "_")
		if c.words[text[w.start:w.end]] && !joined && !c.excused(text, w.start, w.end) {
			return true
		}
	}
	return false
}

// excused reports whether a hit lies wholly within an allowed string.
func (c *Checker) excused(text string, start, end int) bool {
	for length := max(end-start, 1); length <= min(maxExcuse, len(text)); length++ {
		for from := max(end-length, 0); c.lengths[length] && from <= start && from+length <= len(text); from++ {
			if c.isAllowed(text[from : from+length]) {
				return true
			}
		}
	}
	return false
}
