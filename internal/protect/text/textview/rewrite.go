package textview

import (
	"slices"
	"strings"
)

// A decoder reads one encoding.
type decoder struct {
	// triggers marks the bytes at which read is tried.
	triggers [256]bool
	// triggerList has the same bytes.
	triggerList string
	read        readFunc
}

// A readFunc appends, in order, the changes that it makes at or around s[at]. It also returns the
// offset up to which it need not be tried again. Time stays linear only if it looks at no byte
// more than a fixed number of times, so one that looks far ahead must return how far.
type readFunc func(changes []change, s string, at int) (_ []change, next int)

// A change replaces a span of a text.
type change struct {
	Span
	text string
	// isUnreadable says that the span is encoded, but that no text can be had from it.
	isUnreadable bool
}

func replacement(start, end int, text string) change {
	return change{Span: Span{start, end}, text: text}
}

func unreadable(start, end int) change {
	const objectReplacement = "\ufffc"
	return change{Span: Span{start, end}, text: objectReplacement, isUnreadable: true}
}

func newDecoder(triggers string, read readFunc) *decoder {
	d := &decoder{triggerList: triggers, read: read}
	for i := range len(triggers) {
		d.triggers[triggers[i]] = true
	}
	return d
}

// byteRange returns the bytes from first to last, as triggers.
func byteRange(first, last byte) string {
	var all []byte
	for c := first; c < last; c++ {
		all = append(all, c)
	}
	return string(append(all, last))
}

// nothing is what an invisible character is read as.
const nothing rune = -1

// byCharacter makes a readFunc of a function that says which one character the first size
// bytes of a text stand for. A size of 0 leaves them alone.
func byCharacter(read func(s string) (r rune, size int)) readFunc {
	return func(changes []change, s string, at int) ([]change, int) {
		r, size := read(s[at:])
		if size == 0 {
			return changes, at
		}
		text := ""
		if r != nothing {
			text = string(r)
		}
		return append(changes, replacement(at, at+size, text)), at + size
	}
}

// rewritten is a view with what its last rewriting did.
type rewritten struct {
	View
	edits []edit
	// unreadable holds spans of the text before that rewriting.
	unreadable []Span
}

func (r rewritten) isChanged() bool { return len(r.edits) > 0 }

// rewrite applies a decoder once to the whole view. It does not read its own output.
func (v View) rewrite(d *decoder) rewritten {
	var (
		out     strings.Builder
		changes []change
		done    int
	)
	result := rewritten{View: v}
	s := v.Text
	for at := d.firstTrigger(s); at < len(s); {
		var next int
		changes, next = d.read(changes[:0], s, at)
		for _, c := range changes {
			if c.Start < done { // the decoder looked back into its previous change
				continue
			}
			if !result.isChanged() {
				out.Grow(len(s))
			}
			out.WriteString(s[done:c.Start])
			to := out.Len()
			out.WriteString(c.text)
			done = c.End
			result.edits = append(result.edits, edit{c.Start, c.End, to, out.Len()})
			if c.isUnreadable {
				result.unreadable = append(result.unreadable, c.Span)
			}
		}
		at = d.nextTrigger(s, max(next, at+1))
	}
	if result.isChanged() {
		out.WriteString(s[done:])
		result.View = v.withLayer(out.String(), result.edits)
	}
	return result
}

// firstTrigger is nextTrigger from the start. Most texts have none, and a few
// searches for one byte each show that far sooner than a loop does. See BenchmarkProse.
func (d *decoder) firstTrigger(s string) int {
	const fewTriggers = 8
	if len(d.triggerList) > fewTriggers {
		return d.nextTrigger(s, 0)
	}
	first := len(s)
	for i := range len(d.triggerList) {
		if at := strings.IndexByte(s[:first], d.triggerList[i]); at >= 0 {
			first = at
		}
	}
	return first
}

func (d *decoder) nextTrigger(s string, at int) int {
	for at < len(s) && !d.triggers[s[at]] {
		at++
	}
	return at
}

func (v View) withLayer(text string, edits []edit) View {
	return View{Text: text, layers: append(slices.Clip(v.layers), edits)}
}

// excerpt returns a view of one span of v. It has its own copy, so that the rest can be freed.
func (v View) excerpt(span Span) View {
	if span.End-span.Start == len(v.Text) {
		return v
	}
	return v.withLayer(strings.Clone(v.Text[span.Start:span.End]), []edit{{fromEnd: span.Start}})
}

// byteAt returns a zero byte past either end of s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the first offset from at on whose byte is not of a class.
func skip(s string, at int, isOfClass func(byte) bool) int {
	for at < len(s) && isOfClass(s[at]) {
		at++
	}
	return at
}

// skipBack returns where the bytes of a class that end at an offset begin.
func skipBack(s string, at int, isOfClass func(byte) bool) int {
	for at > 0 && isOfClass(s[at-1]) {
		at--
	}
	return at
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool       { return isLower(c | 0x20) }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool        { return c == ' ' || c == '\t' }
func isSpace(c byte) bool        { return isBlank(c) || c == '\n' || c == '\r' }
func isNotSpace(c byte) bool     { return !isSpace(c) }

// isWordByte takes every character beyond ASCII for a letter.
func isWordByte(c byte) bool { return isAlphanumeric(c) || c >= 0x80 }
