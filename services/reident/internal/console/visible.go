package console

import (
	"fmt"
	"strings"
	"unicode"
)

// run is a piece of a text as a page shows it: ordinary characters, or one invisible character.
type run struct {
	Text string
	// Code names an invisible character, such as U+202E. The page shows it in the character's place.
	Code string
}

// isInvisible reports whether a character shows nothing itself. Such characters can
// reorder the text around them, or carry data that a reader does not see.
func isInvisible(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// runs splits a text at its invisible characters.
func runs(text string) []run {
	var all []run
	var ordinary strings.Builder
	flush := func() {
		if ordinary.Len() > 0 {
			all = append(all, run{Text: ordinary.String()})
			ordinary.Reset()
		}
	}
	for _, r := range text {
		if !isInvisible(r) {
			ordinary.WriteRune(r)
			continue
		}
		flush()
		all = append(all, run{Code: fmt.Sprintf("%U", r)})
	}
	flush()
	return all
}
