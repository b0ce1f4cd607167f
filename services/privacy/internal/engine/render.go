package engine

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/jsontree"
)

// maxExact is the largest integer that a JavaScript client does not round.
const maxExact = 1 << 53

// appendJSON writes a value as the answer shows it.
func (v *value) appendJSON(out []byte) []byte {
	switch {
	case v.form == container:
		return v.appendMembers(out)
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

func (v *value) appendMembers(out []byte) []byte {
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
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // fails only on bad UTF-8, which it replaces
	return out
}

func survivesAsNumber(number string) bool {
	if strings.ContainsAny(number, ".eE") {
		f, _ := strconv.ParseFloat(number, 64)
		return !math.IsInf(f, 0)
	}
	n, err := strconv.ParseInt(number, 10, 64)
	return err == nil && -maxExact <= n && n <= maxExact
}

// visit calls f for v and for all below it that the answer shows.
func (v *value) visit(f func(*value)) {
	if v.form == leftOut {
		return
	}
	f(v)
	for i := range v.children {
		v.children[i].visit(f)
	}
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
