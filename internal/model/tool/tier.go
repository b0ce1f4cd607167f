package tool

import (
	"errors"
	"slices"
)

// Tier grades how much a call can expose. Tiers compare in order; the empty
// tier is below them all.
type Tier string

// The tiers.
const (
	Describe   Tier = "T0"
	Read       Tier = "T1"
	Search     Tier = "T2"
	Marked     Tier = "T3"
	Reidentify Tier = "T4"
)

// UnmarshalText accepts T0 to T4.
func (t *Tier) UnmarshalText(text []byte) error {
	if !slices.Contains([]Tier{Describe, Read, Search, Marked, Reidentify}, Tier(text)) {
		return errors.New("not a tier; use one of T0, T1, T2, T3, T4")
	}
	*t = Tier(text)
	return nil
}
