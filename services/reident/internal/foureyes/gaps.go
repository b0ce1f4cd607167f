package foureyes

import (
	"github.com/dataprism-go/dataprism/services/reident/internal/outcome"
	"github.com/dataprism-go/dataprism/services/reident/internal/vault"
)

// describeGaps returns "" if the index is whole.
func describeGaps(gaps vault.Gaps) string {
	const (
		lost  = "Entries of the index were lost"
		aside = "batches of the index are set aside until reident is given their key"
	)
	switch {
	case gaps.Lost && gaps.Aside > 0:
		return lost + ", and some " + aside + "."
	case gaps.Lost:
		return lost + "."
	case gaps.Aside > 0:
		return "Some " + aside + "."
	}
	return ""
}

// indexWarning is for an answer that would look the same if the index lacked a part of it.
func (d *Desk) indexWarning() (string, error) {
	gaps, err := d.Vault.Gaps()
	if err != nil {
		return "", err
	}
	why := describeGaps(gaps)
	if why == "" {
		return "", nil
	}
	return why + " So this answer may be incomplete.", nil
}

// unknownPseudonym is the refusal for a tag that the index lacks.
func (d *Desk) unknownPseudonym() error {
	gaps, err := d.Vault.Gaps()
	if err != nil {
		return err
	}
	why := describeGaps(gaps)
	if why == "" {
		return outcome.UnknownPseudonym
	}
	usual := outcome.Of(outcome.UnknownPseudonym).Sentence
	return outcome.UnknownPseudonym.Because(usual + " " + why + " So it may well have been issued.")
}
