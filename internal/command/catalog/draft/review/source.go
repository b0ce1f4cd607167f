package review

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// source finds where in a file's text a node stands. The parser gives only the
// line and column at which one starts.
type source struct {
	text string
	// lines holds the offset of each line.
	lines []int
}

// breaks are what the parser counts as the end of a line.
const breaks = "\r\n\u0085\u2028\u2029"

func newSource(text string) source {
	s := source{text, []int{0}}
	for i, r := range text {
		if strings.ContainsRune(breaks, r) && !strings.HasPrefix(text[i:], "\r\n") {
			s.lines = append(s.lines, i+utf8.RuneLen(r))
		}
	}
	return s
}

// newline returns the ending of the line that n is on, or of the one before the last.
func (s source) newline(n *yaml.Node) string {
	end := s.lines[min(n.Line, len(s.lines)-1)]
	for _, ending := range []string{"\r\n", "\r"} {
		if strings.HasSuffix(s.text[:end], ending) {
			return ending
		}
	}
	return "\n"
}

func (s source) start(n *yaml.Node) int {
	at := s.lines[min(n.Line, len(s.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// until returns the offset of the next of these characters, or of the end.
func (s source) until(at int, chars string) int {
	if i := strings.IndexAny(s.text[at:], chars); i >= 0 {
		return at + i
	}
	return len(s.text)
}

// skip passes over white space and comments.
func (s source) skip(at int) int {
	for {
		at = len(s.text) - len(strings.TrimLeft(s.text[at:], " \t"+breaks))
		if !strings.HasPrefix(s.text[at:], "#") {
			return at
		}
		at = s.until(at, breaks)
	}
}

// content returns where a node starts after its anchor and tag.
func (s source) content(n *yaml.Node) int {
	at := s.start(n)
	for at < len(s.text) && (s.text[at] == '&' || s.text[at] == '!') {
		at = s.skip(s.until(at, " \t"+breaks))
	}
	return at
}

// pairEnd returns the offset after a key and its value, which may be left out.
func (s source) pairEnd(key, value *yaml.Node) int {
	if value.Kind != yaml.ScalarNode || value.Value != "" || value.Style != 0 {
		return s.end(value)
	}
	if colon := s.skip(s.end(key)); strings.HasPrefix(s.text[colon:], ":") {
		return colon + 1
	}
	return s.end(key)
}

// end returns the offset after a node's last character.
func (s source) end(n *yaml.Node) int {
	at, last := s.content(n), len(n.Content)-1
	switch {
	case n.Kind == yaml.AliasNode:
		return at + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n, at)
	case last < 0:
		at++
	case n.Kind == yaml.MappingNode:
		at = s.pairEnd(n.Content[last-1], n.Content[last])
	default:
		at = s.end(n.Content[last])
	}
	if n.Style&yaml.FlowStyle == 0 {
		return at
	}
	if at = s.skip(at); strings.HasPrefix(s.text[at:], ",") {
		at = s.skip(at + 1)
	}
	return min(at+1, len(s.text))
}

func (s source) scalarEnd(n *yaml.Node, at int) int {
	if n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		quote := s.text[at]
		for at++; at < len(s.text); at++ {
			if quote == '"' && s.text[at] == '\\' || quote == '\'' && strings.HasPrefix(s.text[at:], "''") {
				at++
			} else if s.text[at] == quote {
				return at + 1
			}
		}
		return len(s.text)
	}
	if isBlock(n) {
		at = s.until(at, breaks)
	}
	// Folding changes only white space, so every other character is in the text as it is in the value.
	for _, r := range n.Value {
		if !unicode.IsSpace(r) {
			at = min(s.until(at, string(r))+utf8.RuneLen(r), len(s.text))
		}
	}
	return at
}

func isBlock(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// headerComment returns the comment after the | or > that starts a block of text, with the space before it.
func (s source) headerComment(n *yaml.Node) string {
	if !isBlock(n) {
		return ""
	}
	at := s.content(n)
	return strings.TrimRight(s.text[s.until(at, " \t"+breaks):s.until(at, breaks)], " \t")
}
