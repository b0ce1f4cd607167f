package detect

import "strings"

// nationalPhone finds a number without a plus sign by its layout, by the words
// around it, or by the numbering plan of a home region.
func (s *scan) nationalPhone(n *number) {
	before := n.start - 1
	if s.isAny(before, "$#") || s.isAny(before, "-_/,:") && s.is(before-1, digit) && before > s.numberEnd ||
		s.isAny(before, "-_") && s.is(before-1, letter) && !s.cuedBefore(n.start, 1, cuePhone) {
		return
	}
	if end := s.dateEnd(n); end > 0 {
		s.numberEnd = end
		return
	}
	cued, other := s.cuedBefore(n.start, 6, cuePhone|cueContact) || s.isSomeonesNumber(n.start), s.cuedBefore(n.start, 2, cueOther|cueVersion)
	longest := min(n.groups, maxPhoneGroups)
	for k := longest; k > 1 && n.group[k-1].total >= minPhoneDigits && !other; k-- {
		if s.canEndPhone(n, k) && s.hasPhoneLayout(n, k) {
			s.addPhone(n.start, n.group[k-1].end)
			return
		}
	}
	for k := longest; k > 0 && n.group[k-1].total >= minPhoneDigits; k-- {
		if s.canEndPhone(n, k) && s.isLikelyPhone(n, k, cued, other) {
			s.addPhone(n.start, n.group[k-1].end)
			return
		}
	}
}

// dateEnd returns the end of the date that n begins with, or 0.
func (s *scan) dateEnd(n *number) int {
	if n.groups < 3 {
		return 0
	}
	a, b, c := n.group[0], n.group[1], n.group[2]
	separator := s.at(a.end)
	if !s.isAny(a.end, "-./") || s.at(b.end) != separator || b.size() > 2 || s.at(c.end) == separator && s.is(c.end+1, digit) {
		return 0
	}
	if s.isYear(a) && c.size() <= 2 || a.size() <= 2 && (s.isYear(c) || c.size() == 2) {
		return c.end
	}
	return 0
}

func (s *scan) isYear(g group) bool {
	return g.size() == 4 && (s.has(g.start, "19") || s.has(g.start, "20"))
}

// canEndPhone reports whether a phone number could stop after k groups.
func (s *scan) canEndPhone(n *number, k int) bool {
	digits, end := n.upTo(k)
	switch {
	case len(digits) > maxPhoneDigits, s.at(end) == '%', s.isAny(end, "-./") && s.is(end+1, digit) && n.group[k-1].size() < 4:
		return false
	case s.isAny(end, "-.") && s.is(end+1, digit), s.fits(end, ",99") && !s.is(end+3, digit):
		return false
	case s.is(end, letter):
		return s.fits(end+1, "9") && s.at(end) == 'x' || s.hasFold(end, "ext")
	case k == 2 && s.isYear(n.group[0]) && s.isYear(n.group[1]):
		return false
	}
	// A single point is a decimal point.
	return k == 1 || s.at(n.group[k-2].end) != '.' || k > 2 && s.at(n.group[k-3].end) != ' ' || n.digits[0] == '0' && n.group[0].size() > 1
}

// hasPhoneLayout knows the layouts that little else has.
func (s *scan) hasPhoneLayout(n *number, k int) bool {
	digits, end := n.upTo(k)
	area := n.group[0]
	switch {
	case s.at(n.start-1) == '(' && s.at(area.end) == ')':
		return 2 <= area.size() && area.size() <= 5 && !s.isYear(area) && 8 <= len(digits) && len(digits) <= 11
	case digits[0] == '0' && s.fits(n.start-4, "999 ") && n.start-1 > s.numberEnd: // the middle of a longer series
		return false
	case s.has(n.start, "00"):
		groups, exact := s.dialled(n, 2)
		return exact && groups == k && len(digits) >= 11
	case digits[0] == '0':
		// A trunk prefix; but 02134-1234 is a ZIP code.
		isZIP := len(digits) == 9 && s.fits(n.start, "99999-9999")
		return area.size() >= 2 && area.size() <= 5 && 9 <= len(digits) && len(digits) <= 12 && !isZIP && !s.fits(end, " 9999")
	}
	// The North American layout, with or without its 1.
	i := 0
	if k == 4 && area.size() == 1 && digits[0] == '1' {
		i = 1
	}
	hasLayout := k == i+3 && n.group[i].size() == 3 && n.group[i+1].size() == 3 && n.group[i+2].size() == 4 && digits[i] >= '2'
	if !hasLayout || !s.couldBeQuantities(n, k) {
		return hasLayout
	}
	return !s.isSeriesOfQuantities(n, k) && s.isValidPhone(string(digits), "US")
}

// isLikelyPhone goes by context: cued and other say whether the words before the
// number call it a phone number, or something else.
func (s *scan) isLikelyPhone(n *number, k int, cued, other bool) bool {
	digits, end := n.upTo(k)
	switch {
	case len(digits) > 13:
		return false
	case len(digits) < 7, k == 1 && looksLikeTime(digits):
		return cued && s.cuedBefore(n.start, 1, cuePhone)
	case k == 1 && digits[0] != '0', k > 1 && s.inThousands(n, k) && n.group[0].size() == 1:
		// A count or an id is written so too: "call lasted 1234567 ms", but "call me on 5550147".
		if cued && s.leadsToPhone(n.start) || !other && s.cuedAfter(end, 1, cuePhone|cueContact) && len(digits) >= 8 {
			return true
		}
	case cued, !other && s.cuedAfter(end, 4, cuePhone|cueContact):
		return true
	}
	if k == 1 && digits[0] != '0' || other {
		return false
	}
	for _, r := range s.regions {
		if (r.lengths.has(len(digits)) || r.lengths.has(len(digits)-1)) && s.isValidPhone(string(digits), r.name) {
			return true
		}
	}
	return false
}

// leadsToPhone reports whether the phrase before i, which has a cue, is about the number at i.
func (s *scan) leadsToPhone(i int) bool {
	for _, link := range [...]string{" on ", " at ", " from ", " is ", " me ", " back ", " number ", " number: "} {
		if s.hasFold(i-len(link), link) {
			return true
		}
	}
	return s.cuedBefore(i, 6, cuePhone) || s.cuedBefore(i, 1, cueContact)
}

// looksLikeTime recognises epoch times and compact dates, which follow "called at"
// more often than phone numbers do.
func looksLikeTime(digits []byte) bool {
	return digits[0] == '1' && (len(digits) == 10 || len(digits) == 13) ||
		len(digits) == 8 && value(digits[:2]) == 20 && value(digits[4:6]) <= 12 && value(digits[6:]) <= 31
}

// isSomeonesNumber reports whether "my number is", or the like, stands before i.
func (s *scan) isSomeonesNumber(i int) bool {
	for _, link := range [...]string{" number ", " number: ", " number is "} {
		if end := i - len(link); s.hasFold(end, link) {
			switch strings.ToLower(s.slice(s.skipBack(end, letter, maxWord), end)) {
			case "my", "his", "her", "your", "our", "their", "new":
				return true
			}
		}
	}
	return false
}
