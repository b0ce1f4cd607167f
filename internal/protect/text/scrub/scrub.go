// Package scrub replaces sensitive values in free text and leaves every other
// byte as it was.
//
// A value that the call's own records hold becomes what its field became, in
// whatever spelling the text has it. A value that only a detector finds, or that
// could be either of two people's, becomes [REDACTED]. So does a distinctive part
// of a known value, and a distinctive value that the answer leaves out.
package scrub

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
	"github.com/dataprism-go/dataprism/internal/protect/text/textview"
)

// Redacted stands for a value that has no stand-in.
const Redacted = "[REDACTED]"

// Kind says in which spellings a known value is sought.
type Kind uint8

// The kinds of known value.
const (
	FullName Kind = iota // whole, in either order, and by part
	FirstName
	LastName
	Email
	Phone // in international, national and local form
	Street
	Place // a city or a postcode
	Organisation
	ID         // a subject's id
	Identifier // an account or government number
	Secret
	Date
	Amount
	Other
)

// Known is a value that a classified field of the call holds.
type Known struct {
	Kind  Kind
	Value string
	// Shown is what its field became. Empty means Redacted.
	Shown string
	// First and Last are what a lone part of a FullName becomes. Empty means Shown.
	First, Last string
	// Region is the home region of a Phone, if there is one.
	Region string
	// Label is the entity type of an ID, such as ACCOUNT.
	Label string
	// CaseMatters says that the value in another case may be someone else's, and is redacted.
	CaseMatters bool
	// Keep says that the profile passes the value, so it stays even where a detector
	// fires on it. Where another field protects the same value, that field wins.
	Keep bool
	// IsCoarse says that a Date is shown true, but cut to a unit. See Options.CoarseDates.
	IsCoarse bool
	// dropped is set by Dropped. Such a value is only ever redacted.
	dropped bool
}

// Options are the settings for one text.
type Options struct {
	// Extra are byte spans of the text that other detectors found.
	Extra []detect.Span
	// Date, if set, gives the replacement for each date that is not a known value.
	// It gets the date with escapes decoded and without any time of day.
	Date func(written string) string
	// CoarseDates says that Date cuts a true date to a unit. It then gets the time of day too, and
	// the known dates that are coarse themselves, so that each shows only what the text says. Since
	// its result can be the very date, it gets none that is also another known or detected value.
	CoarseDates bool
	// Redacts, if set, says of a known value's index that this text must not show its stand-in.
	Redacts func(known int) bool
}

// Scrubber scrubs the texts of one call. It is not safe for concurrent use.
type Scrubber struct {
	known    []Known
	detector *detect.Detector
	// index holds the values that have a stand-in, and secondary what is only redacted.
	// They are built for the first text, since many calls have none.
	index, secondary *index
	stream           stream // reused from text to text
}

// New returns a Scrubber for the known values, which must not change while it is
// in use. A nil detector detects nothing.
func New(known []Known, d *detect.Detector) *Scrubber {
	return &Scrubber{known: known, detector: d}
}

// Text returns the scrubbed text, and the indexes of the known values whose
// stand-ins are in it, in ascending order. Of equal known values the first counts.
func (s *Scrubber) Text(text string, o Options) (out string, used []int) {
	if s.index == nil {
		s.index = newIndex(s.known)
		s.secondary = newSecondaryIndex(s.known)
	}
	var hits []hit
	var secondary []detect.Span
	for _, view := range textview.Readings(nil, text) {
		s.stream.read(view.Text)
		first := len(hits)
		hits = s.search(hits, s.index, view.Text, o.dateMode())
		for i := first; i < len(hits); i++ {
			hits[i].start, hits[i].end = view.Original(hits[i].start, hits[i].end)
		}
		for _, h := range s.search(nil, s.secondary, view.Text, knownDatesOnly) {
			start, end := view.Original(h.start, h.end)
			secondary = append(secondary, detect.Span{Start: start, End: end, Type: secondaryMatch})
		}
	}
	var detected []detect.Span
	if s.detector != nil {
		detected = withoutOpeningWords(text, s.detector.Find(text), hits)
	}
	edits := resolve(text, hits, slices.Concat(detected, secondary, withinText(text, o.Extra)))
	if len(edits) == 0 {
		return text, nil
	}

	var b strings.Builder
	done := 0
	for _, e := range edits {
		switch {
		case e.role == unknownDate:
			e.shown = o.Date(e.shown)
		case e.known == nobody:
		case o.Redacts != nil && o.Redacts(e.known):
			e.shown = Redacted
		default:
			used = append(used, e.known)
		}
		b.WriteString(text[done:e.start])
		b.WriteString(e.shown)
		done = e.end
	}
	b.WriteString(text[done:])
	slices.Sort(used)
	return b.String(), slices.Compact(used)
}

// search appends an index's values and dates in the reading of a text that the stream holds.
func (s *Scrubber) search(hits []hit, x *index, text string, mode dateMode) []hit {
	if len(x.keys) > 0 {
		m := matcher{index: x, stream: &s.stream}
		hits = m.appendHits(hits)
	}
	if mode != knownDatesOnly || len(x.dates) > 0 {
		hits = x.appendDates(hits, text, mode)
	}
	if len(x.amounts) > 0 {
		hits = x.appendAmounts(hits, text)
	}
	return hits
}
