package engine

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// maxExact is the largest integer that a JavaScript client does not round.
const maxExact = 1 << 53

// renderer writes records as the answer shows them, one after another.
type renderer struct {
	bytes  []byte
	tagged []*value
}

func (r *renderer) record(rec *record) {
	bytes, tagged := len(r.bytes), len(r.tagged)
	r.bytes = r.value(r.bytes, &rec.root)
	rec.bytes, rec.tagged = slices.Clip(r.bytes[bytes:]), slices.Clip(r.tagged[tagged:])
}

func (r *renderer) value(out []byte, v *value) []byte {
	if len(v.shows) > 0 {
		r.tagged = append(r.tagged, v)
	}
	switch {
	case v.form == container:
		return r.members(out, v)
	case v.form == replaced:
		return appendString(out, v.shown)
	case v.form != asReceived:
		return append(out, "null"...)
	case v.raw.Kind == jsontree.String, v.raw.Kind == jsontree.Number && !survivesAsNumber(v.raw.Text):
		return appendString(out, v.raw.Text)
	case v.raw.Kind == jsontree.Array:
		return append(out, "[]"...)
	case v.raw.Kind == jsontree.Object:
		return append(out, "{}"...)
	}
	return append(out, v.raw.Text...)
}

func (r *renderer) members(out []byte, v *value) []byte {
	isObject, brackets := v.raw.Kind == jsontree.Object, "[]"
	if isObject {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	start := len(out)
	for i := range v.children {
		child := &v.children[i]
		if child.form == leftOut {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if isObject {
			out = append(appendString(out, child.key), ':')
		}
		out = r.value(out, child)
	}
	return append(out, brackets[1])
}

// needsCare is true of the bytes that JSON escapes, and of those beyond ASCII.
var needsCare = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf
	}
	return table
}()

func appendString(out []byte, s string) []byte {
	for i := range len(s) {
		if needsCare[s[i]] {
			out, _ = jsontext.AppendQuote(out, s) // fails only on bad UTF-8, which it replaces
			return out
		}
	}
	return append(append(append(out, '"'), s...), '"')
}

func survivesAsNumber(number string) bool {
	if len(number) < len("1e309") {
		return true
	}
	if strings.ContainsAny(number, ".eE") {
		f, _ := strconv.ParseFloat(number, 64)
		return !math.IsInf(f, 0)
	}
	n, err := strconv.ParseInt(number, 10, 64)
	return err == nil && -maxExact <= n && n <= maxExact
}

// pathAt returns the catalogue path of the value that keys and indexes lead to.
func (v *value) pathAt(steps []string) string {
	if len(steps) > 0 {
		shown := 0
		for i := range v.children {
			if child := &v.children[i]; child.form != leftOut {
				if v.raw.Kind == jsontree.Object && child.key == steps[0] || v.raw.Kind == jsontree.Array && strconv.Itoa(shown) == steps[0] {
					return child.pathAt(steps[1:])
				}
				shown++
			}
		}
	}
	if v.rule == nil {
		return topLevel
	}
	return v.rule.Path
}
