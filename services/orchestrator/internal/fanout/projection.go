package fanout

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// projection leaves out the members of a record that a scan does not need, which spares
// privacy the work of reading them. Many sources cannot be asked for only some.
type projection struct {
	rules *catalog.Object
	// keys are those that are needed. If it is empty, all are.
	keys map[string]bool
}

func newProjection(entity *catalog.Entity, keys []string) projection {
	p := projection{rules: entity.Root, keys: map[string]bool{}}
	for _, key := range keys {
		p.keys[key] = true
	}
	return p
}

// appendRecord appends the needed members of a record, or all of it as it was written.
func (p projection) appendRecord(out []byte, record *jsontree.Node) []byte {
	if !p.shortens(record) {
		return append(out, record.Text...)
	}
	out = append(out, '{')
	start := len(out)
	for i := range record.Children {
		member := &record.Children[i]
		if !p.keys[member.Key] {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		out = appendMember(out, member)
	}
	return append(out, '}')
}

// shortens reports whether a record has members to leave out, and privacy would judge it the same
// without them. It would not if they hide anything that the catalogue does not describe.
func (p projection) shortens(record *jsontree.Node) bool {
	if len(p.keys) == 0 || record.Kind != jsontree.Object {
		return false
	}
	hasSpare := false
	for i := range record.Children {
		member := &record.Children[i]
		// Written anew, a repaired string would pass for a sound one.
		if member.Repaired {
			return false
		}
		if p.keys[member.Key] {
			continue
		}
		if !isDescribedMember(p.rules, record, member) {
			return false
		}
		hasSpare = true
	}
	return hasSpare
}

func isDescribedMember(rules *catalog.Object, object, member *jsontree.Node) bool {
	rule := rules.Rule(member.Key)
	return rule != nil && isDescribed(rule.For(object), member)
}

// isDescribed reports whether a value has its rule's shape, and every key within it has a rule.
func isDescribed(rule *catalog.Rule, value *jsontree.Node) bool {
	if rule.Kind == catalog.KindDrop || value.IsAbsent() {
		return true
	}
	takesObject := rule.Kind == catalog.KindFields || rule.Kind == catalog.KindValues
	if value.IsScalar() {
		return !takesObject && rule.Kind != catalog.KindTodo
	}
	for i := range value.Children {
		child := &value.Children[i]
		var described bool
		switch {
		case value.Kind == jsontree.Array:
			described = isDescribed(rule, child)
		case rule.Kind == catalog.KindFields:
			described = isDescribedMember(rule.Object, value, child)
		case rule.Kind == catalog.KindValues:
			described = isDescribed(rule.Values, child)
		}
		if !described {
			return false
		}
	}
	return true
}

func appendMember(out []byte, member *jsontree.Node) []byte {
	out = appendString(out, member.Key)
	out = append(out, ':')
	if member.Kind == jsontree.String {
		return appendString(out, member.Text)
	}
	return append(out, member.Text...)
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it fails only for invalid UTF-8, which jsontree refuses
	return out
}
