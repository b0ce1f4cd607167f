// Package searchable decides how a profile may search a field, so that a search
// never tells a caller more than the field's protection shows.
package searchable

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
)

// Operand is what a filter takes as its value.
type Operand string

// The operands.
const (
	// AnyValue is for a field that the caller can read anyway.
	AnyValue Operand = "value"
	// Link is for an id or a ref.
	Link Operand = "link"
	// Edge is for a generalised field.
	Edge Operand = "bucket edge"
	// RealValue is for another protected field. Each costs one of real_ids.
	RealValue Operand = "real value"
	// Term is for free text, and is one of the filter's reviewed terms.
	Term Operand = "term"
)

// Way is how one filter can be sent to its source. With no Ops, no operand of the caller's can be.
type Way struct {
	Ops     []catalog.Op
	Takes   Operand
	Buckets policy.Buckets
}

// Judge returns what a profile may do with a filter.
func Judge(filter *catalog.Filter, profile *policy.Profile) Way {
	way := byProtection(filter, profile)
	if profile.IsForLookups() && way.Takes != RealValue {
		return Way{}
	}
	return way
}

// byProtection returns the way that tells no more than the profile shows of the filter's field.
func byProtection(filter *catalog.Filter, profile *policy.Profile) Way {
	rule := filter.Rule
	if rule.Identifies() {
		return Way{Takes: Link, Ops: offered(filter, catalog.Eq, catalog.In)}
	}

	if rule.Kind == catalog.KindText {
		return byTerm(filter, profile)
	}
	action := profile.Action(rule)
	// A conditional field holds values of several cases, and the source compares them
	// all. Free values or ranges would so probe the cases that the profile hides.
	if filter.Conditional && action < catalog.Synthesize {
		return Way{}
	}
	if rule.Kind == catalog.KindSafe || action == catalog.Pass {
		return Way{Takes: AnyValue, Ops: offered(filter, catalog.Ops()...)}
	}
	if action == catalog.Generalize {
		return byEdge(filter, profile.Buckets[rule.Namespace])
	}

	hasStandIn := action == catalog.Synthesize || action == catalog.Tokenize || action == catalog.Hash
	hasReason := strings.TrimSpace(filter.Reason) != ""
	if hasStandIn && hasReason {
		return Way{Takes: RealValue, Ops: offered(filter, catalog.Eq, catalog.In)}
	}
	return Way{}
}

// Usable returns the filters of an entity that a profile can use. If it cannot use a
// required one, it cannot search the source at all, and there are none.
func Usable(entity *catalog.Entity, profile *policy.Profile) []*catalog.Filter {
	if entity.Search == nil {
		return nil
	}
	// A lookup gives the owners of its hits, and these would have none.
	if profile.IsForLookups() && entity.Owner == nil {
		return nil
	}
	var usable []*catalog.Filter
	for i := range entity.Search.Filters {
		filter := &entity.Search.Filters[i].Value
		if len(Judge(filter, profile).Ops) > 0 || Pivots(filter, profile) {
			usable = append(usable, filter)
		} else if filter.Required {
			return nil
		}
	}
	return usable
}

// byEdge is the way to search a generalised field. A bucket is [low, high), so any
// operator but gte and lt would tell whether a value is the edge itself.
func byEdge(filter *catalog.Filter, buckets policy.Buckets) Way {
	if !buckets.IsSet() {
		return Way{}
	}
	ops := offered(filter, catalog.Gte, catalog.Lt)
	if len(buckets.Ages) > 0 {
		for i, op := range ops {
			ops[i] = Opposite(op)
		}
	}
	return Way{Takes: Edge, Ops: ops, Buckets: buckets}
}

// Opposite exchanges gte and lt. A higher age is an earlier date of birth, so a
// source is sent the opposite of what a caller asks about an age.
func Opposite(op catalog.Op) catalog.Op {
	if op == catalog.Gte {
		return catalog.Lt
	}
	return catalog.Gte
}

// byTerm is the way to search free text. Text that is withheld cannot be searched.
func byTerm(filter *catalog.Filter, profile *policy.Profile) Way {
	if profile.WithholdText || len(filter.Terms) == 0 {
		return Way{}
	}
	return Way{Takes: Term, Ops: []catalog.Op{catalog.Contains}}
}

// Pivots reports whether a profile may use same_as with a filter. The answer tells which
// records hold equal values, so the profile has to show that anyway.
func Pivots(filter *catalog.Filter, profile *policy.Profile) bool {
	if !filter.Pivot || profile.IsForLookups() {
		return false
	}
	if filter.Rule.Kind == catalog.KindSafe {
		return true
	}
	if filter.Rule.Kind != catalog.KindClass {
		return false
	}
	action := profile.Action(filter.Rule)
	if action == catalog.Pass {
		return !filter.Conditional
	}
	return action == catalog.Tokenize || action == catalog.Hash
}

// MayScan reports whether a profile may scan an entity. It may not if it cannot use a required filter.
func MayScan(entity *catalog.Entity, profile *policy.Profile) bool {
	if entity.Search == nil || !entity.Search.Scan || profile.IsForLookups() {
		return false
	}
	usable := Usable(entity, profile)
	for i := range entity.Search.Filters {
		filter := &entity.Search.Filters[i].Value
		if filter.Required && !slices.Contains(usable, filter) {
			return false
		}
	}
	return true
}

// offered returns those of a filter's operators that are among the allowed ones.
func offered(filter *catalog.Filter, allowed ...catalog.Op) []catalog.Op {
	isForbidden := func(op catalog.Op) bool { return !slices.Contains(allowed, op) }
	return slices.DeleteFunc(slices.Clone(filter.Ops), isForbidden)
}
