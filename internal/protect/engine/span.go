package engine

import (
	"slices"
	"sort"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

const (
	// maxUncutText is the length of the longest string that is never cut. Every stand-in is shorter.
	maxUncutText = 128
	// maxShortValue is the size up to which a value is moved to the next part rather than cut.
	maxShortValue = 1024
)

// span lays a protected value out along a line, so that one number names a place in its
// record. A long string takes up one unit for each byte, and any other scalar one unit.
// It is made only of what is shown, so no place depends on a hidden value.
type span struct {
	value      *value
	start, end int
	// size is roughly the bytes that the value is rendered in.
	size int
	// text is set for a long string, and children for an array or object that shows something.
	text     string
	children []span
}

// layOut returns the span of a value that starts at a place.
func layOut(v *value, start int) span {
	s := measure(v)
	s.place(start)
	return s
}

// measure puts the short members of an object first, so that the first part of a
// record says what the record is, wherever the source put its long fields.
func measure(v *value) span {
	s := span{value: v}
	if v.form == leftOut {
		return s
	}
	s.size = len(v.key) + len(`"":"",`)
	if v.form != container {
		text, isString := shownText(v)
		s.size += len(text)
		if isString && len(text) > maxUncutText {
			s.text = text
		}
		return s
	}

	var first, later []span
	showsSomething := false
	for i := range v.children {
		child := measure(&v.children[i])
		s.size += child.size
		showsSomething = showsSomething || child.value.form != leftOut
		if v.raw.Kind == jsontree.Object && !child.isShort() {
			later = append(later, child)
		} else {
			first = append(first, child)
		}
	}
	if showsSomething {
		s.children = append(first, later...)
	}
	return s
}

// shownText returns a scalar as it is shown, and whether that is a string.
func shownText(v *value) (text string, isString bool) {
	if v.form == replaced {
		return v.shown, true
	}
	return v.raw.Text, v.raw.Kind == jsontree.String
}

func (s *span) place(start int) {
	s.start = start
	s.end = start
	switch {
	case s.value.form == leftOut:
	case s.children != nil:
		for i := range s.children {
			s.children[i].place(s.end)
			s.end = s.children[i].end
		}
	default:
		s.end += max(len(s.text), 1)
	}
}

func (s *span) isShort() bool { return s.size <= maxShortValue }

// isCutAt reports whether some of the span lies on each side of a place.
func (s *span) isCutAt(at int) bool { return s.start < at && at < s.end }

// childAt returns the child that holds the unit at a place.
func (s *span) childAt(at int) *span {
	i := sort.Search(len(s.children), func(i int) bool { return s.children[i].end > at })
	return &s.children[i]
}

// slice returns a copy of the value with only what lies between two places. Values
// that are left out stay in it, for the audit record.
func (s *span) slice(from, to int) value {
	v := *s.value
	if !s.isCutAt(from) && !s.isCutAt(to) {
		return v
	}
	if s.children == nil {
		v.form = replaced
		v.shown = s.text[max(from, s.start)-s.start : min(to, s.end)-s.start]
		v.tags = taggedIn(v.key+" "+v.shown, v.tags)
		return v
	}
	v.children = nil
	for i := range s.children {
		child := &s.children[i]
		overlaps := child.start < to && from < child.end
		if overlaps || child.value.form == leftOut {
			v.children = append(v.children, child.slice(from, to))
		}
	}
	return v
}

// taggedIn returns those of some subjects whose tags stand in a text.
func taggedIn(text string, subjects []*subject) []*subject {
	unfound := map[tag.Tag]*subject{}
	for _, s := range subjects {
		unfound[s.persona.Tag] = s
	}
	var found []*subject
	for at := 0; at+tag.Length <= len(text) && len(unfound) > 0; at++ {
		candidate := tag.Tag(text[at : at+tag.Length])
		if s := unfound[candidate]; s != nil {
			found = append(found, s)
			delete(unfound, candidate)
		}
	}
	return slices.Clip(found)
}

// pathCutAt names the innermost value that a place cuts, in the catalogue's words alone.
// It is empty for a place between two fields of the record.
func (s *span) pathCutAt(at int) string {
	var path strings.Builder
	for parent := s; parent.children != nil && parent.isCutAt(at); {
		child := parent.childAt(at)
		if child.isCutAt(at) {
			path.WriteString(stepTo(parent.value, child.value))
		}
		parent = child
	}
	return strings.TrimPrefix(path.String(), ".")
}

// stepTo names a child within its parent. An index or a key that is data is not spelled out.
func stepTo(parent, child *value) string {
	switch {
	case parent.raw.Kind == jsontree.Array:
		return "[]"
	case parent.field != nil && parent.field.Kind == catalog.KindValues:
		return ".*"
	default:
		return "." + child.key
	}
}
