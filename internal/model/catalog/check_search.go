package catalog

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on the terms of one filter. The length is in characters.
const (
	maxTerms      = 200
	maxTermWords  = 8
	maxTermLength = 64
)

// termWord is a run of letters and digits. A term may join words with one space, hyphen or
// apostrophe. It holds nothing else, since a source could take that for its own syntax.
const termWord = `[\pL\pN][\pL\pN\pM]*`

var (
	termForm  = regexp.MustCompile(`^` + termWord + `(?:[ '’-]` + termWord + `)*$`)
	termWords = regexp.MustCompile(termWord)
)

// filterOptions checks pivot, normalized and terms, on a filter whose field and operators are known.
func (c *checker) filterOptions(f *Filter) {
	if f.Rule == nil { // which has been reported
		return
	}
	if f.Pivot {
		c.pivot(f)
	}
	if f.Normalized && !f.Rule.Namespace.hasNormalForm() {
		c.faults.Add(f.Key("normalized"), "the filter %s is on a field with no normal form; normalized needs a class with a namespace "+
			"other than DATE and FINANCIAL_VALUE, so give the field one or remove normalized", f.Name)
	}
	if f.Has("terms") {
		c.terms(f)
	}
}

func (c *checker) pivot(f *Filter) {
	at := f.Key("pivot")
	switch {
	case f.Rule.Identifies():
		c.faults.Add(at, "the filter %s is on an id or a ref, which eq already follows by its link; remove pivot", f.Name)
	case f.Rule.Kind == KindText:
		c.faults.Add(at, "the filter %s is on free text, whose values are never compared; remove pivot", f.Name)
	case !slices.Contains(f.Ops, Eq) && !slices.Contains(f.Ops, In):
		c.faults.Add(at, "the filter %s has pivot, so the source is asked for equal values; add eq or in to its ops", f.Name)
	}
}

func (c *checker) terms(f *Filter) {
	at := f.Key("terms")
	if f.Rule.Kind != KindText {
		c.faults.Add(at, "the filter %s is not on free text; remove terms, or list a safe field's values under its one_of", f.Name)
		return
	}
	if len(f.Terms) == 0 || len(f.Terms) > maxTerms {
		c.faults.Add(at, "the filter %s needs from 1 to %d terms, such as [chargeback, refund]", f.Name, maxTerms)
		return
	}
	for i, term := range f.Terms {
		isWords := termForm.MatchString(term) && strings.ContainsFunc(term, unicode.IsLetter)
		isTooLong := utf8.RuneCountInString(term) > maxTermLength || len(termWords.FindAllString(term, -1)) > maxTermWords
		switch {
		case !isWords:
			c.faults.Add(at, "term %d of the filter %s has to be whole words, such as refund or late fee, and not a bare number, "+
				"a wildcard or other punctuation", i+1, f.Name)
		case isTooLong:
			c.faults.Add(at, "term %d of the filter %s has more than %d words or %d characters; shorten it", i+1, f.Name, maxTermWords, maxTermLength)
		}
	}
}

// scan warns of a field that a caller cannot name in a scan, since a listed filter's name wins.
func (c *checker) scan(e *Entity) {
	if !e.Search.Scan {
		return
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		hasFiltersName := func(r *Rule) bool { return r.Path == f.Name && r.Kind != KindDrop }
		isOnOtherField := f.Rule != nil && f.Rule.Path != f.Name
		if isOnOtherField && slices.ContainsFunc(e.Rules, hasFiltersName) {
			c.warnings.Add(f.Pos, "the filter %s is on %s and has the name of another field, which a scan then cannot use; rename the filter", f.Name, f.Rule.Path)
		}
	}
}
