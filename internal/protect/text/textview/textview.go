// Package textview shows a text as a reader would understand it, with escapes
// decoded and look-alike characters made plain, and leads back from any part of
// that view to the bytes it came from.
//
// Decoding can hide a value as well as reveal one: the user in DOMAIN\nancy
// loses a letter to a line break. A search that must miss nothing looks at every
// one of the Readings.
package textview

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// MaxNesting is how many layers of escaping are decoded.
const MaxNesting = 4

// View is one reading of a text.
type View struct {
	// Text keeps the case and accents of the original.
	Text string

	// layers holds the edits of each rewriting, the first applied first.
	layers [][]edit
}

// edit says that the bytes [from, fromEnd) were rewritten as [to, toEnd).
type edit struct{ from, fromEnd, to, toEnd int }

// New returns s with percent, backslash and HTML escapes decoded, invisible
// characters removed, and Unicode spaces, dashes, quotes, digits and full-width
// forms in ASCII. It does not allocate when there is nothing to change.
func New(s string) View {
	v := View{Text: s}
	if isPlain(s) {
		return v
	}
	v, _ = v.rewrite(simplify)
	for range MaxNesting {
		var changed bool
		if v, changed = v.rewrite(unescape); !changed {
			break
		}
	}
	return v
}

// Readings appends to views every distinct reading of s: first New(s), then each
// less decoded one, down to that with all its escapes left as they are. Where s
// has zero-width spaces, a last reading takes them for spaces.
func Readings(views []View, s string) []View {
	v := View{Text: s}
	if isPlain(s) {
		return append(views, v)
	}
	first := len(views)
	v, _ = v.rewrite(simplify)
	views = append(views, v)
	for range MaxNesting {
		var changed bool
		if v, changed = v.rewrite(unescape); !changed {
			break
		}
		views = append(views, v)
	}
	slices.Reverse(views[first:])
	if strings.Contains(s, zeroWidthSpace) {
		v, _ = View{Text: s}.rewrite(widen)
		views = append(views, v)
	}
	return views
}

// Original returns the span of the original text that v.Text[start:end] stands
// for. It covers whole escapes, and no invisible character at either edge.
func (v View) Original(start, end int) (int, int) {
	for _, edits := range slices.Backward(v.layers) {
		start, end = originalStart(edits, start), originalEnd(edits, end)
	}
	return start, max(start, end)
}

func originalStart(edits []edit, at int) int {
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to > at })
	if i == 0 {
		return at
	}
	e := edits[i-1]
	if at < e.toEnd {
		return e.from
	}
	return e.fromEnd + at - e.toEnd
}

func originalEnd(edits []edit, at int) int {
	i := sort.Search(len(edits), func(i int) bool { return edits[i].to >= at })
	if i == 0 {
		return at
	}
	e := edits[i-1]
	return e.fromEnd + max(0, at-e.toEnd)
}

// A rule says what the first size bytes of s become: one rune, or nothing. A
// size of 0 leaves them alone.
type rule func(s string) (r rune, size int)

// nothing is what a rule makes of an invisible character.
const nothing rune = -1

func (v View) rewrite(apply rule) (View, bool) {
	var (
		out   []byte
		edits []edit
		done  int
	)
	s := v.Text
	for i := 0; i < len(s); i++ {
		if !mayChange(s[i]) {
			continue
		}
		r, size := apply(s[i:])
		if size == 0 {
			continue
		}
		if out == nil {
			out = make([]byte, 0, len(s))
		}
		out = append(out, s[done:i]...)
		to := len(out)
		if r != nothing {
			out = utf8.AppendRune(out, r)
		}
		done = i + size
		edits = append(edits, edit{i, done, to, len(out)})
		i = done - 1
	}
	if edits == nil {
		return v, false
	}
	return View{Text: string(append(out, s[done:]...)), layers: append(slices.Clip(v.layers), edits)}, true
}

// mayChange reports whether c can begin an escape or a character beyond ASCII.
func mayChange(c byte) bool { return c >= 0xC2 || c == '%' || c == '&' || c == '\\' }

func isPlain(s string) bool {
	return strings.IndexByte(s, '%') < 0 && strings.IndexByte(s, '&') < 0 && strings.IndexByte(s, '\\') < 0 && fold.IsASCII(s)
}
