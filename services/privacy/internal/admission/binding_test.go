package admission

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

func bound(t *testing.T, name tool.Name, args *privacyv1.Arguments) binding {
	t.Helper()
	b, err := bind(pseudonym.NewScope(testKey(t, 1), scope.Realm{}.OfCase("C")), name, args)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Stored approvals and cursors depend on these, which are what the release computes.
func TestGoldenBindings(t *testing.T) {
	read := bound(t, tool.GetEntityContext, &privacyv1.Arguments{EntityType: "PERSON", SubjectId: "1", Sources: []string{"b", "a"}})
	if want := (binding{question: "6a1ed0a850c85045fd1c0964999597ae", call: "057d8c7457e1b82e6cab414f244d6e32"}); read != want {
		t.Errorf("a read: got %+v", read)
	}
	filters := []*privacyv1.Filter{{Field: "plan", Op: "in", Values: []string{"a", "b"}}}
	found := bound(t, tool.SearchEntityData, &privacyv1.Arguments{EntityType: "PERSON", Filters: filters, Cursor: "c", Limit: 5})
	if want := (binding{question: "d73e0127515fff7e0fadb215ef1fd892", call: "53bf7fb897b3d0e43538a99302c23f54"}); found != want {
		t.Errorf("a search: got %+v", found)
	}
}

// This follows the message's descriptor, so it covers an argument as soon as one is added.
func TestEveryArgumentIsBound(t *testing.T) {
	choosesPage := map[tool.Name][]protoreflect.Name{
		tool.GetEntityContext: {"cursor", "limit", "sources"},
		tool.SearchEntityData: {"cursor", "limit"},
	}
	fields := (&privacyv1.Arguments{}).ProtoReflect().Descriptor().Fields()
	for name, ofPage := range choosesPage {
		empty := bound(t, name, &privacyv1.Arguments{})
		for i := range fields.Len() {
			field := fields.Get(i)
			args := &privacyv1.Arguments{}
			populate(args.ProtoReflect(), field)
			got := bound(t, name, args)

			if got.call == empty.call {
				t.Errorf("%s: an approval does not bind %s", name, field.Name())
			}
			bindsCursor := got.question != empty.question
			if bindsCursor == slices.Contains(ofPage, field.Name()) {
				t.Errorf("%s: %s is bound into cursors: %t", name, field.Name(), bindsCursor)
			}
		}
	}
}

// The other arguments are bound by their encoding, which an upgrade of protobuf must not change.
func TestGoldenBindingOfAnAggregate(t *testing.T) {
	got := bound(t, tool.AggregateEntityData, &privacyv1.Arguments{
		EntityType: "PAYMENT",
		Sources:    []string{"b", "a"},
		Measures:   []string{"count"},
		GroupBy:    []string{"status"},
		Having:     []*privacyv1.Filter{{Field: "count", Op: "gte", Values: []string{"3"}}},
		OrderBy:    []*privacyv1.Order{{Field: "count", Descending: true}},
	})
	if want := (binding{question: "fbf6c7a794e7146e4ee1b55739ac98f3", call: "75fcf3083f3a8709778d638204165370"}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAnArgumentFromALaterVersionIsBound(t *testing.T) {
	later := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)
	plain := func() *privacyv1.Arguments {
		return &privacyv1.Arguments{Filters: []*privacyv1.Filter{{Field: "plan"}}}
	}

	atTop := plain()
	atTop.ProtoReflect().SetUnknown(later)
	inFilter := plain()
	inFilter.GetFilters()[0].ProtoReflect().SetUnknown(later)

	questions := map[string]bool{}
	for _, args := range []*privacyv1.Arguments{plain(), atTop, inFilter} {
		questions[bound(t, tool.SearchEntityData, args).question] = true
	}
	if len(questions) != 3 {
		t.Errorf("three different calls have %d questions", len(questions))
	}
}

// populate gives a field a value other than its default.
func populate(m protoreflect.Message, field protoreflect.FieldDescriptor) {
	switch {
	case field.IsList():
		list := m.Mutable(field).List()
		list.Append(list.NewElement())
	case field.Kind() == protoreflect.MessageKind:
		m.Mutable(field)
	case field.Kind() == protoreflect.StringKind:
		m.Set(field, protoreflect.ValueOfString("x"))
	case field.Kind() == protoreflect.BoolKind:
		m.Set(field, protoreflect.ValueOfBool(true))
	default:
		m.Set(field, protoreflect.ValueOfInt64(1))
	}
}
