package admission

import (
	"github.com/dataprism-go/dataprism/internal/model/refusal"
)

// What this file tells a caller comes from the catalogue and the policy, and only from
// the part that the caller's role may read.

// adviseOnLink explains a subjectId that did not open as a link to the type that came with it.
func (in interpreter) adviseOnLink(link string) error {
	if types := in.TypesOfLink(link); len(types) > 0 {
		return refusal.LinkOfOtherType.In("entityType", types...)
	}
	return refusal.LinkAltered.In("subjectId")
}

// labels returns what the role knows sources as. They are sorted, because in the
// catalogue's order aliases would give away the order of the real names.
func (in interpreter) labels(sources []string) []string {
	labels := make([]string, len(sources))
	for i, name := range sources {
		labels[i] = in.label(name)
	}
	return distinct(labels)
}
