// Package searchable decides how a profile may search a field, so that a search
// never tells a caller more than the field's protection shows.
package searchable

import (
	"fmt"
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
func Judge(filter *catalog.Filter, profile *policy.Profile) Way {
	rule := filter.Rule
	if rule.Identifies() {
		return Way{Takes: Link, Ops: offered(filter, catalog.Eq, catalog.In)}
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
	var usable []*catalog.Filter
	for i := range entity.Search.Filters {
		filter := &entity.Search.Filters[i].Value
		if len(Judge(filter, profile).Ops) > 0 {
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
	hasBuckets := len(buckets.Edges) > 0 || buckets.Years > 0
	if !hasBuckets {
		return Way{}
	}
	return Way{Takes: Edge, Ops: offered(filter, catalog.Gte, catalog.Lt), Buckets: buckets}
}

// offered returns those of a filter's operators that are among the allowed ones.
func offered(filter *catalog.Filter, allowed ...catalog.Op) []catalog.Op {
	isForbidden := func(op catalog.Op) bool { return !slices.Contains(allowed, op) }
	return slices.DeleteFunc(slices.Clone(filter.Ops), isForbidden)
}

var (
	yearEdge   = regexp.MustCompile(`^((?:19|20)\d\d)(-01-01)?$`)
	numberEdge = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,12})?$`)
)

// Edge returns a bucket's edge in the policy's own spelling, so that nothing of
// the caller's text reaches the source. It is false for any other value.
func (w Way) Edge(value string) (string, bool) {
	match := yearEdge.FindStringSubmatch(value)
	if match != nil && w.Buckets.Years > 0 {
		year, _ := strconv.Atoi(match[1]) // the pattern lets only digits through
		startsBucket := year%w.Buckets.Years == 0
		return match[1] + "-01-01", startsBucket
	}

	if !numberEdge.MatchString(value) {
		return "", false
	}
	number, _ := new(big.Rat).SetString(value) // the pattern lets only a decimal through
	for _, edge := range w.Buckets.Edges {
		if edge.Value.Cmp(number) == 0 {
			return edge.Text, true
		}
	}
	return "", false
}

// EdgeWords tells a caller which values Edge accepts.
func (w Way) EdgeWords() []string {
	var words []string
	for _, edge := range w.Buckets.Edges {
		words = append(words, edge.Text)
	}
	if w.Buckets.Years > 0 {
		words = append(words, fmt.Sprintf("YYYY-01-01 of a year that is a multiple of %d", w.Buckets.Years))
	}
	return words
}
