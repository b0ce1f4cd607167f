package scrub

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

// resolve turns hits and detected spans, which may overlap in any way, into
// edits that do not. No letter or digit of any of them is left outside an edit,
// unless it is part of a kept value.
func resolve(text string, hits []hit, detected []detect.Span) []hit {
	if len(hits) == 0 && len(detected) == 0 {
		return nil
	}
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(a.role, b.role))
	})
	kept, hits := withoutKept(hits)
	chosen, remains := choose(hits)

	var whole []hit // redactions that take with them every hit they touch
	for _, d := range detected {
		span := hit{start: d.Start, end: d.End, standIn: redaction}
		if covers(kept, trimmed(text, span)) {
			continue
		}
		under := overlapping(chosen, span)
		switch rest := uncovered(text, span, under); {
		case len(under) == 0, slices.ContainsFunc(under, showsTrueDate):
			whole = append(whole, span)
		case isLabelled(d.Type) && slices.ContainsFunc(under, isUnknownDate):
			// Shifted, a date of birth would still show roughly, and so would a sort code that reads as a date.
			whole = append(whole, span)
		case d.Type == similarName && isEscapeAndName(span, under):
		case d.Type == detect.Secret && !covers(under, span):
			whole = append(whole, span)
		case len(rest) == 0 && (len(under) == 1 || isWordy(d.Type)):
		case len(under) == 1 && under[0].kind == Phone && d.Type == detect.Phone && isDiallingPrefix(text, span, under[0]):
			under[0].start = span.start
		case isWordy(d.Type) && slices.ContainsFunc(under, func(h hit) bool { return h.role == value }):
			// The known name or street is sure, and the words beside it are a guess.
			remains = append(remains, span)
		default:
			whole = append(whole, span)
		}
	}
	edits := append(slices.Clone(chosen), whole...)
	for _, span := range unite(remains) {
		edits = append(edits, uncovered(text, span, overlapping(chosen, span))...)
	}
	return unite(edits)
}

// showsTrueDate reports whether a hit's replacement may be the very date that it replaces.
func showsTrueDate(h hit) bool { return h.role == unknownDate && h.isCoarse }

func isUnknownDate(h hit) bool { return h.role == unknownDate }

// isLabelled reports whether a label in the text has said what a value of this type is.
func isLabelled(t detect.Type) bool {
	return t == detect.BirthDate || t == detect.IDNumber || t == detect.Secret
}

func isWordy(t detect.Type) bool {
	return t == detect.Person || t == detect.StreetAddress || t == detect.Place || t == secondaryMatch || t == similarName
}

// isDiallingPrefix reports whether a detected number is a known one with only a
// calling code or trunk prefix more.
func isDiallingPrefix(text string, span, known hit) bool {
	if span.start >= known.start || span.end > known.end {
		return false
	}
	prefix := text[span.start:known.start]
	return strings.Contains(prefix, "+") && len(keyOf(prefix)) <= 4 && len(keyOf(text[known.start:known.end])) > 8
}

// withoutKept sets the kept values apart, and drops what is only a piece of one.
func withoutKept(sorted []hit) (kept, rest []hit) {
	for _, h := range sorted {
		if h.keep && (len(kept) == 0 || h.end > kept[len(kept)-1].end) {
			kept = append(kept, h)
		}
	}
	return kept, slices.DeleteFunc(sorted, func(h hit) bool {
		if h.keep || h.role == value {
			return h.keep
		}
		k, ok := covering(kept, h)
		return ok && (h.role.isUnknown() || k.end-k.start > h.end-h.start)
	})
}

// choose takes the leftmost and longest hits, and returns too those that stick out of them.
func choose(sorted []hit) (chosen, passed []hit) {
	for _, h := range sorted {
		if len(chosen) == 0 || h.start >= chosen[len(chosen)-1].end {
			chosen = append(chosen, h)
			continue
		}
		last := &chosen[len(chosen)-1]
		switch {
		case h.role.isUnknown() && h.end <= last.end:
		case h.start == last.start && h.end == last.end:
			last.standIn = last.or(h.standIn)
		case last.role == unknownDate && h.role == value:
			// Whatever becomes of the date may still show the value.
			last.role, last.standIn = value, redaction
		}
		if h.end > last.end {
			passed = append(passed, h)
		}
	}
	return chosen, passed
}

// covering finds the hit that holds h, among hits whose starts and ends both ascend.
func covering(sorted []hit, h hit) (hit, bool) {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i].start > h.start }) - 1
	if i < 0 || sorted[i].end < h.end {
		return hit{}, false
	}
	return sorted[i], true
}

func covers(sorted []hit, h hit) bool {
	_, ok := covering(sorted, h)
	return ok
}

func overlapping(sorted []hit, h hit) []hit {
	from := sort.Search(len(sorted), func(i int) bool { return sorted[i].end > h.start })
	to := sort.Search(len(sorted), func(i int) bool { return sorted[i].start >= h.end })
	return sorted[from:max(from, to)]
}

// uncovered returns redactions for the words of span that lie outside the hits under it.
func uncovered(text string, span hit, under []hit) (pieces []hit) {
	add := func(start, end int) {
		if start < end && hasWord(text[start:end]) {
			pieces = append(pieces, trimmed(text, hit{start: start, end: end, standIn: redaction}))
		}
	}
	from := span.start
	for _, h := range under {
		add(from, h.start)
		from = h.end
	}
	add(from, span.end)
	return pieces
}

// trimmed returns h without the spaces and punctuation at its ends. What may be
// part of an escape stays in.
func trimmed(text string, h hit) hit {
	isEdge := func(r rune) bool { return !fold.IsWordRune(r) && !strings.ContainsRune(`%&\;`, r) }
	h.start = h.end - len(strings.TrimLeftFunc(text[h.start:h.end], isEdge))
	h.end = h.start + len(strings.TrimRightFunc(text[h.start:h.end], isEdge))
	return h
}

// unite sorts hits and makes one redaction of any that overlap.
func unite(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.start, b.start) })
	out := hits[:0]
	for _, h := range hits {
		if n := len(out); n > 0 && h.start < out[n-1].end {
			out[n-1] = hit{start: out[n-1].start, end: max(out[n-1].end, h.end), standIn: redaction}
		} else {
			out = append(out, h)
		}
	}
	return out
}

// withinText makes another process's spans safe to cut the text by: inside it,
// and widened to whole characters.
func withinText(text string, spans []detect.Span) (safe []detect.Span) {
	for _, s := range spans {
		s.Start, s.End = max(s.Start, 0), min(s.End, len(text))
		if s.Start >= s.End {
			continue
		}
		for s.Start > 0 && !utf8.RuneStart(text[s.Start]) {
			s.Start--
		}
		for s.End < len(text) && !utf8.RuneStart(text[s.End]) {
			s.End++
		}
		safe = append(safe, s)
	}
	return safe
}
