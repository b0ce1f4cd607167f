package marks

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	zeroWidthNonJoiner = '\u200c'
	zeroWidthJoiner    = '\u200d'
	emojiSelector      = '\ufe0f'
)

// isControl reports whether a character shows nothing of its own, or moves others.
func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// findControls returns the runs of controls in a text, other than its tabs, its line ends, and
// the one selector that follows a symbol in an emoji.
func findControls(text string) []span {
	var runs []span
	var previous rune
	for at, r := range text {
		isLayout := r == '\t' || r == '\n' || strings.HasPrefix(text[at:], "\r\n")
		isInEmoji := r == emojiSelector && unicode.IsSymbol(previous)
		previous = r
		if isLayout || isInEmoji || !isControl(r) {
			continue
		}
		continuesRun := len(runs) > 0 && runs[len(runs)-1].end == at
		if !continuesRun {
			runs = append(runs, span{start: at})
		}
		runs[len(runs)-1].end = at + utf8.RuneLen(r)
	}
	return runs
}

// onOneLine returns a real value in a form that cannot disguise the text around it. Anyone who
// can write to a source chooses such values. Line breaks and tabs become a space. Other controls
// become U+FFFD, since leaving them out could make one id look like another. Joiners stay after
// a letter that is not ASCII, where names in several scripts need them.
func onOneLine(value string) string {
	isBreak := func(r rune) bool { return unicode.IsSpace(r) && isControl(r) }
	var out strings.Builder
	var previous rune
	for _, r := range strings.Join(strings.FieldsFunc(value, isBreak), " ") {
		isJoiner := r == zeroWidthJoiner || r == zeroWidthNonJoiner
		followsScript := previous >= utf8.RuneSelf && unicode.In(previous, unicode.L, unicode.M)
		isSpelling := isJoiner && followsScript
		previous = r
		if isControl(r) && !isSpelling {
			r = unicode.ReplacementChar
		}
		out.WriteRune(r)
	}
	return out.String()
}
