package shape

import (
	"regexp"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/idform"
)

// IDStyle is the kind of some ids, and how they are spelled. The zero IDStyle is no known kind.
type IDStyle struct {
	Kind idform.Kind
	// Spelling is empty if the ids are spelled in several ways.
	Spelling idform.Spelling
}

// likeSalesforce matches the type prefix, the instance and the zeros that pad the record's
// number. Without them, any 15 letters and digits would count.
var likeSalesforce = regexp.MustCompile(`^[0-9a][0-9A-Za-z]{4,6}00`)

func idStyleOf(value string) IDStyle {
	if spelling, ok := idform.UUID.SpellingOf(value); ok && !isNumber(value) {
		return IDStyle{idform.UUID, spelling}
	}
	if spelling, ok := idform.Salesforce.SpellingOf(value); ok && !isNumber(value) && likeSalesforce.MatchString(value) {
		return IDStyle{idform.Salesforce, spelling}
	}
	return IDStyle{}
}

func isNumber(value string) bool { return strings.Trim(value, "0123456789") == "" }

// shared returns what two styles have in common.
func (s IDStyle) shared(other IDStyle) IDStyle {
	switch {
	case s == other:
		return s
	case s.Kind == other.Kind:
		return IDStyle{Kind: s.Kind}
	default:
		return IDStyle{}
	}
}
