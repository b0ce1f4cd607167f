package textview

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/protect/text/fold"
)

const zeroWidthSpace = "\u200b"

var (
	// multibyteStarts are the bytes that begin a character beyond ASCII.
	multibyteStarts = byteRange(0xC2, 0xF4)

	lookAlikes      = newDecoder(lookAlikeStarts(), byCharacter(readLookAlike))
	zeroWidthSpaces = newDecoder(zeroWidthSpace[:1], byCharacter(readZeroWidthSpace))
)

// lookAlikeStarts returns the bytes that may begin a look-alike. Those of most alphabets begin none.
func lookAlikeStarts() string {
	const firstOfThreeBytes = 0x800
	starts := byteRange(0xE0, 0xF4)
	for r := rune(utf8.RuneSelf); r < firstOfThreeBytes; r++ {
		if plain(r) != r {
			starts += string(r)[:1]
		}
	}
	return starts
}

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
