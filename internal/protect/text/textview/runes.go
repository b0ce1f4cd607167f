package textview

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

const zeroWidthSpace = "\u200b"

var (
	// multibyteStarts are the bytes that begin a character beyond ASCII.
	multibyteStarts = byteRange(0xC2, 0xF4)

	lookAlikes      = newDecoder(multibyteStarts, byCharacter(readLookAlike))
	zeroWidthSpaces = newDecoder(zeroWidthSpace[:1], byCharacter(readZeroWidthSpace))
	// mojibake starts with a character from Â to ô, and in UTF-8 each of those starts with this byte.
	mojibake = newDecoder("\xc3", byCharacter(readMojibake))
)

// simplified returns the view with look-alike characters made plain.
func (v View) simplified() View {
	if fold.IsASCII(v.Text) {
		return v
	}
	return v.rewrite(lookAlikes).View
}

func readLookAlike(s string) (rune, int) {
	r, size := utf8.DecodeRuneInString(s)
	if p := plain(r); p != r {
		return p, size
	}
	return 0, 0
}

func readZeroWidthSpace(s string) (rune, int) {
	if strings.HasPrefix(s, zeroWidthSpace) {
		return ' ', len(zeroWidthSpace)
	}
	return 0, 0
}

// readMojibake reads a character whose UTF-8 bytes were each taken for a character of Windows-1252 or Latin-1.
func readMojibake(s string) (rune, int) {
	if strings.HasPrefix(s, "ß") { // German has it before a closing quote, and it would start only a letter of N'Ko
		return 0, 0
	}
	encoded := make([]byte, 0, utf8.UTFMax)
	end := 0
	for !utf8.FullRune(encoded) {
		r, size := utf8.DecodeRuneInString(s[end:])
		b, ok := westernByte(r)
		if !ok {
			return 0, 0
		}
		encoded = append(encoded, b)
		end += size
	}
	r, size := utf8.DecodeRune(encoded)
	if size == 1 {
		return 0, 0
	}
	return r, end
}

// westernByte returns the byte for a character in Latin-1 or else in Windows-1252.
func westernByte(r rune) (byte, bool) {
	if r <= unicode.MaxLatin1 {
		return byte(r & 0xFF), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

// plain returns the ASCII character that r looks like, nothing, or r itself.
func plain(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛', 'ʼ', '′', '´':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	case '−', '⁃':
		return '-'
	case '﹫':
		return '@'
	case '․':
		return '.'
	case 0x85, 0x2028, 0x2029:
		return '\n'
	case 0x034F, 0x115F, 0x1160, 0x3164, 0xFFA0: // the grapheme joiner and the Hangul fillers
		return nothing
	}
	switch {
	case r < 0xA0, 0xC0 <= r && r < 0x0580, 0x4E00 <= r && r <= 0x9FFF:
		return r
	case 0xFF01 <= r && r <= 0xFF5E:
		return r - 0xFF01 + '!'
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return nothing
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Pd, r):
		return '-'
	case unicode.IsDigit(r):
		return asciiDigit(r)
	}
	return r
}

// asciiDigit relies on Unicode laying out every script's digits from 0 to 9.
func asciiDigit(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}
