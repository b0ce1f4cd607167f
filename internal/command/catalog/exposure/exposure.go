// Package exposure works out what a role gets of each field, and what a change
// to the catalogue or the policy makes more visible. It reads no data and no
// secret. It mirrors the engine, and a property test holds the two together.
package exposure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

// Level is what becomes of a field. Levels rise in the order of the actions,
// from the strictest to the weakest.
type Level uint8

// The levels.
const (
	Hidden Level = iota
	Redacted
	Hashed
	Token
	StandIn
	Pseudonym
	Shifted
	Bucket
	Scrubbed
	// Safe is unchanged and leak-checked. Passed is not even that.
	Safe
	Passed
)

func (l Level) String() string {
	return [...]string{"hidden", "redacted", "hashed", "token", "stand-in", "pseudonym", "shifted date", "bucket", "scrubbed text", "unchanged", "unchanged"}[l]
}

var levels = map[catalog.Action]Level{
	catalog.Pass: Passed, catalog.Generalize: Bucket, catalog.Shift: Shifted, catalog.Synthesize: StandIn,
	catalog.Tokenize: Token, catalog.Hash: Hashed, catalog.Redact: Redacted, catalog.Remove: Hidden,
}

// Treatment is what a role gets of one field.
type Treatment struct {
	Level Level
	// Buckets are set at the level Bucket.
	Buckets policy.Buckets
	// Compared is set if findings say whether sources agree on the value, which
	// they do even of a redacted one.
	Compared bool
}

// maxEdges is how many edges are spelled out.
const maxEdges = 12

// Ranges describes the buckets, if there are any.
func (t Treatment) Ranges() string {
	switch edges := t.Buckets.Edges; {
	case t.Buckets.Years == 1:
		return "1 year"
	case t.Buckets.Years > 0:
		return fmt.Sprintf("%d years", t.Buckets.Years)
	case len(edges) > 3 && isDecimalScale(edges):
		return "powers of ten up to " + edges[len(edges)-1].Text
	case len(edges) > maxEdges:
		return fmt.Sprintf("%d edges from %s to %s", len(edges), edges[0].Text, edges[len(edges)-1].Text)
	}
	var texts []string
	for _, edge := range t.Buckets.Edges {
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

func (t Treatment) String() string {
	if t.Level == Bucket {
		return "bucket (" + t.Ranges() + ")"
	}
	return t.Level.String()
}

// View is a catalogue as one role has it.
type View struct {
	Catalog *catalog.Catalog
	Role    *policy.Role
}

// Reach is how a role can get at an entity's records.
type Reach uint8

// The reaches.
const (
	Unreached Reach = iota
	// BySearch leaves out free text, and objects whose keys are data.
	BySearch
	ByRead
)

// has reports whether the role has a tool that is planned in this way.
func (v View) has(plan tool.Plan) bool {
	return slices.ContainsFunc(v.Role.Tools, func(name tool.Name) bool { return name.Spec().Plan == plan })
}

// Reach returns how the role gets at an entity, which may be nil. Comparing
// counts as reading, though it shows only the fields that findings name.
func (v View) Reach(e *catalog.Entity) Reach {
	switch {
	case e == nil || !v.Role.MayRead(e.Source.Name):
		return Unreached
	case v.has(tool.PlanRead):
		return ByRead
	case len(v.Searches(e)) > 0:
		return BySearch
	}
	return Unreached
}

// Search is a filter that a role can use, and how.
type Search struct {
	*catalog.Filter
	Way searchable.Way
}

func (s Search) String() string {
	ops := make([]string, len(s.Way.Ops))
	for i, op := range s.Way.Ops {
		ops[i] = string(op)
	}
	return fmt.Sprintf("by %s (%s)", s.Way.Takes, strings.Join(ops, ", "))
}

// Searches returns the filters of an entity, which may be nil, that the role can use.
func (v View) Searches(e *catalog.Entity) (usable []Search) {
	if e == nil || e.Search == nil || !v.has(tool.PlanSearch) || !v.Role.MayRead(e.Source.Name) {
		return nil
	}
	for i := range e.Search.Filters {
		filter := &e.Search.Filters[i].Value
		if way := searchable.Judge(filter, v.Role.Profile); len(way.Ops) > 0 {
			usable = append(usable, Search{filter, way})
		} else if filter.Required {
			return nil
		}
	}
	return usable
}

// NeedsApproval reports whether a call of a tool to a source waits for a second person.
func (v View) NeedsApproval(name tool.Name, source *catalog.Source) bool {
	spec := name.Spec()
	canBeSearched := slices.ContainsFunc(source.Entities, func(e yamlconf.Entry[catalog.Entity]) bool { return e.Value.Search != nil })
	if spec.Plan == tool.PlanSearch && !canBeSearched {
		return false
	}
	tier := spec.Tier
	if spec.Plan != tool.PlanDescribe {
		tier = max(tier, source.Tier)
	}
	return tier >= v.approvalFrom()
}

// approvalFrom is the lowest tier that waits. No tool reaches the last.
func (v View) approvalFrom() tool.Tier {
	if v.Role.BreakGlass {
		return tool.Reidentify
	}
	return cmp.Or(v.Role.ApprovalFrom, tool.Reidentify)
}

// Treat returns what the role gets of a scalar under a rule that is not by, or
// of the keys under values. With no rule a field is unclassified, and never passes.
func (v View) Treat(rule *catalog.Rule, reach Reach) Treatment {
	switch {
	case rule == nil || reach == Unreached:
	case rule.Identifies():
		return Treatment{Level: Pseudonym}
	case rule.Kind == catalog.KindSafe:
		return Treatment{Level: Safe}
	case rule.Kind == catalog.KindClass:
		return v.classified(rule)
	case rule.Kind != catalog.KindText && rule.Kind != catalog.KindValues, reach == BySearch:
	case v.Role.Profile.WithholdText:
		return Treatment{Level: Redacted}
	default:
		return Treatment{Level: Scrubbed}
	}
	return Treatment{}
}

func (v View) classified(rule *catalog.Rule) Treatment {
	t := Treatment{Level: levels[v.Role.Profile.Action(rule)]}
	t.Compared = rule.Compared() && t.Level != Hidden
	if t.Level == Bucket {
		t.Buckets = v.Role.Profile.Buckets[rule.Namespace]
	}
	if t.Level == Bucket && t.Buckets.Years == 0 && len(t.Buckets.Edges) == 0 || (t.Level == Shifted || t.Level == StandIn) && rule.Anchor == nil {
		t.Level = Redacted
	}
	return t
}

// Within returns the reach of what is nested under a rule.
func (r Reach) Within(rule *catalog.Rule) Reach {
	if r == BySearch && rule != nil && rule.Kind == catalog.KindValues {
		return Unreached
	}
	return r
}
