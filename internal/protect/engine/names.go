package engine

import (
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// maxGivenNames bounds the pairs that one surname makes.
const maxGivenNames = 8

// splitName is a first and a last name of one subject that stand in one object.
// Together they identify as a full name does, so they are scrubbed and sought as one.
type splitName struct{ first, last *value }

// raw returns the full name, which is sensitive.
func (n splitName) raw() string { return n.first.raw.Text + " " + n.last.raw.Text }

// splitNames pairs the first and last names among the values of one reply.
func splitNames(values []*value) []splitName {
	type holder struct {
		object  int32
		subject *subject
	}
	firstNames := map[holder][]*value{}
	for _, v := range values {
		at := holder{v.object, v.subject}
		if v.field.Namespace == catalog.FirstName && len(firstNames[at]) < maxGivenNames {
			firstNames[at] = append(firstNames[at], v)
		}
	}

	var names []splitName
	for _, v := range values {
		if v.field.Namespace != catalog.LastName {
			continue
		}
		for _, first := range firstNames[holder{v.object, v.subject}] {
			names = append(names, splitName{first: first, last: v})
		}
	}
	return names
}
