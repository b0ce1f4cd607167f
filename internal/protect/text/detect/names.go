package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dataprism-go/dataprism/internal/protect/text/tagger"
)

// Threshold is the probability above which the tagger reports a word.
type Threshold float32

// The thresholds. All are well under a half, since a name that is missed costs more than a word that is lost.
const (
	KeepMore   Threshold = 0.4
	Balanced   Threshold = 0.13
	RemoveMore Threshold = 0.04
)

// names finds people, street addresses and places, with the tagger.
type names struct {
	model       *tagger.Model
	options     tagger.Options
	neverRemove phrases
}

var labelTypes = [tagger.Labels]Type{tagger.Person: Person, tagger.Address: StreetAddress, tagger.Place: Place}

func newNames(o Options) (names, error) {
	neverRemove := phrases{}
	if len(o.NeverRemove) > MaxWords {
		return names{}, fmt.Errorf("never_remove has more than %d entries", MaxWords)
	}
	err := neverRemove.add(WordList{Type: "KEPT", Words: o.NeverRemove})
	if err != nil {
		return names{}, fmt.Errorf("never_remove, %w", err)
	}
	model := o.Model
	if model == nil {
		model, err = tagger.Trained()
		if err != nil {
			return names{}, err
		}
	}
	options := tagger.Options{Threshold: float32(cmp.Or(o.Threshold, Balanced)), Places: o.Places}
	return names{model: model, options: options, neverRemove: neverRemove}, nil
}

// find runs after the detectors that go by form. It leaves their values to them, as it leaves the entries of never_remove.
func (n names) find(s *scan, isKnown func(start, end int) bool) {
	values := merge(slices.Clone(s.spans))
	listed := scan{source: s.source}
	n.neverRemove.find(&listed)
	kept := merge(listed.spans)

	options := n.options
	options.Keep = func(start, end int) bool {
		return holds(kept, start, end) || holds(values, start, end)
	}
	options.Explained = func(start, end int) bool {
		isCue := len(values) > 0 && cueOf(s.slice(start, end)) != 0
		return isCue || overlaps(values, start, end) || isKnown(start, end)
	}
	options.Ordinary = func(start, end int) bool {
		word := LookUp(s.slice(start, end))
		return word.Ordinary() && !word.Name()
	}
	for _, span := range n.model.Find(string(s.source), options) {
		s.add(span.Start, span.End, labelTypes[span.Label])
	}
}
