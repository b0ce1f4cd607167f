package marks

import (
	"regexp"
	"slices"
)

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// spansOf returns where a pattern matches. If the pattern has a group, that is what counts.
func spansOf(pattern *regexp.Regexp, text string) []span {
	var spans []span
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		last := match[len(match)-2:]
		spans = append(spans, span{last[0], last[1]})
	}
	return spans
}

// merge puts spans in order, and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, s := range spans {
		last := len(merged) - 1
		if last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
			continue
		}
		merged = append(merged, s)
	}
	return merged
}

// coverage says of each byte of a text whether some span has it.
type coverage []bool

func (c coverage) add(s span) {
	for i := s.start; i < s.end; i++ {
		c[i] = true
	}
}

func (c coverage) overlaps(s span) bool { return slices.Contains(c[s.start:s.end], true) }

// gapsIn returns the parts of a span that are not covered.
func (c coverage) gapsIn(s span) []span {
	var gaps []span
	for i := s.start; i < s.end; i++ {
		if c[i] {
			continue
		}
		if i == s.start || c[i-1] {
			gaps = append(gaps, span{start: i})
		}
		gaps[len(gaps)-1].end = i + 1
	}
	return gaps
}
