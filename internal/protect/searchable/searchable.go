// Package searchable decides how a profile may search a field, so that a search
// never tells a caller more than the field's protection shows.
package searchable

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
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
)

// Way is how one filter can be used. With no Ops, it cannot be.
type Way struct {
	Ops     []catalog.Op
	Takes   Operand
	Buckets policy.Buckets
}

// Judge returns what a profile may do with a filter.
func Judge(f *catalog.Filter, profile *policy.Profile) Way {
	only := func(takes Operand, ops ...catalog.Op) Way {
		return Way{Takes: takes, Ops: slices.DeleteFunc(slices.Clone(f.Ops), func(op catalog.Op) bool { return !slices.Contains(ops, op) })}
	}
	switch action := profile.Action(f.Rule); {
	case f.Rule.Identifies():
		return only(Link, catalog.Eq, catalog.In)
	case f.Conditional && action < catalog.Synthesize:
		// The source would compare the values of the other cases too, and those are hidden.
	case f.Rule.Kind == catalog.KindSafe, action == catalog.Pass:
		return only(AnyValue, catalog.Ops()...)
	case action == catalog.Generalize:
		// A bucket is [low, high). Any other operator would tell whether a value is the edge itself.
		way := only(Edge, catalog.Gte, catalog.Lt)
		if way.Buckets = profile.Buckets[f.Rule.Namespace]; len(way.Buckets.Edges) > 0 || way.Buckets.Years > 0 {
			return way
		}
	case strings.TrimSpace(f.Reason) != "" && (action == catalog.Synthesize || action == catalog.Tokenize || action == catalog.Hash):
		return only(RealValue, catalog.Eq, catalog.In)
	}
	return Way{}
}

var (
	yearEdge   = regexp.MustCompile(`^((?:19|20)\d\d)(-01-01)?$`)
	numberEdge = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,12})?$`)
)

// Edge returns a bucket's edge in the policy's own spelling, so that nothing of
// the caller's text reaches the source. It is false for any other value.
func (w Way) Edge(value string) (string, bool) {
	if match := yearEdge.FindStringSubmatch(value); match != nil && w.Buckets.Years > 0 {
		year, _ := strconv.Atoi(match[1])
		return match[1] + "-01-01", year%w.Buckets.Years == 0
	}
	if numberEdge.MatchString(value) {
		number, _ := new(big.Rat).SetString(value)
		for _, edge := range w.Buckets.Edges {
			if edge.Value.Cmp(number) == 0 {
				return edge.Text, true
			}
		}
	}
	return "", false
}
