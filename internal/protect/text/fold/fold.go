// Package fold reduces the spellings of a text to one: no case, no accents, no
// compatibility forms, no invisible characters.
//
// Tokens are keyed on folded values, so what this package returns for a given
// input is part of pseudonym algorithm 1 and must not change.
package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// unaccented spells the Latin letters that Unicode does not decompose.
var unaccented = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ħ': "h", 'ς': "σ",
}

// String returns s in lower case, without accents or invisible characters.
// Marks that tell letters apart in other scripts are kept, decomposed.
func String(s string) string {
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range norm.NFKD.String(s) {
		if isAccent(r) || unicode.Is(unicode.Cf, r) {
			continue
		}
		r = unicode.ToLower(r)
		if plain, ok := unaccented[r]; ok {
			b.WriteString(plain)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Words returns the folded runs of letters and digits in s.
func Words(s string) []string {
	return strings.FieldsFunc(String(s), func(r rune) bool { return !IsWordRune(r) })
}

// IsWordRune reports whether r can be part of a word.
func IsWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 0 && IsWordByte(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// IsWordByte reports whether c is an ASCII letter or digit.
func IsWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

// IsUnspaced reports whether r belongs to a script in which a word can end
// without a space, so that every character boundary may be a word boundary.
func IsUnspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func isAccent(r rune) bool { return 0x0300 <= r && r <= 0x036F }

// IsASCII reports whether s has no byte beyond ASCII.
func IsASCII(s string) bool {
	var all byte
	for ; len(s) >= 8; s = s[8:] {
		all |= s[0] | s[1] | s[2] | s[3] | s[4] | s[5] | s[6] | s[7]
	}
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
