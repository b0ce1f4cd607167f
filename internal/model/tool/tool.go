// Package tool names the closed set of MCP tools and their risk tiers.
package tool

import (
	"errors"
	"fmt"
	"slices"
)

// Name is an MCP tool.
type Name string

// The tools.
const (
	GetEntityContext     Name = "get_entity_context"
	CompareEntitySources Name = "compare_entity_sources"
	SearchEntityData     Name = "search_entity_data"
	DescribeEntityModel  Name = "describe_entity_model"
)

// UnmarshalText accepts the name of a tool.
func (n *Name) UnmarshalText(text []byte) error {
	all := []Name{GetEntityContext, CompareEntitySources, SearchEntityData, DescribeEntityModel}
	if !slices.Contains(all, Name(text)) {
		return fmt.Errorf("not a tool; use one of %v", all)
	}
	*n = Name(text)
	return nil
}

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

// Tier returns the lowest tier of a call to the tool.
func (n Name) Tier() Tier {
	switch n {
	case DescribeEntityModel:
		return Describe
	case SearchEntityData:
		return Search
	default:
		return Read
	}
}
