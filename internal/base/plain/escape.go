package plain

import (
	"fmt"
	"io"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escape writes as \uXXXX each character that could drive a terminal, or hide or
// reorder text: controls other than the line feed and the tab, format characters,
// and line separators. A byte that is not UTF-8 becomes U+FFFD.
//
// That is JSON's own escape, and JSON has these characters only within strings. So
// JSON whose lines end in line feeds stays valid, and means the same.
func Escape(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if !isUnsafe(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func isUnsafe(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Writer passes on what it is given through Escape. It is safe for concurrent use.
type Writer struct {
	out io.Writer
	mu  sync.Mutex
	// partial is the start of a character that the next write has to complete.
	partial []byte
}

// NewWriter returns a Writer to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := append(w.partial, data...)
	whole := wholeCharacters(text)
	escaped := Escape(text[:whole])
	w.partial = append(text[:0], text[whole:]...)
	if _, err := w.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(data), nil
}

// wholeCharacters returns the length of text, less any last character that is not yet complete.
func wholeCharacters(text []byte) int {
	for i := max(0, len(text)-utf8.UTFMax+1); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
