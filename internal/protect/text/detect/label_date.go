package detect

import (
	"regexp"
	"strings"
)

// maxDate is the most bytes of a written date.
const maxDate = 64

// writtenDate matches a whole date. The label has said that a date follows, so any word may be the month.
var writtenDate = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d?(?: ?[日일号])?`,
	`\d\d?年 ?\d\d?月 ?\d\d?日?`, // the year of an era
	`\d{4}[-./ ] ?\d\d?[-./ ] ?\d\d?`,
	`\d\d?[-./\\ ] ?\d\d?[-./\\ ] ?(?:\d{4}|\d\d)\b`,
	`\d\d?(?:st|nd|rd|th|er|º)?[-./ ]{0,2}(?:of |de )?[\pL\pM]+[-./, ]{0,2}(?:de |del )?(?:\d{4}|'?\d\d)\b`,
	`[\pL\pM]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}\b`,
	`\d{4}[-. ]{1,2}\pL{3,}[-. ]{1,2}\d\d?\b`,
	`(?:\d{8}|\d{6})\b`,
}, "|") + `)`)

// dateAt returns the date that starts at i, if there is one.
func (t source) dateAt(i int) extent {
	// Each form has a digit in its first word or directly after it. That spares most words the expression.
	afterWord := t.leadWordEnd(i)
	if !strings.ContainsAny(t.slice(afterWord, afterWord+3), "0123456789") {
		return extent{}
	}
	return extent{i, i + len(writtenDate.FindString(t.slice(i, i+maxDate)))}
}

// birthDateBefore reads a date that its label follows, as in "14.03.1961 г.р." and "1961年3月14日生".
func (s *scan) birthDateBefore(l label) {
	for i := max(s.valueEnd, l.start-maxDate/2); i < l.start; i++ {
		if !s.is(i, digit) || s.is(i-1, digit) {
			continue
		}
		if date := s.dateAt(i); date.end >= l.start-1 && s.addValue(date, BirthDate) {
			return
		}
	}
}
