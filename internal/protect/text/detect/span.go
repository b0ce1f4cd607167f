package detect

import (
	"cmp"
	"slices"
	"sort"
)

// Type names a kind of sensitive value, in upper case.
type Type string

// The types that the built-in detectors report.
const (
	Email         Type = "EMAIL"
	Phone         Type = "PHONE"
	IBAN          Type = "IBAN"
	Card          Type = "CARD"
	IPAddress     Type = "IP_ADDRESS"
	USSSN         Type = "US_SSN"
	IEPPSN        Type = "IE_PPSN"
	UKNINO        Type = "UK_NINO"
	UKNHS         Type = "UK_NHS"
	ESDNI         Type = "ES_DNI"
	PLPESEL       Type = "PL_PESEL"
	NLBSN         Type = "NL_BSN"
	BRCPF         Type = "BR_CPF"
	INPAN         Type = "IN_PAN"
	INAadhaar     Type = "IN_AADHAAR"
	CASIN         Type = "CA_SIN"
	IDNumber      Type = "ID_NUMBER"
	BirthDate     Type = "DATE_OF_BIRTH"
	Handle        Type = "HANDLE"
	Coordinates   Type = "COORDINATES"
	Secret        Type = "SECRET"
	Person        Type = "PERSON"
	StreetAddress Type = "STREET_ADDRESS"
	Place         Type = "PLACE"
)

// Span is a value's place in a text, in bytes.
type Span struct {
	Start, End int
	Type       Type
}

// merge sorts spans and joins those that overlap, so that no part of either is
// lost. The joined span has the type of its longest part, or of the first found.
func merge(spans []Span) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	out, longest := spans[:1], spans[0].End-spans[0].Start
	for _, s := range spans[1:] {
		last, size := &out[len(out)-1], s.End-s.Start
		if s.Start >= last.End {
			out, longest = append(out, s), size
			continue
		}
		if size > longest {
			last.Type, longest = s.Type, size
		}
		last.End = max(last.End, s.End)
	}
	return out
}

// firstEndingAfter returns the first of the spans, which merge returned, that ends after an offset.
func firstEndingAfter(spans []Span, offset int) (Span, bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
	if i == len(spans) {
		return Span{}, false
	}
	return spans[i], true
}

// overlaps reports whether one of the spans has any of the bytes from start to end.
func overlaps(spans []Span, start, end int) bool {
	span, ok := firstEndingAfter(spans, start)
	return ok && span.Start < end
}

// holds reports whether one of the spans has all of the bytes from start to end.
func holds(spans []Span, start, end int) bool {
	span, ok := firstEndingAfter(spans, start)
	return ok && span.Start <= start && end <= span.End
}
