package detect

import (
	"net/netip"
	"strings"
)

func (s *scan) ipv4(start int) bool {
	if s.certain || s.at(start-1) == '.' && s.is(start-2, digit) {
		return false
	}
	end, first := start, 0
	for k := range 4 {
		if k > 0 {
			if s.at(end) != '.' {
				return false
			}
			end++
		}
		from := end
		end = s.skipUpTo(from, digit, 4)
		octet := value([]byte(s.slice(from, end)))
		if end == from || end-from > 3 || octet > 255 {
			return false
		}
		if k == 0 {
			first = octet
		}
	}
	// A fifth part makes a version or an OID, unless it is long enough to be a port.
	if s.fits(end, ".9") && (first < 10 || !s.fits(end, ".999")) || s.is(end, letter) || s.isVersion(start, first) {
		return false
	}
	s.add(start, end, IPAddress)
	s.numberEnd = end
	return true
}

// isVersion reports whether the four numbers at start, of which first is the
// first, are introduced as a version: "build 7.4.1.12", "Firefox/3.6.0.1".
func (s *scan) isVersion(start, first int) bool {
	if s.at(start-1) == '/' && s.is(start-2, letter) && first < 172 && first != 10 {
		return s.is(s.skipBack(start-1, letter, maxWord), upper)
	}
	if s.cuedBefore(start, 2, cueIP) {
		return false
	}
	return first < 172 && s.cuedBefore(start, 1, cueVersion) || first < 30 && first != 10 && s.cuedBefore(start, 4, cueVersion)
}

// maxIPv6 is the length of the longest address with a port.
const maxIPv6 = 52

// ipv6 reads the address that the colon is part of.
func (s *scan) ipv6(colon int) {
	if s.certain || colon < s.ipv6End {
		return
	}
	start := s.skipBack(colon, hex, 4)
	if s.is(start-1, alnum) || start == colon && s.at(colon+1) != ':' {
		return // a label's colon: the address may follow it
	}
	end := colon
	for s.is(end, hex) || s.isAny(end, ":.") {
		end++
	}
	s.ipv6End = end
	if s.is(end, letter) { // the run ends in the first letters of a word
		end = start + strings.LastIndexAny(s.slice(start, end), ":.")
	}
	text := strings.TrimRight(s.slice(start, end), ".")
	if len(text) > maxIPv6 || strings.Count(text, ":") < 7 && !strings.Contains(text, "::") {
		return
	}
	for _, candidate := range [...]string{text, text[:strings.LastIndexByte(text, ':')]} {
		// Slices such as [1::2] and names such as Add::Face parse too.
		c := source(candidate)
		if len(c) < 7 || c.classOf(0, len(c))&digit == 0 {
			continue
		}
		if _, err := netip.ParseAddr(candidate); err == nil {
			s.add(start, start+len(candidate), IPAddress)
			return
		}
	}
}
