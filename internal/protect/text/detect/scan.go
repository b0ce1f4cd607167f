package detect

import "slices"

// Certain returns the values in text whose form leaves no room for coincidence,
// sorted and without overlaps. It decodes nothing: pass it a textview text. What
// it finds, Find finds too.
func Certain(text string) []Span {
	s := scan{source: source(text), certain: true}
	s.patterns()
	return merge(s.spans)
}

// scan is the search of one reading of a text.
type scan struct {
	source
	certain bool     // report only what cannot be coincidence
	regions []region // home regions for national phone numbers
	spans   []Span
	sites   []site

	// A detector that reads an unbounded stretch records how far it got and does
	// not start there again. That keeps the scan linear.
	keyEnd, valueEnd, userinfoEnd, blockEnd, ipv6End int

	numberEnd   int  // the end of the last value made of digit groups
	sawNumber   bool // whether any series of digits was long enough to be a value
	phoneParses int
}

func (s *scan) add(start, end int, t Type) {
	s.spans = append(s.spans, Span{start, end, t})
}

// byForm runs every detector that goes by a value's form or by its label.
func (s *scan) byForm() {
	s.patterns()
	// A looser detector may have taken part of a certain value for something else.
	if s.sawNumber || len(s.spans) > 0 {
		s.addCertain()
	}
	s.labels()
}

// site is a place where a detector starts: a run of letters and digits, or with
// no length a punctuation mark.
type site struct {
	start, end int
	hasDigit   bool
}

// patterns runs every detector that goes by form. Ordinary words cost one table
// look-up a byte: nothing is read until a byte that some form needs.
func (s *scan) patterns() {
	t := s.source
	for i, done := 0, 0; ; {
		for i < len(t) && classes[t[i]]&telling == 0 {
			i++
		}
		if i == len(t) {
			return
		}
		at := site{start: i, end: t.skip(i, alnum)}
		for at.start > done && classes[t[at.start-1]]&alnum != 0 {
			at.start--
		}
		at.hasDigit = t.classOf(at.start, at.end)&digit != 0
		if !s.certain {
			s.sites = append(s.sites, at)
		}
		i = s.visit(at)
		done = i
	}
}

// visit returns where the scan goes on.
func (s *scan) visit(at site) int {
	t := s.source
	if at.start == at.end {
		s.punctuation(at.start)
		return at.end + 1
	}
	if next := t.at(at.end); at.end-at.start >= minKeyRun || (next == '_' || next == '-' || next == '.') && !t.is(at.end+1, space) {
		s.apiKey(at.start)
	}
	if at.hasDigit {
		return s.code(at.start, at.end)
	}
	return at.end
}

// addCertain adds what Certain finds, from the sites of this looser scan.
func (s *scan) addCertain() {
	loose := s.spans // nearly in order, and a repeat that is missed does no harm
	again := scan{source: s.source, certain: true, spans: s.spans[len(s.spans):]}
	for _, at := range s.sites {
		again.visit(at)
	}
	for _, certain := range merge(again.spans) {
		if i, found := slices.BinarySearchFunc(loose, certain.Start, func(s Span, start int) int { return s.Start - start }); !found || loose[i] != certain {
			s.spans = append(s.spans, certain)
		}
	}
}

func (s *scan) punctuation(i int) {
	switch s.source[i] {
	case '@':
		s.email(i, i+1)
		s.mention(i)
	case '~':
		s.mention(i)
	case '[', '(':
		s.spelledEmail(i)
	case '+':
		s.internationalPhone(i)
	case '-':
		s.privateKey(i)
	case ':':
		s.urlPassword(i)
		s.ipv6(i)
	}
}

const uuidForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

// code looks at a run of letters and digits that has a digit, and returns where
// the scan goes on.
func (s *scan) code(start, end int) int {
	if end-start == 8 && s.fits(start, uuidForm) {
		return start + len(uuidForm)
	}
	if start < s.numberEnd {
		return end
	}
	first := s.skip(start, letter)
	if first-start >= 2 && s.iban(start, first) {
		return end
	}
	if !s.certain {
		s.mapParameter(start)
		if s.idByLayout(start, end) || s.letteredID(start, first) || (first-start <= 1 && s.coordinates(first)) {
			return end
		}
	}
	// Digits may follow their own label with no space, but no other letters.
	if first == start || cueOf(s.slice(start, first))&^(cueOther|cueUnrelated|cueQuantity|cueVersion) != 0 {
		s.number(first)
	}
	return end
}
