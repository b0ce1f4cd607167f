package detect

import "strings"

// issuer is a range of four-digit prefixes and the lengths issued under them.
type issuer struct {
	from, to, shortest, longest int
	major                       bool
}

var issuers = [...]issuer{
	{4000, 4999, 13, 13, false}, // Visa
	{4000, 4999, 16, 16, true},
	{4000, 4999, 19, 19, false},
	{5100, 5599, 16, 16, true}, // Mastercard
	{2221, 2720, 16, 16, true},
	{3400, 3499, 15, 15, true}, // American Express
	{3700, 3799, 15, 15, true},
	{6011, 6011, 16, 16, true}, // Discover
	{6440, 6599, 16, 16, true},
	{3528, 3589, 16, 16, true}, // JCB
	{3500, 3599, 16, 19, false},
	{1800, 1800, 15, 15, false},
	{2131, 2131, 15, 15, false},
	{3000, 3099, 14, 19, false}, // Diners Club
	{3600, 3699, 14, 19, false},
	{3800, 3999, 14, 19, false},
	{2200, 2205, 16, 19, false}, // Mir
	{5000, 5099, 12, 19, false}, // Maestro, UnionPay and national schemes
	{5600, 6999, 12, 19, false},
	{8100, 8299, 16, 19, false}, // UnionPay and RuPay
	{9792, 9792, 16, 16, false}, // Troy
}

func issued(digits []byte) (known, major bool) {
	prefix := value(digits[:4])
	for _, is := range issuers {
		if is.from <= prefix && prefix <= is.to && is.shortest <= len(digits) && len(digits) <= is.longest {
			return true, is.major
		}
	}
	return false, false
}

// card returns the longest card number that n begins with.
func (s *scan) card(n *number) Span {
	for k := n.groups; k > 0 && n.group[k-1].total >= 12; k-- {
		digits, end := n.upTo(k)
		known, major := issued(digits)
		expiry := n.group[k-1].size() <= 2 && s.fits(end, "/99")
		if known && !expiry && luhn(digits) && s.isCard(n, k, major) {
			return Span{n.start, end, Card}
		}
	}
	return Span{}
}

// isCard decides for digits that pass the checksum, as one number in ten does.
func (s *scan) isCard(n *number, k int, major bool) bool {
	digits, end := n.upTo(k)
	if major && k == 1 && len(digits)+4 >= len(s.source) && strings.TrimSpace(string(s.source)) == string(digits) {
		return true
	}
	embossed := s.isEmbossed(n, k)
	if !s.certain {
		isInGroups := embossed && len(digits) > 12 && !s.is(end, alnum)
		// A shorter or longer run is too often another kind of id to be taken with no word beside it.
		isUnionPay := len(digits) == 19 && value(digits[:2]) == 62
		hasUsualLength := isUnionPay || (14 <= len(digits) && len(digits) <= 16)
		isBare := k == 1 && hasUsualLength && s.standsAlone(n.start, end) && !s.isCalledSomethingElse(n.start)
		return isInGroups || isBare || s.cued(n.start, end, cueCard) || (major && s.cued(n.start, end, cuePayment))
	}
	if !s.standsAlone(n.start, end) || len(digits) < 13 {
		return false
	}
	if embossed && len(digits) > 13 && !s.continues(n.start, end, s.at(n.group[0].end)) && !s.cuedBefore(n.start, 2, cueOther) {
		return true
	}
	return (embossed || k == 1) && s.cuedBefore(n.start, 3, cueCard)
}

// isEmbossed reports whether the first k groups are laid out as on a card: in
// fours, or as four, six and the rest, with one kind of separator.
func (s *scan) isEmbossed(n *number, k int) bool {
	if k < 3 || n.group[0].size() != 4 {
		return false
	}
	for i := 1; i < k-1; i++ {
		if a, b := n.group[0].end, n.group[i].end; s.at(a) != s.at(b) && (!s.is(a, space) || !s.is(b, space)) {
			return false
		}
	}
	last := n.group[k-1].size()
	if k == 3 && n.group[1].size() == 6 {
		return last == 4 || last == 5
	}
	for _, g := range n.group[1 : k-1] {
		if g.size() != 4 {
			return false
		}
	}
	return last == 3 || last == 4 || k == 4 && last < 3
}
