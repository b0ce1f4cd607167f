// Package marks finds what stands for a real value in a text, and puts real values in its
// place. It has no keys, so it knows a mark by its form alone.
//
// A model wrote the text, perhaps under an injection, and a person is about to send the
// result. So no value is put where a URL would carry it away, and whatever is not real, or
// cannot be seen, is listed. Time is linear in the text.
package marks

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// The limits of a text.
const (
	MaxText     = 256 << 10
	MaxSubjects = 200
)

// The errors of [Check].
var (
	ErrTooLarge        = errors.New("the text has more than 256 KiB")
	ErrTooManySubjects = errors.New("the text names more than 200 subjects")
	ErrNotUTF8         = errors.New("the text is not valid UTF-8")
)

// Kind is one of a closed set of words for what a mark is, or why it is unresolved.
type Kind string

// The kinds of mark that can have a real value.
const (
	// Pseudonym is SUBJ-7QF2K9XA3M.
	Pseudonym Kind = "pseudonym"
	// StandIn is Rory Vance (7QF2K9XA3M), or a tag in parentheses after other words.
	StandIn Kind = "stand-in"
	// Token is EMAIL-0D4HW8ZC1N.
	Token Kind = "token"
	// Hash is HASH- and 32 hexadecimal digits.
	Hash Kind = "hash"
	// Field is {{SUBJ-7QF2K9XA3M.total}}.
	Field Kind = "field"
)

// The kinds that are only ever listed as unresolved.
const (
	// Untagged is a stand-in without its tag.
	Untagged Kind = "untagged"
	// Bucket is a range, such as [10, 100).
	Bucket Kind = "bucket"
	// Redacted is [REDACTED].
	Redacted Kind = "redacted"
	// Link is what an agent asks about a subject with: ref_ and the sealed id.
	Link Kind = "link"
	// Control is a run of characters that cannot be seen, or that reorder others.
	Control Kind = "control"
	// Markup is an HTML tag or comment, or a Markdown link or image, less the marks within it.
	Markup Kind = "markup"
	// Date is a date where dates are shifted. Only privacy knows of it.
	Date Kind = "date"
	// URL is what a mark is listed as if it stayed because it is, or would be, part of a URL or of markup.
	URL Kind = "url"
)

// ID is the kind of a replacement that is a subject's id. Every other kind is a namespace.
const ID = "id"

// Mark is the bytes of a text from Start up to End.
type Mark struct {
	Start, End int
	Kind       Kind
	// Tag is the subject that a pseudonym, a stand-in or a field names. It is empty if it is malformed.
	Tag tag.Tag
	// Namespace is that of a token or a stand-in.
	Namespace catalog.Namespace
	// Name is a field's path. For other marks it is the mark as an answer spells it. It is
	// empty where no value can be meant for certain, as in a numbered variant of a stand-in.
	Name string
	// InURL is set within a URL or an HTML tag.
	InURL bool

	// closer is the end of a Markdown emphasis that stands between a stand-in and its tag.
	// It is written after the real value, so that the emphasis still ends.
	closer string
}

// IsResolvable reports whether a real value may be put in the mark's place.
func (m Mark) IsResolvable() bool { return m.Name != "" && !m.InURL }

func (m Mark) span() span { return span{m.Start, m.End} }

// Check returns an error if a text is past a limit.
func Check(text string) error {
	_, err := ScanChecked(text)
	return err
}

// ScanChecked is [Check] and [Scan] for the cost of one scan.
func ScanChecked(text string) ([]Mark, error) {
	if len(text) > MaxText {
		return nil, ErrTooLarge
	}
	if !utf8.ValidString(text) {
		return nil, ErrNotUTF8
	}
	found := Scan(text)
	if len(SubjectsOf(found)) > MaxSubjects {
		return nil, ErrTooManySubjects
	}
	return found, nil
}

// Subjects returns the distinct tags to resolve, in order. A tag that stands only in URLs is not one.
func Subjects(text string) []tag.Tag { return SubjectsOf(Scan(text)) }

// SubjectsOf is [Subjects] for a text that has been scanned.
func SubjectsOf(found []Mark) []tag.Tag {
	var tags []tag.Tag
	isListed := map[tag.Tag]bool{}
	for _, m := range found {
		if m.Tag == "" || m.InURL || isListed[m.Tag] {
			continue
		}
		isListed[m.Tag] = true
		tags = append(tags, m.Tag)
	}
	return tags
}

// Kinds returns, in alphabetical order, the kinds of value that a text asks for, in words that
// an approver may be shown: [ID], a built-in namespace, or else the mark's kind. Any other
// prefix of a token is a word of the text, which could be a real value, so it is never listed.
func Kinds(text string) []string { return KindsOf(Scan(text)) }

// KindsOf is [Kinds] for a text that has been scanned.
func KindsOf(found []Mark) []string {
	var kinds []string
	builtIn := catalog.Namespaces()
	for _, m := range found {
		if !m.IsResolvable() {
			continue
		}
		kind := string(m.Kind)
		switch {
		case m.Kind == Pseudonym:
			kind = ID
		case slices.Contains(builtIn, m.Namespace):
			kind = string(m.Namespace)
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}
