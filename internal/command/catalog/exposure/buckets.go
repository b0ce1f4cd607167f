package exposure

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/protect/bucket"
)

// maxEdges is how many edges are spelled out.
const maxEdges = 12

// Ranges describes the buckets, if there are any.
func (t Treatment) Ranges() string {
	switch b := t.Buckets; {
	case b.Years > 0:
		return plain.Count(b.Years, "year")
	case b.Unit != policy.NoUnit:
		return "the true " + b.Unit.String()
	case len(b.Ages) > 0:
		return "ages " + spellEdges(b.Ages)
	case len(b.Steps) > 0:
		return spellEdges(b.Steps) + " in each power of ten"
	case len(b.Edges) > 3 && isDecimalScale(b.Edges):
		return "powers of ten up to " + b.Edges[len(b.Edges)-1].Text
	default:
		return spellEdges(b.Edges)
	}
}

func spellEdges(edges []policy.Edge) string {
	if len(edges) > maxEdges {
		return fmt.Sprintf("%d edges from %s to %s", len(edges), edges[0].Text, edges[len(edges)-1].Text)
	}
	var texts []string
	for _, edge := range edges {
		texts = append(texts, edge.Text)
	}
	return strings.Join(texts, ", ")
}

// isDecimalScale reports whether the edges are 0, 10, 100 and so on.
func isDecimalScale(edges []policy.Edge) bool {
	for i, edge := range edges[1:] {
		if edge.Text != "10"+strings.Repeat("0", i) {
			return false
		}
	}
	return edges[0].Text == "0"
}

// splits reports whether after can tell apart two values that before shows alike.
func splits(before, after policy.Buckets) bool {
	switch {
	case len(after.Steps) > 0: // they go on below zero and into the trillions, as no list of edges does
		return hasOtherEdge(after.Steps, before.Steps)
	case len(after.Edges) > 0 && len(before.Steps) > 0:
		steps := bucket.New(before, time.Time{})
		return slices.ContainsFunc(after.Edges, func(edge policy.Edge) bool {
			_, isStep := steps.Edge(edge.Text)
			return !isStep
		})
	case len(after.Edges) > 0:
		return hasOtherEdge(after.Edges, before.Edges)
	case len(after.Ages) > 0: // the edge of a band moves on each year, so in time it passes every year of birth
		return !showsYear(before) && hasOtherEdge(after.Ages, before.Ages)
	case after.Unit != policy.NoUnit && before.Unit != policy.NoUnit:
		return after.Unit < before.Unit
	case after.Unit != policy.NoUnit:
		return after.Unit != policy.Year || !showsYear(before)
	default:
		joinsWholeBuckets := before.Years > 0 && after.Years%before.Years == 0
		return !showsYear(before) && !joinsWholeBuckets
	}
}

// showsYear reports whether buckets tell the year of a date.
func showsYear(b policy.Buckets) bool { return b.Years == 1 || b.Unit != policy.NoUnit }

// hasOtherEdge reports whether some edges have one that a rising list lacks.
func hasOtherEdge(edges, known []policy.Edge) bool {
	return slices.ContainsFunc(edges, func(edge policy.Edge) bool {
		_, isKnown := slices.BinarySearchFunc(known, edge, func(a, b policy.Edge) int { return a.Value.Cmp(b.Value) })
		return !isKnown
	})
}
