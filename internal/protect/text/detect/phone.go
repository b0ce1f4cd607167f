package detect

import (
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"
)

const (
	minPhoneDigits = 6
	maxPhoneDigits = 15
	maxPhoneGroups = 7

	// maxPhoneParses bounds the calls to the phone library, which are slow, for one
	// text. Past it, a number of the right length is taken for a phone number.
	maxPhoneParses = 256
)

// lengths is a set of lengths of national numbers.
type lengths uint32

func (l lengths) has(n int) bool { return n > 0 && l>>n&1 != 0 }

// countryLengths is indexed by calling code.
var countryLengths = sync.OnceValue(func() *[1000]lengths {
	var table [1000]lengths
	collection, _ := phonenumbers.MetadataCollection() // compiled in; without it every code is unknown
	for _, m := range collection.GetMetadata() {
		for _, n := range m.GetGeneralDesc().GetPossibleLength() {
			if n > 0 {
				table[m.GetCountryCode()] |= 1 << n
			}
		}
	}
	return &table
})

// region is a home region, whose numbers are found without their calling code.
type region struct {
	name    string
	lengths lengths
}

// callingCode returns the size of the code that digits begin with, and its lengths.
func callingCode(digits []byte) (int, lengths) {
	for size := 1; size <= 3 && digits[0] != '0'; size++ {
		if l := countryLengths()[value(digits[:size])]; l != 0 {
			return size, l
		}
	}
	return 0, 0
}

func (s *scan) internationalPhone(plus int) {
	first := s.skipUpTo(plus+1, blank, 1)
	if s.at(first) == '(' {
		first++
	}
	// After a digit or a letter the sign is a sum's, a time zone's or a build's.
	if !s.is(first, digit) || s.is(plus-1, digit) || s.is(plus-1, letter) && s.certain {
		return
	}
	var n number
	s.readNumber(&n, first)
	k, exact := s.dialled(&n, 0)
	if k == 0 {
		return
	}
	digits, end := n.upTo(k)
	if s.isSignedAmount(&n, k) || s.is(plus-1, letter) && !exact {
		return
	}
	if s.certain && (!exact || s.is(plus+1, blank) || !s.isCertainPhone(&n, k, string(digits))) {
		return
	}
	s.addPhone(plus, end)
}

// dialled returns how many groups make an international number after skipping
// some digits, and whether their length is exactly one that the country has.
func (s *scan) dialled(n *number, skip int) (groups int, exact bool) {
	if n.groups == 0 || n.group[n.groups-1].total < skip+minPhoneDigits {
		return 0, false
	}
	size, possible := callingCode(n.digits[skip:])
	for k := n.groups; k > 0; k-- {
		total := n.group[k-1].total - skip
		trunk := n.digits[skip+size] == '0' && possible.has(total-size-1) // +44 (0)20
		if total >= minPhoneDigits && (possible.has(total-size) || trunk) {
			// A few more digits, joined on, are part of the number as its writer sees it.
			for k < n.groups && s.at(n.group[k-1].end) == '-' && !s.certain {
				k++
			}
			return k, true
		}
		if groups == 0 && 9 <= total && total <= maxPhoneDigits {
			groups = k
		}
	}
	return groups, false
}

// isSignedAmount recognises +48.858370, +1234567.89 and +2500000,50.
func (s *scan) isSignedAmount(n *number, k int) bool {
	end := n.group[k-1].end
	if s.at(n.group[0].end) == '.' && n.groups > 1 && (n.groups == 2 || s.at(n.group[1].end) != '.') {
		return s.certain || n.group[0].size() > 3 || n.group[1].size() < 9 || n.group[1].size() > 11
	}
	return s.at(end) == '%' || s.fits(end, ",9") && s.skipUpTo(end+1, digit, 3) < end+4
}

// isCertainPhone asks more of a spelling that a signed quantity could have too.
func (s *scan) isCertainPhone(n *number, k int, digits string) bool {
	if end := n.group[k-1].end; s.fits(end, ".9") || s.is(end, letter) && s.at(end) != 'x' {
		return false
	}
	if k > 1 && !s.inThousands(n, k) {
		return len(digits) >= 8
	}
	return len(digits) >= 10 && s.isValidPhone("+"+digits, "")
}

func (s *scan) inThousands(n *number, k int) bool {
	for i := 1; i < k; i++ {
		if n.group[i].size() != 3 || !s.isAny(n.group[i-1].end, " .") {
			return false
		}
	}
	return n.group[0].size() <= 3 && n.digits[0] != '0'
}

func (s *scan) isValidPhone(text, region string) bool {
	if s.phoneParses++; s.phoneParses > maxPhoneParses {
		return true
	}
	parsed, err := phonenumbers.Parse(text, region)
	return err == nil && phonenumbers.IsValidNumber(parsed)
}

// addPhone takes in the bracket that opens a number, and its extension.
func (s *scan) addPhone(start, end int) {
	if text := s.slice(start, end); s.at(start-1) == '(' && strings.Count(text, ")") > strings.Count(text, "(") {
		start--
	}
	i := s.skipUpTo(end, blank, 1)
	for _, mark := range [...]string{"extension ", "ext. ", "ext.", "ext ", "ext", "x"} {
		if s.hasFold(i, mark) && s.is(i+len(mark), digit) {
			end = s.skipUpTo(i+len(mark), digit, 6)
			break
		}
	}
	s.add(start, end, Phone)
	s.numberEnd = max(s.numberEnd, end)
}
