package policy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
)

// Detectors is how an operator sets the built-in detectors, and adds to them.
type Detectors struct {
	// Threshold, Places and NeverRemove are for the tagger, which finds names and addresses.
	Threshold   Threshold             `yaml:"threshold"`
	Places      bool                  `yaml:"places"`
	NeverRemove yamlconf.List[string] `yaml:"never_remove"`
	// Regions are where national phone numbers in text are dialled.
	Regions  yamlconf.List[string]               `yaml:"regions"`
	Patterns yamlconf.Map[string]                `yaml:"patterns"`
	Words    yamlconf.Map[yamlconf.List[string]] `yaml:"words"`
}

// Threshold names how sure the tagger has to be before a word is removed.
type Threshold string

// The thresholds.
const (
	KeepMore   Threshold = "keep-more"
	Balanced   Threshold = "balanced"
	RemoveMore Threshold = "remove-more"
)

// Thresholds returns them all, from the one that removes least.
func Thresholds() []Threshold { return []Threshold{KeepMore, Balanced, RemoveMore} }

// UnmarshalText accepts the name of a threshold.
func (t *Threshold) UnmarshalText(text []byte) error {
	*t = Threshold(text)
	if !slices.Contains(Thresholds(), *t) {
		return errors.New("must be keep-more, balanced or remove-more")
	}
	return nil
}

// OrDefault returns the threshold, or Balanced if none is set.
func (t Threshold) OrDefault() Threshold { return cmp.Or(t, Balanced) }

// RemovesLessThan reports whether t leaves more words in a text than other does.
func (t Threshold) RemovesLessThan(other Threshold) bool {
	return slices.Index(Thresholds(), t.OrDefault()) < slices.Index(Thresholds(), other.OrDefault())
}
