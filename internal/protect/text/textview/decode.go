package textview

import (
	"math"
	"slices"
)

const (
	// minReach is how far from a change, in bytes, a value or the words that mark it may lie.
	minReach = 160
	// margin is the further text that an excerpt has on each side, so that nothing within reach lacks its context.
	margin = 96

	// Decoding stops after maxSteps, or once the readings together are maxGrowth times
	// as long as the text and freeBytes more. What is still encoded then is unreadable.
	maxSteps  = 32
	maxGrowth = 8
	freeBytes = 32 << 10
)

// The encodings, which can nest in any order. Each step applies the first that changes the text.
// Mojibake comes before look-alikes, since it is made of curly quotes and soft hyphens among others.
var (
	characterEncodings = []*decoder{repeatedEscapes, escapes, octalEscapes, mojibake, lookAlikes}
	allEncodings       = slices.Concat(characterEncodings, []*decoder{encodedWords, base64Runs, quotedPrintable})
)

// layout is what can stand in the middle of a value. It is removed last, since a tag's attributes may be encoded.
var layout = []*decoder{terminalCodes, markup, wrappedLines}

// Decoding is all that has to be searched for a search to miss nothing in a text.
//
// Decoding can hide a value as well as reveal one: the user in DOMAIN\nancy loses a letter to
// a line break. So the text as written is one reading, and each step of decoding adds others.
// Those are only excerpts around what the step changed, since the rest has been read already.
type Decoding struct {
	// Readings has the most decoded first. The last is the whole text, with only look-alike characters made plain.
	Readings []Reading
	// Unreadable holds what is encoded and cannot be searched. The spans may overlap.
	Unreadable []Span
}

// Reading is a text, or an excerpt of it, at one step of decoding.
type Reading struct {
	View
	// OmitsText says that a span of the reading may stand for more than it shows, such as an HTML comment.
	OmitsText bool
	// scope is the span of the original text that the reading is there to search.
	scope Span
}

// Place is where something that was found in a reading stands in the original text.
type Place struct {
	Span
	// HoldsMore says that the span encodes other text too, which cannot be parted from it, as in base64.
	HoldsMore bool
}

// Locate leads back from r.Text[start:end]. It is false for the margins of an excerpt, where
// the context is cut off, and which another reading shows whole.
func (r Reading) Locate(start, end int) (Place, bool) {
	span, isWidened := r.trace(Span{start, end})
	isInScope := span.Start < r.scope.End && span.End > r.scope.Start
	return Place{Span: span, HoldsMore: isWidened}, isInScope
}

// Scope returns the span of the original text that the reading is there to search.
func (r Reading) Scope() Span { return r.scope }

// Decode reads through every encoding, in time and memory linear in s. A plain text has one reading.
// longestValue is the length of the longest value that will be sought, or 0 if none is known.
func Decode(s string, longestValue int) Decoding {
	d := newDecoding(s, max(minReach, 2*longestValue))
	decoded := d.decodeNested(View{Text: s}, allEncodings)
	d.removeLayout(decoded)
	slices.Reverse(d.Readings)
	return d.Decoding
}

// Readings appends to views each reading of a value that a field holds, the most decoded first.
// They are whole, and only escapes, mojibake and look-alike characters are decoded.
func Readings(views []View, value string) []View {
	if isPlain(value) {
		return append(views, View{Text: value})
	}
	d := newDecoding(value, len(value))
	d.decodeNested(View{Text: value}, characterEncodings)
	for _, reading := range slices.Backward(d.Readings) {
		views = append(views, reading.View)
	}
	return views
}

// decoding is a Decoding in the making, with the least decoded reading first.
type decoding struct {
	Decoding
	reach int
	// budget is how many more bytes the readings may take.
	budget int
}

func newDecoding(s string, reach int) decoding {
	written := View{Text: s}
	d := decoding{reach: reach, budget: maxGrowth*len(s) + freeBytes}
	d.Readings = []Reading{{View: written.simplified(), scope: Span{0, math.MaxInt}}}
	if len(d.Readings[0].layers) > 0 { // a zero-width space may stand inside a word, or between two
		spaced := written.rewrite(zeroWidthSpaces)
		d.addExcerpts(spaced.View, spaced.changedSpans(), false)
	}
	return d
}

// decodeNested decodes until nothing is left to decode, or the work is at its bound.
func (d *decoding) decodeNested(v View, encodings []*decoder) View {
	for step := 0; step < maxSteps && d.budget > 0; step++ {
		decoded, encoding := firstChange(v, encodings)
		if encoding == nil {
			return v
		}
		for _, span := range decoded.unreadable {
			d.addUnreadable(v, span)
		}
		if encoding != lookAlikes { // every reading has those made plain already
			d.addExcerpts(decoded.View, decoded.changedSpans(), false)
		}
		v = decoded.View
	}

	for _, encoding := range encodings {
		if encoding != lookAlikes {
			d.giveUpOn(v, encoding)
		}
	}
	return v.simplified()
}

// firstChange applies the first of some encodings that changes a view. It returns nil if none does.
func firstChange(v View, encodings []*decoder) (rewritten, *decoder) {
	if isPlain(v.Text) { // the character encodings come first in every list, and have nothing to read
		encodings = encodings[len(characterEncodings):]
	}
	for _, encoding := range encodings {
		decoded := v.rewrite(encoding)
		if decoded.isChanged() {
			return decoded, encoding
		}
	}
	return rewritten{}, nil
}

// giveUpOn marks as unreadable each word in which an encoding is left.
func (d *decoding) giveUpOn(v View, encoding *decoder) {
	var left []Span
	for _, e := range v.rewrite(encoding).edits {
		left = append(left, Span{e.from, e.fromEnd})
	}
	for _, words := range surroundings(v.Text, left, 0) {
		d.addUnreadable(v, words)
	}
}

func (d *decoding) addUnreadable(v View, span Span) {
	original, _ := v.trace(span)
	d.Unreadable = append(d.Unreadable, original)
}

// removeLayout adds the readings in which the pieces of a value stand together.
func (d *decoding) removeLayout(v View) {
	var changed []Span
	for _, kind := range layout {
		joined := v.rewrite(kind)
		changed = joined.withEarlier(changed)
		v = joined.View
	}
	spoken := v.rewrite(spokenNumbers)
	d.addExcerpts(spoken.View, spoken.withEarlier(changed), true)

	// The next word may be a number by chance, as in "…five one eight one moment". With
	// the digits apart, a known value is found all the same.
	if spoken.isChanged() {
		apart := v.rewrite(spokenDigits)
		d.addExcerpts(apart.View, apart.changedSpans(), true)
	}
}

// addExcerpts adds a reading for each stretch of a view that has changed spans.
func (d *decoding) addExcerpts(v View, changed []Span, omitsText bool) {
	for _, span := range surroundings(v.Text, changed, d.reach+margin) {
		scope := span
		if span.Start > 0 {
			scope.Start += margin
		}
		if span.End < len(v.Text) {
			scope.End -= margin
		}
		scope, _ = v.trace(scope)
		d.Readings = append(d.Readings, Reading{View: v.excerpt(span).simplified(), OmitsText: omitsText, scope: scope})
		d.budget -= span.End - span.Start
	}
}

// surroundings widens sorted spans by a distance and then to whole words, and joins those that meet.
func surroundings(s string, spans []Span, distance int) []Span {
	var wide []Span
	for _, span := range spans {
		start := max(span.Start-distance, 0)
		end := min(span.End+distance, len(s))
		if len(wide) == 0 || start > wide[len(wide)-1].End {
			start = skipBack(s, start, isNotSpace)
			wide = append(wide, Span{start, start})
		}
		last := &wide[len(wide)-1]
		last.End = skip(s, max(end, last.End), isNotSpace)
	}
	return wide
}

// changedSpans returns what the last rewriting wrote, in order.
func (r rewritten) changedSpans() []Span { return r.withEarlier(nil) }

// withEarlier is changedSpans together with some sorted spans of the text before that rewriting.
func (r rewritten) withEarlier(earlier []Span) []Span {
	if !r.isChanged() {
		return earlier
	}
	spans := make([]Span, 0, len(earlier)+len(r.edits))
	shift := 0
	for _, e := range r.edits {
		for len(earlier) > 0 && earlier[0].Start < e.fromEnd {
			start := min(earlier[0].Start+shift, e.to)
			spans = append(spans, Span{start, start + earlier[0].End - earlier[0].Start})
			earlier = earlier[1:]
		}
		spans = append(spans, Span{e.to, e.toEnd})
		shift = e.toEnd - e.fromEnd
	}
	for _, span := range earlier {
		spans = append(spans, Span{span.Start + shift, span.End + shift})
	}
	return spans
}
