package refusal

import (
	"errors"
	"fmt"
	"strings"
)

// maxValid limits how many of the valid choices a refusal lists.
const maxValid = 40

// Advice is a refusal that says how to correct the call. Whoever makes one must take
// Argument and Valid from a tool's schema, the catalogue or the policy, and never
// from what a caller or a source sent.
type Advice struct {
	Mistake Mistake
	// Argument has the mistake. It is empty if no one argument does.
	Argument string
	// Valid lists what the argument could be.
	Valid []string
}

// In returns the advice on a mistake in an argument.
func (m Mistake) In(argument string, valid ...string) error {
	// One more than is listed is kept, which shows that the list is cut.
	return Advice{Mistake: m, Argument: argument, Valid: valid[:min(len(valid), maxValid+1)]}
}

// InFilter names a member of the filter at a position, or the filter itself if member is empty.
func InFilter(position int, member string) string {
	filter := fmt.Sprintf("filters[%d]", position)
	if member == "" {
		return filter
	}
	return filter + "." + member
}

// AdviceIn returns the advice in err, or the zero Advice if there is none.
func AdviceIn(err error) Advice {
	advice, _ := errors.AsType[Advice](err)
	return advice
}

// Unwrap returns the refusal's code.
func (a Advice) Unwrap() error { return mistakes[a.Mistake].code }

// Error returns the text that a client sees.
func (a Advice) Error() string {
	known := mistakes[a.Mistake]
	text := string(known.code) + ": "
	if a.Argument != "" {
		text += a.Argument + ": "
	}
	text += known.sentence

	switch {
	case len(a.Valid) == 0:
		return text
	case len(a.Valid) > maxValid:
		return text + " Valid: " + strings.Join(a.Valid[:maxValid], ", ") + ", and more that describe_entity_model lists."
	default:
		return text + " Valid: " + strings.Join(a.Valid, ", ") + "."
	}
}
