// Package ruletext reads, checks and writes one catalogue rule as a line of
// YAML, and the hint of a todo that suggests one.
package ruletext

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// MaxSize limits the text of one rule.
const MaxSize = 64 << 10

// Rule is a rule that is valid in itself. Whether the fields that it names
// exist depends on where it is put.
type Rule struct {
	// Decoded is the rule as the catalogue reads it.
	Decoded catalog.Rule
	node    *yaml.Node
}

// Parser reads the text of one kind of rule.
type Parser func(text string) (*Rule, error)

// ParsePaging reads a paging rule such as {by: link}. Decoded stays empty, and the
// catalogue judges the rule's keys once it is in place.
func ParsePaging(text string) (*Rule, error) {
	r, err := parseMapping(text)
	if err != nil || yamlnode.Get(r.node, "by") == nil || yamlnode.Get(r.node, "todo") != nil {
		return nil, errors.New("paging is a YAML mapping, such as {by: link} or {by: none}")
	}
	return r, nil
}

// Decided returns what stands in the place of a proposal once a review has decided it.
func Decided(decision string) *Rule {
	pair := []*yaml.Node{{Kind: yaml.ScalarNode, Value: "decided"}, {Kind: yaml.ScalarNode, Value: decision}}
	return &Rule{node: &yaml.Node{Kind: yaml.MappingNode, Content: pair}}
}

func parseMapping(text string) (*Rule, error) {
	if len(text) > MaxSize {
		return nil, errors.New("a rule can have 64 KiB at most")
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("a rule is a YAML mapping, such as {class: PII, namespace: PERSON_NAME}")
	}
	r := &Rule{node: document.Content[0]}
	if !selfContained(r.node) {
		return nil, errors.New("write the rule out in full, without anchors, aliases or merge keys")
	}
	return r, nil
}

// Parse reads a field's rule, such as {class: PII, namespace: PERSON_NAME}.
func Parse(text string) (*Rule, error) {
	r, err := parseMapping(text)
	if err != nil {
		return nil, err
	}
	if faults := yamlconf.Decode("", []byte(text), &r.Decoded); len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	return r, nil
}

func selfContained(n *yaml.Node) bool {
	return n.Kind != yaml.AliasNode && n.Anchor == "" && n.ShortTag() != "!!merge" &&
		!slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !selfContained(child) })
}

// check has the catalogue judge the rule, in a file that has whatever the rule names.
func (r *Rule) check() error {
	const name, sibling = "the rule", "sibling"
	trial, hasTodo := clone(r.node), false
	visit(trial, false, func(key string, value *yaml.Node, nested bool) {
		switch {
		case key == "subject":
			*value = yaml.Node{Kind: yaml.ScalarNode, Value: catalog.Requested}
		case key == "by" && !nested:
			value.Value = sibling
		case key == "todo":
			hasTodo = true
		}
	})
	if hasTodo {
		return errors.New("todo is not a rule")
	}
	_, err := catalog.Parse(catalog.File{Data: []byte("{version: 1, source: s, connector: {rest: {base_url: 'https://host'}}, " +
		"entities: {E: {get: '/{id}', fields: {" + sibling + ": {drop: unused}, " + name + ": " + Flow(trial) + "}}}}")})
	if faults, ok := errors.AsType[yamlconf.Faults](err); ok {
		return errors.New(strings.TrimPrefix(faults[0].Message, name+": "))
	}
	return err
}

// visit calls f for each key of a rule, and of the rules within it. Those under fields are nested.
func visit(rule *yaml.Node, nested bool, f func(key string, value *yaml.Node, nested bool)) {
	for e := range yamlnode.Written(rule) {
		key, value := e.Key.Value, e.Value
		f(key, value, nested)
		switch key {
		case "values", "else":
			visit(value, nested, f)
		case "fields", "cases":
			for member := range yamlnode.Written(value) {
				visit(member.Value, nested || key == "fields", f)
			}
		}
	}
}

func clone(n *yaml.Node) *yaml.Node {
	c := *n
	c.Content = nil
	for _, child := range n.Content {
		c.Content = append(c.Content, clone(child))
	}
	return &c
}

// Reasons returns the reason of every safe in the rule. With none, the rule passes nothing unchanged.
func (r *Rule) Reasons() (reasons []string) {
	visit(r.node, false, func(key string, value *yaml.Node, _ bool) {
		if key == "safe" {
			reasons = append(reasons, value.Value)
		}
	})
	return reasons
}

// WithReason returns the rule with this reason for every safe in it.
func (r *Rule) WithReason(reason string) (*Rule, error) {
	changed := clone(r.node)
	visit(changed, false, func(key string, value *yaml.Node, _ bool) {
		if key == "safe" {
			*value = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: reason}
		}
	})
	return Parse(Flow(changed))
}

// Pairs returns each "key: value" of the rule.
func (r *Rule) Pairs() []string { return Pairs(r.node) }

func (r *Rule) String() string { return Flow(r.node) }

// Pairs returns each "key: value" of a mapping.
func Pairs(mapping *yaml.Node) (all []string) {
	for e := range yamlnode.Written(mapping) {
		all = append(all, Quote(e.Key.Value)+": "+Flow(e.Value))
	}
	return all
}

// Flow spells a node on one line. An alias is written as one, and not followed.
func Flow(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "{" + strings.Join(Pairs(n), ", ") + "}"
	case n.Kind == yaml.SequenceNode:
		items := make([]string, len(n.Content))
		for i, item := range n.Content {
			items[i] = Flow(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case n.Kind == yaml.AliasNode:
		return "*" + n.Value + " "
	case n.ShortTag() == "!!bool":
		return strings.ToLower(n.Value)
	case n.ShortTag() == "!!int":
		return n.Value
	}
	return Readable(n.Value)
}

// Node returns the rule's mapping, which is not to be changed.
func (r *Rule) Node() *yaml.Node { return r.node }
