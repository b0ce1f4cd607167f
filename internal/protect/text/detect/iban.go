package detect

import "strings"

// ibanCountries gives each country's IBAN length; n marks one with only digits
// after the country code.
const ibanCountries = "AD24 AE23n AL28 AO25n AT20n AZ28 BA20n BE16n BG22 BH22 BI27n BR29 BY28 CH21 CR22n CY28 CZ24n " +
	"DE22n DJ27n DK18n DO28 DZ26n EE20n EG29n ES24n FI18n FK18 FO18n FR27 GB22 GE22 GI23 GL18n GR27 GT28 HN28 HR21n " +
	"HU28n IE22 IL23n IQ23 IR26n IS26n IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20n LU20 LV21 LY25n MA28n MC27 MD24 " +
	"ME22n MK19 MN20n MR27n MT31 MU30 NI28 NL18 NO15n OM23 PK24 PL28n PS29 PT25n QA29 RO24 RS22n RU33 SA24 SC31 " +
	"SD18n SE24n SI19n SK24n SM27 SO23n ST25n SV28 TL23n TN24n TR26 UA29 VA22n VG24 XK20n YE30"

type ibanForm struct {
	length int
	body   class
}

var ibanForms = func() map[[2]byte]ibanForm {
	forms := map[[2]byte]ibanForm{}
	for entry := range strings.FieldsSeq(ibanCountries) {
		form := ibanForm{length: value([]byte(entry[2:4])), body: alnum}
		if strings.HasSuffix(entry, "n") {
			form.body = digit
		}
		forms[[2]byte{entry[0], entry[1]}] = form
	}
	return forms
}()

// iban reads an IBAN whose check digits stand at check, in a run that begins at
// run. The country's length says where it ends, so no following word is taken.
func (s *scan) iban(run, check int) bool {
	start := check - 2
	if start != run && !s.hasFold(start-len("iban"), "iban") || !s.fits(check, "99") {
		return false
	}
	form, ok := ibanForms[[2]byte{toUpper(s.at(start)), toUpper(s.at(start + 1))}]
	if !ok {
		return false
	}
	// A Turkish account number may have letters, but a safe field that holds one must not start to be refused.
	if s.certain && s.hasFold(start, "TR") {
		form.body = digit
	}
	end, remainder, digits := check+2, 0, 0
	for range form.length - 4 {
		if end = s.skipUpTo(end, space, 2); s.isAny(end, "-.") {
			end = s.skipUpTo(end+1, blank, 1)
		}
		if !s.is(end, form.body) {
			return false
		}
		if s.is(end, digit) {
			digits++
		}
		remainder = mod97(remainder, s.at(end))
		end++
	}
	for i := start; i < check+2; i++ {
		remainder = mod97(remainder, s.at(i))
	}
	// One random token in 97 has the checksum, but not this share of digits as well.
	if remainder != 1 || s.is(end, digit) || s.certain && (s.is(end, letter) || 2*digits < form.length-4) {
		return false
	}
	s.add(start, end, IBAN)
	s.numberEnd = end
	return true
}
