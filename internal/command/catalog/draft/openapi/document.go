package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/dataprism-go/dataprism/internal/base/yamlnode"
)

// maxHops limits a chain of references.
const maxHops = 32

// node is a part of a description. A nil node is one that is not there, and has no members.
type node yaml.Node

// members yields a mapping's keys and values.
func (n *node) members() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for _, e := range new(yamlnode.Walker).Entries((*yaml.Node)(n)) {
			if !yield(e.Key.Value, (*node)(e.Value)) {
				return
			}
		}
	}
}

func (n *node) get(path ...string) *node {
	at := (*yaml.Node)(n)
	for _, key := range path {
		at = yamlnode.Get(at, key)
	}
	return (*node)(at)
}

func (n *node) items() (all []*node) {
	for _, item := range yamlnode.Items((*yaml.Node)(n)) {
		all = append(all, (*node)(item))
	}
	return all
}

// each returns a list's items, or else the node alone.
func (n *node) each() []*node {
	if n == nil || n.Kind == yaml.SequenceNode {
		return n.items()
	}
	return []*node{n}
}

// text returns a scalar as it is written, and "" for anything else or for null.
func (n *node) text() string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return n.Value
}

func (n *node) isTrue() bool { return strings.EqualFold(n.text(), "true") }

// parse reads JSON or YAML. A parser's own message can quote an example, so only its line is kept.
func parse(text []byte) (*node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	line := 0
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		root, err := fromJSON(jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
		if err == nil {
			return (*node)(root), nil
		} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line = 1 + bytes.Count(text[:min(syntax.ByteOffset, int64(len(text)))], []byte("\n"))
		}
	}
	// Descriptions pasted from elsewhere bring control characters, which YAML forbids.
	text = bytes.Map(func(r rune) rune {
		if r < ' ' && !strings.ContainsRune("\t\r\n", r) || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
	var document yaml.Node
	err := yaml.NewDecoder(bytes.NewReader(text)).Decode(&document)
	if err == nil && len(document.Content) == 1 {
		return (*node)(document.Content[0]), nil
	}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok && line == 0 {
		line = load.Mark.Line
	}
	return nil, fmt.Errorf("line %d: it is not valid JSON or YAML; look there for a tab or a no-break space in the indentation, "+
		"a comment in JSON, an unclosed quote or bracket, or an unquoted value with a colon", max(line, 1))
}

// fromJSON is for the JSON that a YAML parser refuses, such as escaped surrogate pairs and long keys.
func fromJSON(decoder *jsontext.Decoder) (*yaml.Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch kind := token.Kind(); kind {
	case '[':
		n.Kind = yaml.SequenceNode
	case '{':
	default:
		tag := map[jsontext.Kind]string{'"': "!!str", '0': "!!float", 't': "!!bool", 'f': "!!bool", 'n': "!!null"}[kind]
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: token.String()}, nil
	}
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		child, err := fromJSON(decoder)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = decoder.ReadToken()
	return n, err
}

// The ways in which a reference fails. None repeats it: a URL can hold a secret.
var (
	errExternal = errors.New("a $ref leads to another file or a URL, which is never fetched; bundle the description into one file")
	errDangling = errors.New("a $ref leads to nothing in the description")
)

// target returns what a reference within the description points at.
func (d *Description) target(ref string) (*node, error) {
	if found := d.targets[ref]; found != nil {
		return found, nil
	}
	pointer, local := strings.CutPrefix(ref, "#")
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	at := d.root
	if !local || !strings.Contains(pointer, "/") {
		at = d.named(ref)
	} else {
		for key := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
			if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(at.items()) {
				at = at.items()[i]
			} else {
				at = at.get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
			}
		}
	}
	switch d.targets[ref] = at; {
	case at != nil:
		return at, nil
	case local:
		return nil, errDangling
	}
	return nil, errExternal
}

// named finds a component by its $id or $anchor, or by its bare name.
func (d *Description) named(ref string) *node {
	for name, schema := range d.root.get("components", "schemas").members() {
		if anchor := schema.get("$anchor").text(); name == ref || schema.get("$id").text() == ref || anchor != "" && "#"+anchor == ref {
			return schema
		}
	}
	return nil
}

// follow resolves a part that is not a schema, and so has nothing beside its $ref.
func (d *Description) follow(n *node) (_ *node, err error) {
	for range maxHops {
		ref := n.get("$ref").text()
		if ref == "" {
			return n, nil
		} else if n, err = d.target(ref); err != nil {
			return nil, err
		}
	}
	return nil, errDangling
}
