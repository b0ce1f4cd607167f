// Package textview shows a text as a reader would understand it, and leads back
// from any part of that view to the bytes it came from.
//
// Each encoding has a small decoder, and one engine applies them (rewrite.go). New
// reads only escapes and look-alike characters, which suits a check that refuses data.
// Decode reads every encoding, which suits redaction (decode.go).
package textview

import (
	"slices"
	"sort"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// maxLayers is how many layers of escapes New decodes.
const maxLayers = 4

// Span is a part of a text, in bytes.
type Span struct{ Start, End int }

// View is a text after some rewriting.
type View struct {
	// Text keeps the case and accents of the original.
	Text string

	// layers holds the edits of each rewriting, the first applied first.
	layers [][]edit
}

// edit says that the bytes [from, fromEnd) were rewritten as [to, toEnd).
type edit struct{ from, fromEnd, to, toEnd int }

// New returns s with up to four layers of percent, backslash and HTML escapes decoded,
// invisible characters removed, and Unicode spaces, dashes, quotes, digits and full-width
// forms in ASCII. It does not allocate when there is nothing to change.
//
// The leak check reads this view. If it decoded more, fields that pass today would be refused.
func New(s string) View {
	v := View{Text: s}
	if isPlain(s) {
		return v
	}
	v = v.simplified()
	for range maxLayers {
		decoded := v.rewrite(escapes)
		if !decoded.isChanged() {
			break
		}
		v = decoded.simplified()
	}
	return v
}

func isPlain(s string) bool {
	return strings.IndexByte(s, '%') < 0 && strings.IndexByte(s, '&') < 0 && strings.IndexByte(s, '\\') < 0 && fold.IsASCII(s)
}

// Unquoted returns what stands between the quotes of a JSON string, less one layer of backslash escapes.
func Unquoted(content string) View {
	return View{Text: content}.rewrite(backslashes).View
}

// Original returns the span of the original text that v.Text[start:end] stands
// for. It covers whole escapes, and no invisible character at either edge.
func (v View) Original(start, end int) (int, int) {
	span, _ := v.trace(Span{start, end})
	return span.Start, span.End
}

// trace leads a span back through the layers. It is widened if an end of it lies inside what one edit wrote.
func (v View) trace(span Span) (original Span, isWidened bool) {
	for _, edits := range slices.Backward(v.layers) {
		start, cutsStart := originalStart(edits, span.Start)
		end, cutsEnd := originalEnd(edits, span.End)
		span = Span{start, end}
		isWidened = isWidened || cutsStart || cutsEnd
	}
	span.End = max(span.Start, span.End)
	return span, isWidened
}

func originalStart(edits []edit, at int) (original int, isInsideEdit bool) {
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to > at })
	if i == 0 {
		return at, false
	}
	e := edits[i-1]
	if at < e.toEnd {
		return e.from, at > e.to
	}
	return e.fromEnd + at - e.toEnd, false
}

func originalEnd(edits []edit, at int) (original int, isInsideEdit bool) {
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to >= at })
	if i == 0 {
		return at, false
	}
	e := edits[i-1]
	return e.fromEnd + max(0, at-e.toEnd), at < e.toEnd
}

// Decoded is the reverse of Original. It returns the span of v.Text that comes, wholly
// or in part, from a span of the original text.
func (v View) Decoded(start, end int) (int, int) {
	first := sort.Search(len(v.Text), func(i int) bool {
		_, sourceEnd := v.Original(i, i+1)
		return sourceEnd > start
	})
	last := sort.Search(len(v.Text), func(i int) bool {
		sourceStart, _ := v.Original(i, i+1)
		return sourceStart >= end
	})
	return first, max(first, last)
}
