package detect

import "strings"

// Checksum is the check that told a value from other numbers of its form. Some of those
// pass it too, by chance.
type Checksum struct{ of Type }

// ChecksumOf returns the checksum on which a span of Certain rests. It is false if the
// span has none, or if the text also says what the value is.
func ChecksumOf(text string, s Span) (Checksum, bool) {
	checksum := Checksum{of: s.Type}
	// A span that was joined with another is more than a number of the form.
	if hasForm, _ := checksum.test(text[s.Start:s.End]); !hasForm {
		return Checksum{}, false
	}
	const labelWords = 3
	isCalledCard := s.Type == Card && source(text).cuedBefore(s.Start, labelWords, cueCard)
	before := text[max(0, s.Start-labelWords*bytesPerWord):s.Start]
	isCalledIBAN := s.Type == IBAN && strings.Contains(strings.ToLower(before), "iban")
	if isCalledCard || isCalledIBAN {
		return Checksum{}, false
	}
	return checksum, true
}

// PassRate returns the share of arbitrary numbers that pass.
func (c Checksum) PassRate() float64 {
	if c.of == IBAN {
		return 1.0 / 97
	}
	return 1.0 / 10
}

// Rejects reports whether a text has the form that the checksum is for, and fails it.
func (c Checksum) Rejects(text string) bool {
	hasForm, passes := c.test(text)
	return hasForm && !passes
}

func (c Checksum) test(text string) (hasForm, passes bool) {
	compact := source(withoutSeparators.Replace(text))
	switch c.of {
	case Card:
		hasForm = compact.skip(0, digit) == len(compact)
		return hasForm, hasForm && luhn([]byte(compact))
	case IBAN:
		hasForm = compact.is(0, letter) && compact.is(1, letter) && compact.fits(2, "99") && compact.skip(0, alnum) == len(compact)
		return hasForm, hasForm && validIBAN(string(compact))
	default:
		return false, false
	}
}

var withoutSeparators = strings.NewReplacer(" ", "", "-", "", ".", "")

// validIBAN takes letters and digits alone.
func validIBAN(iban string) bool {
	remainder := 0
	for _, c := range []byte(iban[4:] + iban[:4]) {
		remainder = mod97(remainder, c)
	}
	return remainder == 1
}
