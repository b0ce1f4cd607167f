package exposure

import (
	"iter"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// condition says that a sibling has one value, or with otherwise that it has none of several.
type condition struct {
	sibling   string
	values    []string
	otherwise bool
}

// When is the conditions under which a case of a by rule applies.
type When []condition

func (w When) String() string {
	var parts []string
	for i, c := range w {
		// An exact value says all, and several lists of other values read as one.
		settled := slices.ContainsFunc(w, func(o condition) bool { return o.sibling == c.sibling && !o.otherwise })
		if first := slices.IndexFunc(w, func(o condition) bool { return o.sibling == c.sibling && o.otherwise != settled }); first != i {
			continue
		}
		if settled {
			parts = append(parts, c.sibling+" is "+c.values[0])
		} else {
			parts = append(parts, c.sibling+" is anything else")
		}
	}
	return strings.Join(parts, " and ")
}

// admits reports whether one object could meet both w and c.
func (w When) admits(c condition) bool {
	return !slices.ContainsFunc(w, func(known condition) bool {
		switch {
		case known.sibling != c.sibling, known.otherwise && c.otherwise:
			return false
		case c.otherwise:
			return slices.Contains(c.values, known.values[0])
		}
		return slices.Contains(known.values, c.values[0]) == known.otherwise
	})
}

// Cases yields each rule that can apply to a field where the given conditions
// hold, with the conditions that select it. A rule that is not by, or is nil,
// is its own only case.
func Cases(rule *catalog.Rule, given When) iter.Seq2[*catalog.Rule, When] {
	return func(yield func(*catalog.Rule, When) bool) { cases(rule, given, yield) }
}

func cases(rule *catalog.Rule, given When, yield func(*catalog.Rule, When) bool) bool {
	if rule == nil || rule.Kind != catalog.KindBy {
		return yield(rule, given)
	}
	follow := func(next *catalog.Rule, c condition) bool {
		return !given.admits(c) || cases(next, append(slices.Clip(given), c), yield)
	}
	listed := make([]string, len(rule.Cases))
	for i := range rule.Cases {
		if listed[i] = rule.Cases[i].Key; !follow(&rule.Cases[i].Value, condition{rule.By, listed[i : i+1], false}) {
			return false
		}
	}
	return follow(rule.Else, condition{rule.By, listed, true})
}

// And joins two conditions in words, of which either may be empty.
func And(a, b string) string {
	if a != "" && b != "" {
		return a + " and " + b
	}
	return a + b
}
