package detect

// maxDigits is a few more than the longest card number has.
const maxDigits = 24

// number is a series of digit groups. A value is some number of its first
// groups, so that what follows, such as an expiry date, does not hide it.
type number struct {
	start  int
	groups int
	digits [maxDigits]byte
	group  [maxDigits]group
}

type group struct {
	start, end int
	total      int // the digits in this group and those before it
}

func (g group) size() int { return g.end - g.start }

// upTo returns the digits of the first k groups, and where they end.
func (n *number) upTo(k int) (digits []byte, end int) {
	return n.digits[:n.group[k-1].total], n.group[k-1].end
}

// groupsFor returns how many groups hold exactly that many digits, or 0.
func (n *number) groupsFor(digits int) int {
	for k, g := range n.group[:n.groups] {
		if g.total == digits {
			return k + 1
		}
	}
	return 0
}

func (s *scan) readNumber(n *number, i int) {
	t := s.source
	n.start = i
	for total := 0; t.is(i, digit); {
		end := t.skipUpTo(i, digit, maxDigits+1)
		// The hour of a time of day belongs to no number before it.
		if total+end-i > maxDigits || n.groups > 0 && end-i <= 2 && t.fits(end, ":99") {
			return
		}
		total += copy(n.digits[total:], t[i:end])
		n.group[n.groups] = group{i, end, total}
		n.groups++
		s.sawNumber = s.sawNumber || total >= minPhoneDigits
		i = t.afterSeparator(end)
		// A card number in fours may be wrapped on to the next line.
		if next := t.skipUpTo(i, newline, 2); !s.certain && total == 4*n.groups && total < 16 && t.fits(next, "9999") {
			i = next
		}
	}
}

// afterSeparator skips what can part two groups of one number.
func (t source) afterSeparator(i int) int {
	if t.at(i) == ')' {
		i++
	}
	if t.at(i) == '.' {
		return i + 1
	}
	if i = t.skipUpTo(i, blank, 2); t.isAny(i, "-/") {
		i = t.skipUpTo(i+1, blank, 1)
	}
	if t.at(i) == '(' {
		i++
	}
	return i
}

// continues reports whether the groups at [start, end) are only part of a series
// with the same separator.
func (t source) continues(start, end int, separator byte) bool {
	return t.at(start-1) == separator && t.is(start-2, digit) || t.at(end) == separator && t.fits(end+1, "999")
}

// number runs the detectors of values made of digit groups.
func (s *scan) number(start int) {
	if s.ipv4(start) {
		return
	}
	var n number
	s.readNumber(&n, start)
	if n.groups == 0 || n.group[n.groups-1].total < minPhoneDigits {
		return
	}
	if s.at(start-1) == '.' && s.is(start-2, digit) { // a fraction
		return
	}
	for _, found := range [...]Span{s.card(&n), s.numericID(&n)} {
		if found.End > 0 {
			s.spans, s.numberEnd = append(s.spans, found), found.End
			return
		}
	}
	if !s.certain {
		s.nationalPhone(&n)
	}
}

// couldBeQuantities reports whether the first k groups have only spaces between them, and no leading zeros.
func (s *scan) couldBeQuantities(n *number, k int) bool {
	for i, g := range n.group[:k] {
		if s.at(g.start) == '0' || (i < k-1 && !s.is(g.end, blank)) {
			return false
		}
	}
	return true
}

// isSeriesOfQuantities judges groups that could be quantities. It tells "totals: 412 655 2310" from one
// number by the words around it, by more numbers beside it, or by all of its numbers being round.
func (s *scan) isSeriesOfQuantities(n *number, k int) bool {
	areRound := true
	for _, g := range n.group[:k] {
		areRound = areRound && s.at(g.end-1) == '0'
	}
	end := n.group[k-1].end
	followsNumber := s.fits(n.start-3, "99 ") && n.start-1 > s.numberEnd && !s.isAny(n.start-4, ":/-.")
	return areRound || followsNumber || s.cuedBefore(n.start, 5, cueQuantity) || s.cuedAfter(end, 1, cueQuantity)
}
