// Package jsontree parses JSON strictly into a tree that keeps the order of
// keys and the digits of numbers. Its errors never repeat the input.
package jsontree

import (
	"fmt"
	"io"
	"iter"
	"log/slog"
	"strings"
	"unicode/utf8"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String returns JSON's name for the type.
func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "array", "object"}[k]
}

// Node is one value. It holds raw data, so it prints as [redacted].
type Node struct {
	Kind Kind
	// Repaired is set if a string has U+FFFD in place of half a surrogate pair.
	// Different strings can then have the same Text, so it identifies nothing.
	Repaired bool
	// Key is the name of the member, within an object.
	Key string
	// Text is a string's content, and for any other kind the JSON as written.
	Text     string
	Children []Node
}

// Format implements fmt.Formatter for every verb.
func (Node) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[redacted]") }

// LogValue implements slog.LogValuer.
func (Node) LogValue() slog.Value { return slog.StringValue("[redacted]") }

// MarshalText implements encoding.TextMarshaler.
func (Node) MarshalText() ([]byte, error) { return []byte("[redacted]"), nil }

// Member returns the member of an object with that key, or nil.
func (n *Node) Member(key string) *Node {
	if n.Kind == Object {
		for i := range n.Children {
			if n.Children[i].Key == key {
				return &n.Children[i]
			}
		}
	}
	return nil
}

// IsScalar reports whether n is neither an array nor an object.
func (n *Node) IsScalar() bool { return n.Kind < Array }

// IsAbsent reports whether n is null, empty or blank.
func (n *Node) IsAbsent() bool {
	switch n.Kind {
	case String:
		return n.Text == "" || (n.Text[0] <= ' ' || n.Text[0] >= utf8.RuneSelf) && strings.TrimSpace(n.Text) == ""
	case Array, Object:
		return len(n.Children) == 0
	default:
		return n.Kind == Null
	}
}

// At yields the values that a path of keys leads to. Arrays are transparent,
// on the way and at the end.
func (n *Node) At(path []string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(path, yield) }
}

func (n *Node) walk(path []string, yield func(*Node) bool) bool {
	switch {
	case n.Kind == Array:
		for i := range n.Children {
			if !n.Children[i].walk(path, yield) {
				return false
			}
		}
		return true
	case len(path) == 0:
		return yield(n)
	}
	member := n.Member(path[0])
	return member == nil || member.walk(path[1:], yield)
}

// Scalar returns a scalar's text with 7, 7.0 and "7" made the same.
func (n *Node) Scalar() string {
	if n.Kind != Number {
		return n.Text
	}
	if whole, fraction, ok := strings.Cut(n.Text, "."); ok && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return n.Text
}
