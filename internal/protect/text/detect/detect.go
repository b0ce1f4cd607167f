// Package detect finds personal data and secrets in text by their form, their
// checksums and the words around them.
//
// Certain reports only what cannot be coincidence, for a check that refuses
// data. A Detector reports everything likely, for redaction. Both are scanners
// that take time linear in the text, whatever it holds.
package detect

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nyaruka/phonenumbers"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// Limits on Options.
const (
	MaxRegions      = 16
	MaxPatterns     = 64
	MaxPatternBytes = 1024
	MaxWords        = 100_000 // in all lists together
	MaxWordBytes    = 256
)

// Options adds to the built-in detectors. The zero value is usable.
type Options struct {
	// Regions are ISO 3166 codes, such as GB. A number that is valid in one of them
	// needs no calling code and no word such as "phone" beside it, if it is written
	// in groups or with its leading zero.
	Regions   []string
	Patterns  []Pattern
	WordLists []WordList

	// Threshold is how sure the tagger has to be. The zero value is Balanced.
	Threshold Threshold
	// Places has the tagger report the names of places too.
	Places bool
	// NeverRemove has words and phrases that the tagger does not report, in any case and with or
	// without accents. The other detectors are not bound by it.
	NeverRemove []string
	// Model replaces the trained weights, to measure others.
	Model *tagger.Model
}

// Pattern reports every match of an RE2 expression, or only the part that a
// group named "value" matched.
type Pattern struct {
	Type   Type
	Regexp string
}

// WordList reports its words and phrases as whole words, in any case and with
// or without accents.
type WordList struct {
	Type  Type
	Words []string
}

// Detector finds sensitive values in text. It is safe for concurrent use.
type Detector struct {
	regions  []region
	patterns []pattern
	phrases  phrases
	names    names
	buffers  sync.Pool // of *buffers
}

type buffers struct {
	sites []site
	spans []Span
}

// New checks the options. An error gives the position of the fault, never a value.
func New(o Options) (*Detector, error) {
	if len(o.Regions) > MaxRegions {
		return nil, fmt.Errorf("more than %d phone regions", MaxRegions)
	}
	d := &Detector{}
	for i, name := range o.Regions {
		name = strings.ToUpper(name)
		code := phonenumbers.GetCountryCodeForRegion(name)
		if code == 0 {
			return nil, fmt.Errorf("phone region %d is not a two-letter country code such as GB or US", i+1)
		}
		d.regions = append(d.regions, region{name, countryLengths()[code]})
	}
	var err error
	if d.patterns, err = compilePatterns(o.Patterns); err != nil {
		return nil, err
	}
	if d.phrases, err = indexPhrases(o.WordLists); err != nil {
		return nil, err
	}
	if d.names, err = newNames(o); err != nil {
		return nil, err
	}
	return d, nil
}

// Find returns the likely sensitive values in text, sorted and without overlaps.
// It reads through encodings and look-alike characters; offsets are into text.
func (d *Detector) Find(text string) []Span {
	return d.FindIn(text, textview.Decode(text, 0).Readings, nil)
}

// FindIn is Find for a caller that has the readings of the text already, and has found the known
// values in it. Beside one of those, the tagger reports only the words that it is sure of.
func (d *Detector) FindIn(text string, readings []textview.Reading, known []Span) []Span {
	known = merge(slices.Clone(known))
	buffer, ok := d.buffers.Get().(*buffers)
	if !ok {
		buffer = new(buffers)
	}
	defer d.buffers.Put(buffer)

	var spans []Span
	decodedStarts := map[spanEnd]int{} // where each value starts in a more decoded reading
	for i, reading := range readings {
		// The tagger takes what is still encoded for strange names. So where a more decoded reading
		// has the same stretch, the last reading also counts only for the words that it is sure of.
		if i == len(readings)-1 {
			known = withScopes(known, readings[:i])
		}
		isKnown := func(start, end int) bool {
			place, _ := reading.Locate(start, end)
			return overlaps(known, place.Start, place.End)
		}
		found := d.search(reading.Text, isKnown, buffer)
		spans = slices.Grow(spans, len(found))
		for _, s := range found {
			place, ok := reading.Locate(s.Start, s.End)
			if !ok {
				continue
			}
			end := spanEnd{place.End, s.Type}
			start, wasFound := decodedStarts[end]
			if wasFound && place.Start < start && isEscapeTail(text, place.Start, start) {
				continue
			}
			if i < len(readings)-1 {
				decodedStarts[end] = place.Start
			}
			spans = append(spans, Span{place.Start, place.End, s.Type})
		}
	}
	return merge(spans)
}

// withScopes adds to the spans what each reading is there to search.
func withScopes(spans []Span, readings []textview.Reading) []Span {
	for _, reading := range readings {
		scope := reading.Scope()
		spans = append(spans, Span{Start: scope.Start, End: scope.End})
	}
	return merge(spans)
}

type spanEnd struct {
	end  int
	kind Type
}

// isEscapeTail reports whether text[start:end] is only the rest of an escape,
// like the n that an undecoded reading of \nann@example.com puts in the address, or the 31m of a colour code.
func isEscapeTail(text string, start, end int) bool {
	return end-start <= len("u0000") && source(text).isAny(start-1, `\%[;`)
}

// search returns spans that are valid until the buffers are used again.
func (d *Detector) search(text string, isKnown func(start, end int) bool, buffer *buffers) []Span {
	s := scan{source: source(text), regions: d.regions, sites: buffer.sites[:0], spans: buffer.spans[:0]}
	s.byForm()
	d.names.find(&s, isKnown)
	for _, pattern := range d.patterns {
		pattern.find(&s)
	}
	d.phrases.find(&s)
	*buffer = buffers{s.sites, s.spans}
	return s.spans
}
