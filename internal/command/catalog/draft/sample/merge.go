package sample

import (
	"fmt"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
)

// member is everything that stood under one key, in all the objects of a field.
type member struct {
	key    string
	values []*jsontree.Node
}

// commonIn reports whether the key is in several of so many objects, and in most.
func (m *member) commonIn(objects int) bool { return len(m.values) > 1 && 2*len(m.values) > objects }

// field merges all the values that stood in one place. At the top of a record
// keys cannot be data to a catalogue, so there such keys are left out.
func (m *merger) field(name string, values []*jsontree.Node, top bool) *shape.Field {
	f := &shape.Field{Name: name}
	var tally shape.Tally
	var objects []*jsontree.Node
	for _, value := range values {
		f.Repeated = f.Repeated || value.Kind == jsontree.Array
		for n := range value.At(nil) {
			switch {
			case n.Kind == jsontree.Object:
				if !n.IsAbsent() {
					objects = append(objects, n)
					f.Form |= shape.Object
				}
			case n.IsAbsent():
			case n.Kind == jsontree.Bool:
				f.Form |= shape.Bool
			case n.Kind == jsontree.Number:
				f.Form |= shape.Number
				tally.Add(n.Text)
			default:
				f.Form |= shape.String
				tally.Add(n.Text)
			}
		}
	}
	if f.Values = tally.Values; f.Form == 0 {
		f.Form = blankForm(values)
	}
	f.Listed = closedSet(values)
	m.members(f, objects, top)
	return f
}

// blankForm is what empty values still tell of a field that had no others.
func blankForm(values []*jsontree.Node) (form shape.Form) {
	for _, value := range values {
		for n := range value.At(nil) {
			form |= map[jsontree.Kind]shape.Form{jsontree.String: shape.String, jsontree.Object: shape.Object}[n.Kind]
		}
	}
	return form
}

func (m *merger) members(f *shape.Field, objects []*jsontree.Node, top bool) {
	members := membersOf(objects)
	names := m.fieldNames(f, members, len(objects), top)
	if len(names) < len(members) && !top {
		var values []*jsontree.Node
		for _, member := range members {
			values = append(values, member.values...)
		}
		_, told := m.keyed[f.Name]
		m.guessed = m.guessed || !told
		f.Members = m.field("", values, false)
		return
	}
	if len(names) < len(members) {
		f.Remark = fmt.Sprintf("Left out: %s of the records that looked like data. A reply that has such a key is refused as unclassified.",
			plain.Count(len(members)-len(names), "key"))
	}
	for _, member := range names {
		f.Fields = append(f.Fields, m.field(member.key, member.values, false))
	}
}

func membersOf(objects []*jsontree.Node) (members []*member) {
	byKey := map[string]*member{}
	for _, object := range objects {
		for i := range object.Children {
			value := &object.Children[i]
			if byKey[value.Key] == nil {
				byKey[value.Key] = &member{key: value.Key}
				members = append(members, byKey[value.Key])
			}
			byKey[value.Key].values = append(byKey[value.Key].values, value)
		}
	}
	return members
}
