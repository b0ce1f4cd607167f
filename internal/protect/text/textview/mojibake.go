package textview

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Mojibake is text whose UTF-8 bytes were each taken for a character of an older charset.
//
// The triggers are the first bytes of the characters that misreadAs knows. For the Cyrillic Р and С
// they are the second, since most Cyrillic letters share the first.
var mojibake = newDecoder("\xc3\xc4\xc6\xe2\xa0\xa1", readMojibake)

// misreadAs returns the charset in which a character is the first byte of a letter in UTF-8, or nil.
func misreadAs(first rune) *charmap.Charmap {
	switch first {
	case 'ß': // German has it before a closing quote, and it would start only a letter of N'Ko
		return nil
	case 'Р', 'С':
		return charmap.Windows1251
	case 'Ă', 'Ĺ':
		return charmap.Windows1250
	case '√', 'ƒ', '≈':
		return charmap.Macintosh
	case '├', '─', '┼':
		return charmap.CodePage437
	}
	if 'Â' <= first && first <= 'ô' {
		return charmap.Windows1252
	}
	return nil
}

func readMojibake(changes []change, s string, at int) ([]change, int) {
	start := at
	if start > 0 && !utf8.RuneStart(s[start]) {
		start--
	}
	first, _ := utf8.DecodeRuneInString(s[start:])
	charset := misreadAs(first)
	if charset == nil {
		return changes, at
	}

	encoded := make([]byte, 0, utf8.UTFMax)
	end := start
	for !utf8.FullRune(encoded) {
		r, size := utf8.DecodeRuneInString(s[end:])
		b, ok := byteIn(charset, r)
		if !ok {
			return changes, at
		}
		encoded = append(encoded, b)
		end += size
	}
	if !utf8.Valid(encoded) {
		return changes, at
	}
	return append(changes, replacement(start, end, string(encoded))), end
}

// byteIn returns the byte for a character. Latin-1, and the gaps of other charsets, give control characters for their own bytes.
func byteIn(charset *charmap.Charmap, r rune) (byte, bool) {
	if r < utf8.RuneSelf || unicode.IsControl(r) {
		return byte(r & 0xFF), true
	}
	return charset.EncodeRune(r)
}
