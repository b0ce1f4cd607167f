// Package leakcheck is the last look at an answer. It knows the call's raw
// values but nothing of how they were replaced, and reads only the final bytes.
package leakcheck

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// maxExcuse is the longest allowed string that is recognised inside a text.
const maxExcuse = 128

// standing is what is known of one exact string.
type standing uint8

const (
	// passed is allowed even if a protected value equals it, and standIn only if none does.
	passed standing = 1 << iota
	standIn
	protected
	// clean has been searched, and holds nothing.
	clean
)

func (s standing) isAllowed() bool { return s&passed != 0 || s&(standIn|protected) == standIn }

// Checker holds what one call must not release, and what it may. It has to be
// told all that it seeks before its first check.
type Checker struct {
	needles needles
	// words are sought exactly, and not as part of a name such as password_reset.
	words   map[string]bool
	strings map[string]standing
	lengths [maxExcuse + 1]bool
	scanner scanner
	input   bytes.Buffer
	decoder jsontext.Decoder
}

// New returns a checker that seeks only patterns so far, with room for some strings.
func New(room int) *Checker {
	return &Checker{needles: newNeedles(room / 4), words: map[string]bool{}, strings: make(map[string]standing, room)}
}

// Pass allows a string that the profile passes, or that is no data at all: a
// catalogue's key, or a word of the answer's own vocabulary.
func (c *Checker) Pass(text string) { c.allow(text, passed) }

// StandIn allows a string that replaced a value, unless it is itself a
// protected value: then nothing was replaced.
func (c *Checker) StandIn(text string) { c.allow(text, standIn) }

func (c *Checker) allow(text string, as standing) {
	if c.strings[text] |= as; len(text) <= maxExcuse {
		c.lengths[len(text)] = true
	}
}

func (c *Checker) leaks(text string) bool {
	if len(text) < minNeedle {
		return false
	}
	if known := c.strings[text]; known&clean != 0 || known.isAllowed() {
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
	c.strings[text] |= clean
	return false
}

func (c *Checker) holdsNeedle(text string) bool {
	for start, end := range c.needles.in(text, &c.scanner) {
		if !c.excused(text, start, end) {
			return true
		}
	}
	for i := 0; len(c.words) > 0 && i < len(c.scanner.words); i++ {
		w := c.scanner.words[i]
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
			if c.strings[text[from:from+length]].isAllowed() {
				return true
			}
		}
	}
	return false
}
