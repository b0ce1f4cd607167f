package suggest

import (
	"maps"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/model/idform"
)

// IDForm is what is proposed for the ids of one type: a Kind or a Resource.
type IDForm struct {
	Type string
	Kind idform.Kind
	// Send is set only for a spelling that the source would not be tried with anyway.
	Send idform.Spelling
	// Resource is the FHIR resource type.
	Resource string
}

// forms proposes a form for each type of id that shows one, in order of name. A record's
// own id and its owner count first, since those are what a source is asked by.
func (ids *identities) forms(resourceType string) []IDForm {
	fields := map[*identity]*shape.Field{}
	for field, id := range ids.byField {
		fields[id] = field
	}
	byType := map[string]IDForm{}
	for _, id := range slices.Concat([]*identity{ids.id, ids.owner}, ids.ordered) {
		if id == nil {
			continue
		}
		if _, settled := byType[id.kind]; settled {
			continue
		}
		form := IDForm{Type: id.kind}
		style := styleOf(fields[id])
		switch {
		case id == ids.id && resourceType != "":
			// A reference says more surely what resource a type is, here or in the source that has it.
			if !ids.isEntity || ids.hasFHIRReferenceTo(id.kind) {
				continue
			}
			form.Resource = resourceType
		case id.prefix != "":
			form.Resource = strings.TrimSuffix(id.prefix, "/")
		case style.Kind == "":
			continue
		case slices.Contains(style.Kind.Standard(), style.Spelling):
			form.Kind = style.Kind
		default:
			form.Kind = style.Kind
			form.Send = style.Spelling
		}
		byType[id.kind] = form
	}
	return slices.SortedFunc(maps.Values(byType), func(a, b IDForm) int { return strings.Compare(a.Type, b.Type) })
}

func (ids *identities) hasFHIRReferenceTo(kind string) bool {
	return slices.ContainsFunc(ids.ordered, func(id *identity) bool { return id.kind == kind && id.prefix != "" })
}

func styleOf(f *shape.Field) shape.IDStyle {
	if f.Declared&shape.UUID != 0 && f.Values.ID.Kind != idform.UUID {
		return shape.IDStyle{Kind: idform.UUID}
	}
	return f.Values.ID
}
