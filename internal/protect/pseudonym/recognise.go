package pseudonym

import (
	"regexp"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tag"
)

// StandInKind is the form that an answer shows in place of a real value.
type StandInKind int

// The kinds.
const (
	NoStandIn StandInKind = iota
	// SubjectStandIn is the pseudonym of an id.
	SubjectStandIn
	// PersonaStandIn is a lifelike value that shows a subject's tag.
	PersonaStandIn
	// TokenStandIn is a token or a hash.
	TokenStandIn
	// RedactionStandIn marks a value that is withheld.
	RedactionStandIn
)

var (
	subjectForm = regexp.MustCompile(`^SUBJ-` + tag.Pattern + `$`)
	// An answer numbers the stand-ins of a record that would otherwise be equal.
	personaForm = regexp.MustCompile(`^(.+ \(` + tag.Pattern + `\)|[a-z]+\.[a-z]+\.` + tag.Pattern + `@example\.com)( #\d+)?$`)
	hashForm    = regexp.MustCompile(`^HASH-[0-9a-f]{32}$`)
	tokenForm   = regexp.MustCompile(`^([A-Z][A-Z0-9_]*)-` + tag.Pattern + `$`)
)

// Recognise tells by its form alone whether a text is a stand-in, and so says nothing
// of the data. Many real ids are a word, a hyphen and ten characters, so such a text is
// a token only if its word is a namespace that is tokenised.
func Recognise(text string, isTokenised func(catalog.Namespace) bool) StandInKind {
	token := tokenForm.FindStringSubmatch(text)
	switch {
	case subjectForm.MatchString(text):
		return SubjectStandIn
	case hashForm.MatchString(text):
		return TokenStandIn
	case token != nil && isTokenised(catalog.Namespace(token[1])):
		return TokenStandIn
	case personaForm.MatchString(text):
		return PersonaStandIn
	case text == "[REDACTED]":
		return RedactionStandIn
	default:
		return NoStandIn
	}
}
