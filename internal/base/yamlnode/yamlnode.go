// Package yamlnode walks parsed YAML. It is the one place that knows what
// aliases and merge keys mean. A nil node is one that is not there.
package yamlnode

import (
	"iter"

	"go.yaml.in/yaml/v4"
)

// Resolve returns what an alias stands for, and any other node as it is.
func Resolve(n *yaml.Node) *yaml.Node {
	for n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n
}

// Entry is a key of a mapping, with its value.
type Entry struct {
	Key, Value *yaml.Node
	// In is the mapping in which the entry is written, and Index the key's place in its Content.
	In    *yaml.Node
	Index int
}

// Written yields a mapping's entries as they stand in the text, for code that
// changes them. It follows no alias or merge key. Any other node has no entries.
func Written(n *yaml.Node) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(n.Content); i += 2 {
			if !yield(Entry{Key: n.Content[i], Value: n.Content[i+1], In: n, Index: i}) {
				return
			}
		}
	}
}

// Problem is something in a mapping that a strict reader refuses.
type Problem int

// The problems.
const (
	KeyNotScalar Problem = iota
	KeyTwice
	MergeKeyTwice
	MergeOfNonMapping
	MergeOfItself
)

// Walker reads mappings for what they mean. The zero Walker passes over problems.
type Walker struct {
	// Report, if set, is told of each problem and its node.
	Report func(Problem, *yaml.Node)
	// Steps counts the keys and merges read. Aliases can multiply a small file,
	// so a caller that descends into values has to set a limit on it.
	Steps int
}

// Entries returns each key of a mapping once, with aliases resolved. The
// mapping's own keys win over merged ones, and an earlier merge over a later.
func (w *Walker) Entries(n *yaml.Node) []Entry {
	var entries []Entry
	// A mapping's own keys are visited together, so a key that was last met in the same mapping is there twice.
	lastIn := map[string]*yaml.Node{}
	w.walk(Resolve(n), map[*yaml.Node]progress{}, func(e Entry) {
		switch lastIn[e.Key.Value] {
		case nil:
			entries = append(entries, e)
		case e.In:
			w.report(KeyTwice, e.Key)
		}
		lastIn[e.Key.Value] = e.In
	})
	return entries
}

// Get returns the value that Entries has for a key, or nil.
func Get(n *yaml.Node, key string) *yaml.Node {
	var found *yaml.Node
	new(Walker).walk(Resolve(n), map[*yaml.Node]progress{}, func(e Entry) {
		if found == nil && e.Key.Value == key {
			found = e.Value
		}
	})
	return found
}

type progress int

const (
	unvisited progress = iota
	visiting
	visited
)

// walk visits a mapping's own entries, and then those of what it merges. A
// mapping that is merged again adds nothing, so each is visited once.
func (w *Walker) walk(n *yaml.Node, seen map[*yaml.Node]progress, visit func(Entry)) {
	var merged []*yaml.Node
	hasMergeKey := false
	for e := range Written(n) {
		w.Steps++
		e.Key = Resolve(e.Key)
		e.Value = Resolve(e.Value)
		switch {
		case e.Key.Kind != yaml.ScalarNode:
			w.report(KeyNotScalar, e.Key)
		case e.Key.ShortTag() != "!!merge":
			visit(e)
		default:
			if hasMergeKey {
				w.report(MergeKeyTwice, e.Key)
			}
			hasMergeKey = true
			merged = append(merged, OneOrMany(e.Value)...)
		}
	}

	seen[n] = visiting
	for _, m := range merged {
		w.Steps++
		switch {
		case m.Kind != yaml.MappingNode:
			w.report(MergeOfNonMapping, m)
		case seen[m] == visiting:
			w.report(MergeOfItself, m)
		case seen[m] == unvisited:
			w.walk(m, seen, visit)
		}
	}
	seen[n] = visited
}

func (w *Walker) report(problem Problem, n *yaml.Node) {
	if w.Report != nil {
		w.Report(problem, n)
	}
}

// Items returns a list's elements, with aliases resolved. Any other node has none.
func Items(n *yaml.Node) []*yaml.Node {
	n = Resolve(n)
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = Resolve(item)
	}
	return items
}

// OneOrMany is Items, except that a lone value counts as a list of one.
func OneOrMany(n *yaml.Node) []*yaml.Node {
	n = Resolve(n)
	if n == nil || n.Kind == yaml.SequenceNode {
		return Items(n)
	}
	return []*yaml.Node{n}
}
