package textview

import (
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

var (
	quotedPrintable = newDecoder("=", readQuotedPrintable)
	encodedWords    = newDecoder("=", readEncodedWords)
)

const (
	quotedByteLength = len("=C3")
	// maxAccented is the most letters beyond ASCII that a Western word has in a row.
	maxAccented = 3
)

// readQuotedPrintable reads a soft line break, or a character in UTF-8 or else in Windows-1252.
func readQuotedPrintable(changes []change, s string, at int) ([]change, int) {
	nextLine, isSoftBreak := afterLineBreak(s, at+1)
	if isSoftBreak {
		return append(changes, replacement(at, nextLine, "")), nextLine
	}

	encoded, ends := quotedBytes(s, at)
	if len(encoded) == 0 {
		return changes, at
	}
	next := ends[len(ends)-1]
	if len(encoded) == 1 && isAssignment(s, at) {
		return changes, next
	}
	if isOtherCharset(encoded) {
		return append(changes, unreadable(at, next)), next
	}
	for len(encoded) > 0 {
		r, size := utf8.DecodeRune(encoded)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(encoded[0])
		}
		changes = append(changes, replacement(at, ends[size-1], string(r)))
		at = ends[size-1]
		encoded = encoded[size:]
		ends = ends[size:]
	}
	return changes, next
}

// quotedBytes reads a run of escaped bytes, which a soft line break may cut anywhere. It also returns where each ends.
func quotedBytes(s string, at int) (encoded []byte, ends []int) {
	for {
		b, ok := hexAfter(s[at:], "=", 2)
		if !ok {
			return encoded, ends
		}
		at += quotedByteLength
		encoded = append(encoded, byte(b&0xFF))
		ends = append(ends, at)
		if byteAt(s, at) != '=' {
			return encoded, ends
		}
		nextLine, isSoftBreak := afterLineBreak(s, at+1)
		if isSoftBreak {
			at = nextLine
		}
	}
}

// isAssignment reports whether a lone escape is more likely a key and its value, as in card=4012 or mode=edit.
func isAssignment(s string, at int) bool {
	digits := s[at+1 : at+quotedByteLength]
	if digits == "3D" { // the equals sign itself
		return false
	}
	isWordStart := isLower(digits[0]) && isLower(digits[1])
	numberEnd := skip(s, at+quotedByteLength, isDigit)
	_, isBeforeEscape := hexAfter(s[numberEnd:], "=", 2) // as in card=204556=207382
	isNumberStart := isLetter(byteAt(s, at-1)) && numberEnd > at+quotedByteLength && !isBeforeEscape
	return isWordStart || isNumberStart
}

// isOtherCharset reports whether bytes are neither UTF-8 nor likely to be Western text.
func isOtherCharset(encoded []byte) bool {
	invalid := 0
	for len(encoded) > 0 {
		r, size := utf8.DecodeRune(encoded)
		if r == utf8.RuneError && size == 1 {
			invalid++
		}
		encoded = encoded[size:]
	}
	return invalid > maxAccented
}

var wordDecoder = mime.WordDecoder{
	CharsetReader: func(charset string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	},
}

// readEncodedWords reads a run of MIME encoded words as one, since a name or a character may be split between two.
func readEncodedWords(changes []change, s string, at int) ([]change, int) {
	var text strings.Builder
	isReadable := true
	end := at
	for start := at; ; start = skip(s, end, isSpace) {
		length := encodedWordLength(s[start:])
		if length == 0 {
			break
		}
		end = start + length
		word, err := wordDecoder.Decode(s[start:end])
		isReadable = isReadable && err == nil
		text.WriteString(word)
	}
	switch {
	case end == at:
		return changes, at
	case isReadable && isText(text.String()):
		return append(changes, replacement(at, end, text.String())), end
	}
	return append(changes, unreadable(at, end)), end
}

// encodedWordLength returns the length of the =?charset?B?text?= that s starts with, or 0.
func encodedWordLength(s string) int {
	if !strings.HasPrefix(s, "=?") {
		return 0
	}
	isInField := func(c byte) bool { return c != '?' && c != '\n' }
	charsetEnd := skip(s, len("=?"), isInField)
	textStart := min(charsetEnd+len("?B?"), len(s))
	method := strings.ToUpper(s[charsetEnd:textStart])
	if method != "?B?" && method != "?Q?" {
		return 0
	}
	textEnd := skip(s, textStart, isInField)
	if !strings.HasPrefix(s[textEnd:], "?=") {
		return 0
	}
	return textEnd + len("?=")
}
