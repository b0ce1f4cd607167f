package review

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

const proposalsKey = "proposals"

// proposal is an entry of an entity's proposals that is not decided yet.
type proposal struct {
	// todo is where it stands. Its one path is ENTITY.proposals.NAME.
	*todo
	entity string
	// keys is the mapping that it would add to the entity.
	keys *yaml.Node
}

func (w *walk) findProposals(entity yamlnode.Entry) {
	for _, entry := range w.entries(yamlnode.Get(entity.Value, proposalsKey)) {
		node := entry.Value
		isDecided := yamlnode.Get(node, "decided") != nil && yamlnode.Get(node, "todo") == nil
		if isDecided || node.Kind != yaml.MappingNode || len(node.Content) == 0 || w.byRule[node] != nil {
			continue
		}
		p := &proposal{
			todo:   &todo{paths: []string{entity.Key.Value + "." + proposalsKey + "." + entry.Key.Value}, rule: node},
			entity: entity.Key.Value,
			keys:   &yaml.Node{Kind: yaml.MappingNode},
		}
		for pair := range yamlnode.Written(node) {
			switch pair.Key.Value {
			case "todo":
				p.key = pair.Index
				p.note = pair.Value.Value
			case "decided":
			default:
				p.keys.Content = append(p.keys.Content, pair.Key, pair.Value)
			}
		}
		w.byRule[node] = p.todo
		w.proposals = append(w.proposals, p)
	}
}

func (p *proposal) path() string { return p.paths[0] }

func (p *proposal) search() *yaml.Node { return yamlnode.Get(p.keys, "search") }

// opensSearch reports whether the proposal is the search itself, and not something that builds on it.
func (p *proposal) opensSearch() bool {
	search := p.search()
	return search != nil && yamlnode.Get(search, "scan") == nil && yamlnode.Get(search, "filters") == nil
}

// todos counts the proposal, and the todo for a search's paging that it may bring.
func (p *proposal) todos() int {
	if yamlnode.Get(yamlnode.Get(p.search(), "paging"), "todo") != nil {
		return 2
	}
	return 1
}

func (p *proposal) question() string {
	var decoded catalog.Proposal
	_ = yamlconf.Decode("", []byte(ruletext.Flow(p.keys)), &decoded) // one with faults is declined before it is asked about
	return decoded.Question()
}

// declining returns the document with these proposals declined.
func (d *document) declining(proposals ...*proposal) (*document, error) {
	rules := map[*todo]*ruletext.Rule{}
	for _, p := range proposals {
		rules[p.todo] = ruletext.Decided(catalog.Declined)
	}
	return d.settled(rules)
}

// accepting returns the document with a proposal's keys in its entity. It is
// an error if they do not fit what has been decided, as a filter on a dropped field does not.
func (d *document) accepting(p *proposal) (*document, error) {
	marked, err := d.settled(map[*todo]*ruletext.Rule{p.todo: ruletext.Decided(catalog.Accepted)})
	if err != nil {
		return nil, err
	}
	next, err := marked.extended(p.entity, p.keys)
	if err != nil {
		return nil, err
	}
	fresh := next.faultsBeyond(marked)
	if len(fresh) == 0 {
		return next, nil
	}
	// A search is at fault until it has a filter or a scan, which later proposals bring.
	completesSearch := func(later *proposal) bool {
		if later.search() == nil || later.entity != p.entity {
			return false
		}
		completed, err := next.extended(later.entity, later.keys)
		return err == nil && len(completed.faultsBeyond(marked)) == 0
	}
	if p.opensSearch() && slices.ContainsFunc(next.proposals, completesSearch) {
		return next, nil
	}
	return nil, errors.New(ruletext.Printable(fresh[0]))
}

// faultsBeyond returns the document's faults that an earlier one did not have.
func (d *document) faultsBeyond(earlier *document) []string {
	now := faults(d.text)
	if len(now) == 0 {
		return nil
	}
	before := faults(earlier.text)
	return slices.DeleteFunc(now, func(message string) bool { return slices.Contains(before, message) })
}
