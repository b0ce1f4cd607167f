package scrub

import (
	"bytes"
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// maxJSONNesting is how deep JSON is followed into the strings of other JSON.
const maxJSONNesting = 8

// replacement is the text that takes the place of a span. In a list, they are in order and do not overlap.
type replacement struct {
	textview.Span
	text string
}

func applyReplacements(text string, replacements []replacement) string {
	var b strings.Builder
	done := 0
	for _, r := range replacements {
		b.WriteString(text[done:r.Start])
		b.WriteString(r.text)
		done = r.End
	}
	b.WriteString(text[done:])
	return b.String()
}

// region is a part of a text that a replacement may change: any part but the punctuation of JSON.
type region struct {
	textview.Span
	kind regionKind
}

type regionKind uint8

const (
	outsideJSON regionKind = iota
	jsonString             // without its quotes
	jsonLiteral            // a number, true, false or null
)

// keepingJSON changes replacements so that what is JSON in a text is still JSON after them.
// They go on covering all that they covered, apart from JSON's own punctuation.
func keepingJSON(text string, replacements []replacement, depth int) []replacement {
	if depth > maxJSONNesting || !strings.ContainsAny(text, `"[`) {
		return replacements
	}
	var fitted []replacement
	shownUpTo := 0 // the end of the last replacement whose text has been placed
	for _, r := range regionsOf(text) {
		inside := clip(replacements, r.Span, shownUpTo)
		if len(inside) == 0 {
			continue
		}
		shownUpTo = r.End
		for _, f := range fitToRegion(text[r.Start:r.End], r.kind, inside, depth) {
			f.Start += r.Start
			f.End += r.Start
			fitted = append(fitted, f)
		}
	}
	return fitted
}

// clip returns the parts of the replacements that lie in a span, with offsets from its start. One
// that began before shownUpTo has had its text shown in an earlier span, so the rest of it is redacted.
func clip(replacements []replacement, span textview.Span, shownUpTo int) []replacement {
	var inside []replacement
	first := sort.Search(len(replacements), func(i int) bool { return replacements[i].End > span.Start })
	for _, r := range replacements[first:] {
		if r.Start >= span.End || span.Start == span.End {
			break
		}
		if r.Start < shownUpTo {
			r.text = Redacted
		}
		r.Start = max(r.Start, span.Start) - span.Start
		r.End = min(r.End, span.End) - span.Start
		inside = append(inside, r)
	}
	return inside
}

func fitToRegion(text string, kind regionKind, replacements []replacement, depth int) []replacement {
	if kind == jsonLiteral {
		shown := applyReplacements(text, replacements)
		if !isJSONNumber(shown) {
			shown = `"` + escapeJSON(shown) + `"`
		}
		return []replacement{{textview.Span{End: len(text)}, shown}}
	}
	// A log line often has escaped JSON without the quotes around it.
	if kind == jsonString || strings.Contains(text, `{\`) {
		return fitToString(text, replacements, depth)
	}
	return replacements
}

// fitToString makes replacements take whole escapes, and escapes their text.
func fitToString(content string, replacements []replacement, depth int) []replacement {
	view := textview.Unquoted(content)
	var decoded []replacement
	done := 0
	for _, r := range replacements {
		r.Start, r.End = view.Decoded(r.Start, r.End)
		r.Start = max(r.Start, done) // two may have cut the same escape
		done = r.End
		if r.Start < r.End {
			decoded = append(decoded, r)
		}
	}
	fitted := keepingJSON(view.Text, decoded, depth+1)
	for i := range fitted {
		f := &fitted[i]
		f.Start, f.End = view.Original(f.Start, f.End)
		f.text = escapeJSON(f.text)
	}
	return fitted
}

func isJSONNumber(s string) bool {
	value := jsontext.Value(s)
	return value.Kind() == '0' && value.IsValid()
}

func escapeJSON(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // the error only says that invalid UTF-8 was replaced
	return string(quoted[1 : len(quoted)-1])
}

var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// regionsOf divides a text that is JSON, or that has JSON objects in it. Elsewhere
// in a text, brackets and quotes are more often prose.
func regionsOf(text string) []region {
	data := []byte(text)
	var decoder jsontext.Decoder
	if jsontext.Value(data).IsValid(lenientJSON...) {
		regions, _, _ := readJSON(&decoder, data, 0)
		return regions
	}

	var regions []region
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '{' || !strings.HasPrefix(strings.TrimLeft(text[at+1:], " \t\r\n"), `"`) {
			continue
		}
		inside, end, ok := readJSON(&decoder, data, at)
		if ok {
			regions = append(regions, region{textview.Span{Start: done, End: at}, outsideJSON})
			regions = append(regions, inside...)
			done = end
		}
		at = max(at, end-1)
	}
	return append(regions, region{textview.Span{Start: done, End: len(text)}, outsideJSON})
}

// readJSON returns the regions of the JSON value that starts at an offset, and how far it read.
func readJSON(decoder *jsontext.Decoder, data []byte, start int) (regions []region, end int, ok bool) {
	decoder.Reset(bytes.NewBuffer(data[start:]), lenientJSON...)
	for {
		var scalar jsontext.Value
		var err error
		switch decoder.PeekKind() {
		case '{', '}', '[', ']':
			_, err = decoder.ReadToken()
		default:
			scalar, err = decoder.ReadValue()
		}
		end = start + int(decoder.InputOffset())
		switch {
		case err != nil:
			return nil, end, false
		case scalar.Kind() == '"':
			regions = append(regions, region{textview.Span{Start: end - len(scalar) + 1, End: end - 1}, jsonString})
		case len(scalar) > 0:
			regions = append(regions, region{textview.Span{Start: end - len(scalar), End: end}, jsonLiteral})
		}
		if decoder.StackDepth() == 0 {
			return regions, end, true
		}
	}
}
