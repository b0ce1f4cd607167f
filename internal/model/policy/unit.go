package policy

import (
	"errors"
	"slices"
)

// Unit is a unit of the calendar. Units compare in order, from the finest to the coarsest.
type Unit int

// The units.
const (
	NoUnit Unit = iota
	Minute
	Hour
	Day
	Month
	Quarter
	Year
)

var unitNames = []string{"", "minute", "hour", "day", "month", "quarter", "year"}

func (u Unit) String() string { return unitNames[u] }

// UnmarshalText accepts the name of a unit.
func (u *Unit) UnmarshalText(text []byte) error {
	index := slices.Index(unitNames, string(text))
	if index <= 0 {
		return errors.New("not a unit; use minute, hour, day, month, quarter or year")
	}
	*u = Unit(index)
	return nil
}
