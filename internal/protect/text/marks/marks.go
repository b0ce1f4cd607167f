// Package marks finds what stands for a real value in a text, and puts real values in its place.
package marks

import (
	"errors"

	deskv1 "github.com/dataprism-go/dataprism/gen/dataprism/desk/v1"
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

// Kind is one of a closed set of words for what a mark is.
type Kind string

// The kinds.
const (
	Pseudonym Kind = "pseudonym"
	StandIn   Kind = "stand-in"
	Token     Kind = "token"
	Field     Kind = "field"
)

// ID is the kind of a replacement that is a subject's id.
const ID = "id"

// Mark is the bytes of a text from Start up to End.
type Mark struct {
	Start, End int
	Kind       Kind
	Tag        tag.Tag
	InURL      bool
}

// Result is a revealed text. Its offsets are UTF-8 bytes of Text.
type Result struct {
	Text       string       `json:"text"`
	Replaced   []Replaced   `json:"replaced"`
	Unresolved []Unresolved `json:"unresolved"`
}

// Replaced is where a real value stands.
type Replaced struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Kind is [ID], or the value's namespace.
	Kind string `json:"kind"`
	// Pseudonym is that of the value's subject, such as SUBJ-7QF2K9XA3M.
	Pseudonym string `json:"pseudonym"`
}

// Unresolved is something that stayed as it was, and that a person should see before they send the text.
type Unresolved struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Kind  string `json:"kind"`
	Text  string `json:"text"`
}

// Check returns an error if a text is past a limit.
func Check(string) error { return errors.ErrUnsupported }

// Scan returns the marks of a text, in order.
func Scan(string) []Mark { return nil }

// Subjects returns the distinct tags to resolve, in order.
func Subjects(string) []tag.Tag { return nil }

// Kinds returns the kinds of value that a text asks for, in words that an approver may be shown.
func Kinds(string) []string { return nil }

// Assemble puts ids and revealed values in a text. A tag that ids lacks stays unresolved.
func Assemble(_ string, _ map[tag.Tag]string, _ *deskv1.Revealed) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
