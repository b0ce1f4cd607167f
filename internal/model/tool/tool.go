// Package tool is the closed set of MCP tools. Other packages ask a tool's Spec
// how it is planned and shown, and never compare its name.
package tool

import (
	"fmt"
	"slices"
)

// Name is an MCP tool.
type Name string

// Plan is how admission turns a tool's arguments into fetches.
type Plan int

// The plans. Admission refuses the zero Plan.
const (
	// PlanDescribe asks no source.
	PlanDescribe Plan = iota + 1
	// PlanRead fetches one subject from the sources that hold it.
	PlanRead
	// PlanSearch sends filters to the sources that can apply them.
	PlanSearch
)

// View is what a tool's answer shows.
type View int

// The views.
const (
	// ViewModel shows the catalogue as the role sees it, and no record.
	ViewModel View = iota + 1
	// ViewRecords shows whole records, and the findings in which sources disagree.
	ViewRecords
	// ViewComparison shows every finding, and only the fields that the findings name.
	ViewComparison
	// ViewHits shows the records that a search found, without their free text.
	ViewHits
	// ViewGroups shows measures over groups of the records that a scan found, and no record.
	ViewGroups
)

// Spec is all that the product knows of one tool.
type Spec struct {
	Name Name
	// Title and Description are what a client shows, and a model reads.
	Title       string
	Description string
	// Tier is the lowest tier of a call. The sources that it reads can raise it.
	Tier Tier
	// InputSchema and OutputSchema are JSON Schemas. The gateway accepts exactly
	// the arguments that InputSchema lists.
	InputSchema  string
	OutputSchema string
	Plan         Plan
	View         View
}

// All lists the tools.
func All() []Spec { return slices.Clone(table) }

// Names lists the tools' names.
func Names() []Name {
	names := make([]Name, len(table))
	for i, spec := range table {
		names[i] = spec.Name
	}
	return names
}

// Lookup returns the tool of this name, if there is one.
func Lookup(name string) (Spec, bool) {
	for _, spec := range table {
		if string(spec.Name) == name {
			return spec, true
		}
	}
	return Spec{}, false
}

// Spec returns the tool's entry in the table. A name that is not there gets the
// highest tier, and neither a plan nor a view, so nothing is permitted by default.
func (n Name) Spec() Spec {
	spec, known := Lookup(string(n))
	if !known {
		return Spec{Name: n, Tier: Reidentify}
	}
	return spec
}

// UnmarshalText accepts the name of a tool.
func (n *Name) UnmarshalText(text []byte) error {
	spec, known := Lookup(string(text))
	if !known {
		return fmt.Errorf("not a tool; use one of %v", Names())
	}
	*n = spec.Name
	return nil
}
