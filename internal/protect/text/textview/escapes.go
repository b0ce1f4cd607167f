package textview

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	escapes         = newDecoder(`%\&`, byCharacter(readEscape))
	backslashes     = newDecoder(`\`, byCharacter(backslash))
	octalEscapes    = newDecoder(`\`, byCharacter(readOctal))
	repeatedEscapes = newDecoder("%&", readRepeatedEscape)
)

// readEscape decodes one layer of a percent, backslash or HTML escape.
func readEscape(s string) (rune, int) {
	switch s[0] {
	case '\\':
		return backslash(s)
	case '&':
		return entity(s)
	}
	if strings.HasPrefix(s, "%u") {
		return codeUnits(s, "%u")
	}
	return encodedBytes(s, "%")
}

// readRepeatedEscape undoes in one step an escape that was applied to itself many times, as in
// %2525252525 or &amp;amp;amp;amp;amp;. Backslashes need no such help, since they double with each layer.
func readRepeatedEscape(changes []change, s string, at int) ([]change, int) {
	layer := "25"
	if s[at] == '&' {
		layer = "amp;"
	}
	end := at + 1
	layers := 0
	for strings.HasPrefix(s[end:], layer) {
		end += len(layer)
		layers++
	}
	if layers <= maxLayers {
		return changes, end
	}
	return append(changes, replacement(at, end, s[at:at+1])), end
}

func backslash(s string) (rune, int) {
	if len(s) < 2 {
		return 0, 0
	}
	switch s[1] {
	case '"', '\'', '\\', '/':
		return rune(s[1]), 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'u':
		return codeUnits(s, `\u`)
	case 'x':
		return encodedBytes(s, `\x`)
	}
	return 0, 0
}

// encodedBytes reads one character written byte by byte in hexadecimal. A byte
// that begins no UTF-8 sequence is read as Latin-1, as older systems write it.
func encodedBytes(s, prefix string) (rune, int) {
	var buf [utf8.UTFMax]byte
	n, step := 0, len(prefix)+2
	for n < len(buf) && !utf8.FullRune(buf[:n]) {
		b, ok := hexAfter(s[n*step:], prefix, 2)
		if !ok {
			break
		}
		buf[n] = byte(b & 0xFF)
		n++
	}
	if n == 0 {
		return 0, 0
	}
	if r, size := utf8.DecodeRune(buf[:n]); size > 1 {
		return r, size * step
	}
	return rune(buf[0]), step
}

// readOctal reads one character beyond ASCII whose UTF-8 bytes are written in octal, as Git and C write them.
func readOctal(s string) (rune, int) {
	const step = len(`\303`)
	encoded := make([]byte, 0, utf8.UTFMax)
	for rest := s; !utf8.FullRune(encoded); rest = rest[step:] {
		if len(rest) < step || rest[0] != '\\' || !isDigit(rest[1]) {
			return 0, 0
		}
		b, err := strconv.ParseUint(rest[1:step], 8, 8)
		if err != nil {
			return 0, 0
		}
		encoded = append(encoded, byte(b))
	}
	r, size := utf8.DecodeRune(encoded)
	if size == 1 {
		return 0, 0
	}
	return r, size * step
}

// codeUnits reads one character written as one or two UTF-16 code units.
func codeUnits(s, prefix string) (rune, int) {
	step := len(prefix) + 4
	r, ok := hexAfter(s, prefix, 4)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, step
	}
	low, _ := hexAfter(s[step:], prefix, 4)
	if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
		return r, 2 * step
	}
	return r, step
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	if len(s) < len(prefix)+digits || !strings.HasPrefix(s, prefix) {
		return 0, false
	}
	var r rune
	for i := range digits {
		d := hexDigit(s[len(prefix)+i])
		if d < 0 {
			return 0, false
		}
		r = r<<4 | d
	}
	return r, true
}

func hexDigit(c byte) rune {
	switch {
	case '0' <= c && c <= '9':
		return rune(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return rune(c|0x20-'a') + 10
	}
	return -1
}

// maxEntity is the length of HTML's longest entity.
const maxEntity = 33

// entity reads a character reference. A named one needs its semicolon, or the
// query string a=1&copy=2 would lose a key.
func entity(s string) (rune, int) {
	s = s[:min(len(s), maxEntity)]
	end := 1
	numeric := strings.HasPrefix(s, "&#")
	if numeric {
		base := rune(10)
		if end = 2; len(s) > end && s[end]|0x20 == 'x' {
			base, end = 16, 3
		}
		for end < len(s) && hexDigit(s[end]) >= 0 && hexDigit(s[end]) < base {
			end++
		}
	} else {
		for end < len(s) && (hexDigit(s[end]) >= 0 || 'a' <= s[end]|0x20 && s[end]|0x20 <= 'z') {
			end++
		}
	}
	if end < len(s) && s[end] == ';' {
		end++
	} else if !numeric {
		return 0, 0
	}
	decoded := html.UnescapeString(s[:end])
	if r, size := utf8.DecodeRuneInString(decoded); size == len(decoded) {
		return r, end
	}
	return 0, 0
}
