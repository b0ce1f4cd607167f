package leakcheck

import (
	"hash/crc32"
	"math/bits"
	"strings"
)

const (
	// maxSampleBytes limits what a Stream keeps of its column.
	maxSampleBytes = 256 << 10
	// sampledTextCost is the bytes that keeping a text takes, besides the text.
	sampledTextCost = 48
)

// Stream judges a column that is too long to keep, one value at a time. Each value is
// checked against its own record, where no hit is a coincidence. But one long number in ten
// passes a card's checksum, so such patterns are judged on a sample of the whole column.
//
// A value's hash decides whether it is in the sample, so the verdict does not depend on
// the order of the values. The zero Stream is ready.
type Stream struct {
	// forms holds the form of every pattern that was found, in the sample or outside it.
	forms map[form]bool
	// sample maps each sampled value to the patterns in it.
	sample      map[string][]pattern
	sampleBytes int
	// halvings is how many zero bits a value's hash has to begin with to be sampled.
	halvings int
}

// pattern is a number that passes a checksum.
type pattern struct {
	form  form
	found string
}

// Add reads a value with a checker that seeks the values of its record. It is false if
// the value leaks whatever the rest of the column holds.
func (s *Stream) Add(own *Checker, text string) bool {
	if len(text) < minNeedle {
		return true
	}
	if s.sample == nil {
		s.forms = map[form]bool{}
		s.sample = map[string][]pattern{}
	}
	var patterns []pattern
	for _, h := range own.hitsIn(text) {
		f, mayBeChance := formOf(h)
		if !h.isPattern || !mayBeChance {
			return false
		}
		s.forms[f] = true
		patterns = append(patterns, pattern{form: f, found: strings.Clone(h.found())})
	}
	s.keep(text, patterns)
	return len(s.forms) <= maxForms
}

// keep adds a value to the sample, and thins the sample out if it has grown too large.
func (s *Stream) keep(text string, patterns []pattern) {
	_, isKept := s.sample[text]
	if isKept || !s.isSampled(text) {
		return
	}
	s.sample[strings.Clone(text)] = patterns
	s.sampleBytes += len(text) + sampledTextCost
	for s.sampleBytes > maxSampleBytes {
		s.halvings++
		for kept := range s.sample {
			if !s.isSampled(kept) {
				delete(s.sample, kept)
				s.sampleBytes -= len(kept) + sampledTextCost
			}
		}
	}
}

func (s *Stream) isSampled(text string) bool {
	return bits.LeadingZeros32(crc32.ChecksumIEEE([]byte(text))) >= s.halvings
}

// IsChance reports whether chance explains all the patterns in the column.
func (s *Stream) IsChance() bool {
	column := set{}
	hitsByForm := map[form]set{}
	for f := range s.forms {
		hitsByForm[f] = set{}
	}
	for text, patterns := range s.sample {
		column[text] = true
		for _, p := range patterns {
			hitsByForm[p.form][p.found] = true
		}
	}
	for f, hits := range hitsByForm {
		// The sample may have missed every hit of a form, but the column has at least one.
		if !checksumSample(f, max(len(hits), 1), column).isChance() {
			return false
		}
	}
	return true
}
