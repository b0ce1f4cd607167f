package detect

import "strings"

// scheme is a national number made of digits alone.
type scheme struct {
	name   Type
	digits int
	form   string // the spelling that needs no cue, if there is one
	cue    cue
}

var schemes = [...]scheme{
	{USSSN, 9, "999-99-9999", cueSSN},
	{BRCPF, 11, "999.999.999-99", cueCPF},
	{INAadhaar, 12, "9999 9999 9999", cueAadhaar},
	{UKNHS, 10, "999 999 9999", cueNHS},
	{CASIN, 9, "999-999-999", cueSIN},
	{NLBSN, 9, "9999.99.999", cueBSN},
	{NLBSN, 8, "", cueBSN},
	{PLPESEL, 11, "", cuePESEL},
}

// valid is a switch because a call through a function value would move the digits to the heap.
func (id scheme) valid(digits []byte) bool {
	switch id.name {
	case BRCPF:
		return validCPF(digits)
	case INAadhaar:
		return validAadhaar(digits)
	case UKNHS:
		return validNHS(digits)
	case CASIN:
		return luhn(digits)
	case NLBSN:
		return validBSN(digits)
	case PLPESEL:
		return validPESEL(digits)
	default:
		return validSSN(digits) || validITIN(digits)
	}
}

func (s *scan) numericID(n *number) Span {
	for _, id := range schemes {
		k := n.groupsFor(id.digits)
		if k == 0 || s.certain && id.name != USSSN {
			continue
		}
		digits, end := n.upTo(k)
		inForm := id.form != "" && s.fits(n.start, id.form) && s.standsAlone(n.start, end) &&
			(!strings.Contains(id.form, " ") || !s.continues(n.start, end, ' '))
		var found bool
		switch {
		case s.certain:
			found = inForm && validSSN(digits) && s.at(n.start-1) != '/' && !s.cuedBefore(n.start, 2, cueOther)
		case id.name == USSSN && k == 3 && n.group[1].size() == 2:
			found = (inForm && id.valid(digits)) || s.cued(n.start, end, id.cue)
		default:
			found = id.valid(digits) && (inForm || s.cued(n.start, end, id.cue))
		}
		if found {
			return Span{n.start, end, id.name}
		}
	}
	return Span{}
}

// letteredID reads the national numbers that have letters. The run at start has
// its first digit at first.
func (s *scan) letteredID(start, first int) bool {
	var found Span
	switch first - start {
	case 0:
		// The letters of AB 12 34 56 C and X-1234567-L are a run of their own.
		if s.isAny(start-1, " -") {
			if found = s.nino(start - 3); found.End == 0 {
				found = s.dni(start - 2)
			}
		}
		if found.End == 0 {
			found = s.dni(start)
		}
		if found.End == 0 {
			found = s.ppsn(start)
		}
	case 1:
		found = s.dni(start)
	case 2:
		found = s.nino(start)
	case 3:
		if cueOf(s.slice(start, first)) == cueDNI {
			found = s.dni(first)
		}
	case 5:
		if end := start + 10; s.fits(start, "AAAAA9999A") && !s.is(end, alnum) && oneOf(s.at(start+3), "ABCFGHJLPT") {
			found = Span{start, end, INPAN}
		}
	}
	if found.End == 0 {
		return false
	}
	s.spans, s.numberEnd = append(s.spans, found), found.End
	return true
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, toUpper(c)) >= 0 }

// readDigits fills digits from i on, past one separator before any of them, and
// returns the end, or 0.
func (t source) readDigits(digits []byte, i int, separators string) int {
	for k := range digits {
		if t.isAny(i, separators) {
			i++
		}
		if !t.is(i, digit) {
			return 0
		}
		digits[k] = t[i]
		i++
	}
	return i
}

// believable decides for a number whose check letter, at i, is right, as one in
// 23 is by chance. A short hash can end in a small letter, and the word "a" can
// follow any number.
func (s *scan) believable(start, i, end int, want cue) bool {
	if s.is(end, alnum) {
		return false
	}
	doubtful := s.is(i, lower) && s.is(i, hex) || s.at(i-1) == ' ' || s.cuedBefore(start, 1, cueOther)
	return !doubtful && s.standsAlone(start, end) || s.cued(start, end, want)
}

func (s *scan) dni(start int) Span {
	digits := [8]byte{}
	var i int
	if prefix := strings.IndexByte("XYZKLM", toUpper(s.at(start))); prefix >= 0 && !s.is(start-1, alnum) {
		digits[0] = "012000"[prefix] // K, L and M count for nothing in the check
		i = s.readDigits(digits[1:], start+1, " -.")
	} else if s.is(start, digit) {
		i = s.readDigits(digits[:], start, ".")
	}
	if i == 0 {
		return Span{}
	}
	if s.isAny(i, " -") {
		i++
	}
	if toUpper(s.at(i)) != "TRWAGMYFPDXBNJZSQVHLCKE"[value(digits[:])%23] || !s.believable(start, i, i+1, cueDNI) {
		return Span{}
	}
	return Span{start, i + 1, ESDNI}
}

func (s *scan) ppsn(start int) Span {
	var digits [7]byte
	i := s.readDigits(digits[:], start, "")
	if i == 0 {
		return Span{}
	}
	if s.isAny(i, " -") {
		i++
	}
	sum, end := weighted(digits[:], 8, 7, 6, 5, 4, 3, 2), i+1
	if second := toUpper(s.at(end)); s.is(end, letter) {
		end++
		// The W, T or X of an older number is no part of the check.
		if !oneOf(second, "WTX") {
			sum += 9 * int(second-'A'+1)
		}
	}
	if toUpper(s.at(i)) != "WABCDEFGHIJKLMNOPQRSTUV"[sum%23] || !s.believable(start, i, end, cuePPSN) {
		return Span{}
	}
	return Span{start, end, IEPPSN}
}

// nino reads a National Insurance number, which has no checksum: only some
// prefixes are issued.
func (s *scan) nino(start int) Span {
	var digits [6]byte
	if !s.fits(start, "AA") || s.is(start-1, alnum) {
		return Span{}
	}
	i := s.readDigits(digits[:], start+2, " -")
	if i == 0 {
		return Span{}
	}
	if s.isAny(i, " -") {
		i++
	}
	if !oneOf(s.at(i), "ABCD") || s.is(i+1, alnum) {
		return Span{}
	}
	// In small letters it could be a hash, or "at 12 34 56 a".
	prefix := strings.ToUpper(s.slice(start, start+2))
	plain := s.classOf(start, i+1)&lower == 0 || i == start+8 && !s.fits(start, "xx")
	inUse := plain && !oneOf(prefix[0], "DFIQUV") && !oneOf(prefix[1], "DFIOQUV") &&
		!strings.Contains("BG GB KN NK NT TN ZZ", prefix)
	if inUse && !s.cuedBefore(start, 1, cueOther) || s.cued(start, i+1, cueNINO) {
		return Span{start, i + 1, UKNINO}
	}
	return Span{}
}
