// Package secret gives raw values and keys a type that cannot be printed by
// accident: fmt, slog and JSON all show it as [redacted].
package secret

import (
	"fmt"
	"io"
	"log/slog"
)

const shown = "[redacted]"

// Text is a sensitive string. The zero Text is empty.
type Text struct {
	// A pointer, because fmt prints the unexported fields of an enclosing struct
	// without calling their methods, but shows a nested pointer as an address.
	value *string
}

// New wraps s.
func New(s string) Text { return Text{&s} }

// Reveal returns the value. Each call is a place where it can escape.
func (t Text) Reveal() string {
	if t.value == nil {
		return ""
	}
	return *t.value
}

// Format implements fmt.Formatter for every verb.
func (Text) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, shown) }

// LogValue implements slog.LogValuer.
func (Text) LogValue() slog.Value { return slog.StringValue(shown) }

// MarshalText implements encoding.TextMarshaler.
func (Text) MarshalText() ([]byte, error) { return []byte(shown), nil }
