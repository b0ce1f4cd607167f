package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

var (
	errShared = errors.New("it would change a part that has an anchor, and so every place that refers to that; edit it by hand")
	errStated = errors.New("the file states one of its keys otherwise")
)

// Extend adds keys, given as a YAML mapping, to an entity of a catalogue file. It changes no other byte.
func Extend(path, entity, keys string) error {
	f, err := open(path)
	if err != nil {
		return err
	}
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(keys), &parsed); err != nil {
		return fmt.Errorf("%s: what is new cannot be written as YAML, perhaps for a field's name of over 1,000 characters", path)
	}
	next, err := f.extended(entity, parsed.Content[0])
	if err == nil {
		err = f.save(next)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// extension is a change to a document, both as edits of its text and as what it should then mean.
type extension struct {
	source
	splices []splice
	// contents has the new content of each mapping that changes.
	contents map[*yaml.Node][]*yaml.Node
}

// extended returns the document with keys added to an entity, once it has seen that the new text means exactly that.
func (d *document) extended(entity string, keys *yaml.Node) (*document, error) {
	e := extension{source: d.source, contents: map[*yaml.Node][]*yaml.Node{}}
	target := yamlnode.Get(yamlnode.Get(d.root, "entities"), entity)
	if err := e.merge(target, keys, "", false); err != nil {
		return nil, err
	}
	next, err := parseDocument(d.spliced(e.splices), d.hints)
	if err != nil || next.spelling(nil) != d.spelling(e.contents) {
		return nil, errLayout
	}
	if len(next.text) > yamlconf.MaxFileSize {
		return nil, errors.New("the file would be larger than the 4 MiB that a catalogue file may have")
	}
	return next, nil
}

// merge adds to a mapping, which stands under name, the keys that it lacks at any depth.
// isInShared says that the mapping is part of one which other places refer to.
func (e *extension) merge(target, keys *yaml.Node, name string, isInShared bool) error {
	if target == nil || target.Kind != yaml.MappingNode {
		return errStated
	}
	// Entities that share their fields describe the same records. Fields that share a rule do not
	// mean the same, and a search that one entity may have is not thereby right for another.
	mayBeShared := name == "fields" || name == proposalsKey
	isShared := !mayBeShared && (isInShared || target.Anchor != "")
	content := slices.Clone(target.Content)
	var added []*yaml.Node
	for entry := range yamlnode.Written(keys) {
		stated := yamlnode.Get(target, entry.Key.Value)
		switch {
		case stated == nil:
			added = append(added, entry.Key, entry.Value)
		case entry.Value.Kind == yaml.MappingNode:
			isMergedIn := !mayBeShared && !slices.Contains(target.Content, stated)
			if err := e.merge(stated, entry.Value, entry.Key.Value, isShared || isMergedIn); err != nil {
				return err
			}
		case ruletext.Flow(stated) == ruletext.Flow(entry.Value):
		case isCredentialClass(entry.Key, stated) && slices.Contains(content, stated):
			content[slices.Index(content, stated)] = entry.Value
			e.splices = append(e.splices, splice{from: e.start(stated), to: e.end(stated), with: ruletext.Flow(entry.Value)})
		default:
			return errStated
		}
	}
	if len(added) > 0 {
		at := insertionPoint(target)
		content = slices.Insert(content, at, added...)
		e.splices = append(e.splices, e.insertion(target, at, added))
	}
	if slices.Equal(content, target.Content) {
		return nil
	}
	if isShared {
		return errShared
	}
	e.contents[target] = content
	return nil
}

// isCredentialClass finds the one value that a proposal may replace, so that a session id can be shown as a token.
func isCredentialClass(key, value *yaml.Node) bool {
	return key.Value == "class" && value.Value == string(catalog.Credential)
}

// insertionPoint is the end of a mapping's content, but before an entity's proposals.
func insertionPoint(mapping *yaml.Node) int {
	end := len(mapping.Content)
	if end > 2 && mapping.Content[end-2].Value == proposalsKey {
		return end - 2
	}
	return end
}

// insertion writes pairs after the first so many nodes of a mapping, in the mapping's own style.
func (e *extension) insertion(mapping *yaml.Node, at int, pairs []*yaml.Node) splice {
	added := &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
	inFlow := strings.Join(ruletext.Pairs(added), ", ")
	if at == 0 {
		offset := e.content(mapping) + len("{")
		return splice{from: offset, to: offset, with: inFlow}
	}
	key := mapping.Content[at-2]
	offset := e.pairEnd(key, mapping.Content[at-1])
	if mapping.Style&yaml.FlowStyle != 0 {
		return splice{from: offset, to: offset, with: ", " + inFlow}
	}
	offset = e.until(offset, breaks)
	lineStart := e.newline(key) + strings.Repeat(" ", key.Column-1)
	return splice{from: offset, to: offset, with: inBlock(added, lineStart)}
}

// inBlock gives each pair of a mapping a line. A search and its filters get more, since later proposals add to them.
func inBlock(mapping *yaml.Node, lineStart string) string {
	var text strings.Builder
	for entry := range yamlnode.Written(mapping) {
		text.WriteString(lineStart + ruletext.Quote(entry.Key.Value) + ":")
		hasPairs := entry.Value.Kind == yaml.MappingNode && len(entry.Value.Content) > 0
		isBlock := entry.Value.Style&yaml.FlowStyle == 0
		grows := slices.Contains([]string{"search", "filters"}, entry.Key.Value) && yamlnode.Get(entry.Value, "todo") == nil
		if hasPairs && (isBlock || grows) {
			text.WriteString(inBlock(entry.Value, lineStart+"  "))
		} else {
			text.WriteString(" " + ruletext.Flow(entry.Value))
		}
	}
	return text.String()
}
