package catalog

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what describe_entity_model tells a caller about one field.
const (
	// MaxAbout limits about, in characters.
	MaxAbout = 300
	// MaxOneOf limits the values of one_of. It leaves room for every country's code.
	MaxOneOf = 300
	// MaxOneOfLength limits each of those values, in characters.
	MaxOneOfLength = 100
)

func (c *checker) about(r *Rule) {
	if !r.Has("about") {
		return
	}
	at := r.Key("about")
	r.About = strings.TrimSpace(r.About) // a folded scalar ends with a line break
	switch {
	case r.About == "":
		c.faults.Add(at, "%s: about is empty; say what the field means, or remove it", r.Path)
	case !isVisibleLine(r.About):
		c.faults.Add(at, "%s: about goes to a model, so it has to be one line with no tab or invisible character; type it again", r.Path)
	case utf8.RuneCountInString(r.About) > MaxAbout:
		c.faults.Add(at, "%s: about has more than %d characters; shorten it", r.Path, MaxAbout)
	}
}

func (c *checker) oneOf(r *Rule) {
	if !r.Has("one_of") {
		return
	}
	at := r.Key("one_of")
	c.compared(at, r.Path+": a value of one_of", r.DoubtOf("one_of"))
	if len(r.OneOf) == 0 || len(r.OneOf) > MaxOneOf {
		c.faults.Add(at, "%s: one_of lists from 1 to %d values, such as [held, settled]; remove it from a field that has more", r.Path, MaxOneOf)
		return
	}

	var distinct []string
	for i, written := range r.OneOf {
		value := strings.TrimSpace(written)
		switch {
		case value == "":
			c.faults.Add(at, "%s: item %d of one_of is blank; remove it, since null and blank values are always allowed", r.Path, i+1)
		case !isVisibleLine(value) || utf8.RuneCountInString(value) > MaxOneOfLength:
			c.faults.Add(at, "%s: item %d of one_of has to be one line of at most %d characters, none of them invisible", r.Path, i+1, MaxOneOfLength)
		case !slices.Contains(distinct, value):
			distinct = append(distinct, value)
		}
	}
	r.OneOf = distinct
}

// isVisibleLine reports whether a reviewer sees all that a model would read in a text.
// The two joiners are invisible, but Persian and the scripts of India are spelled with them.
func isVisibleLine(text string) bool {
	isInvisible := func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r) }
	return !strings.ContainsFunc(text, isInvisible)
}
