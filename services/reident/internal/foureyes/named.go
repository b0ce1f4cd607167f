package foureyes

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/marks"
)

// Named lists the subjects that a reveal of a text would count, for a person to confirm.
// It keeps nothing and looks nothing up.
func Named(text string) ([]Mention, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	found := marks.Scan(text)
	var all []Mention
	for _, subject := range marks.SubjectsOf(found) {
		first := found[slices.IndexFunc(found, func(m marks.Mark) bool { return m.Tag == subject && !m.InURL })]
		all = append(all, Mention{Pseudonym: subject.Subject(), Context: excerpt(text, first.Start, first.End)})
	}
	return all, nil
}
