package admission

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// What this file tells a caller comes from the catalogue and the policy, and only from
// the part that the caller's role may read.

// standInKind says whether a typed id or value is one that an answer showed in place of a real one.
func (in interpreter) standInKind(typed string) pseudonym.StandInKind {
	return pseudonym.Recognise(strings.TrimSpace(typed), in.isTokenised)
}

// isTokenised reports whether the role sees tokens of a namespace in any source.
func (in interpreter) isTokenised(namespace catalog.Namespace) bool {
	for _, entity := range in.readableEntities() {
		for _, rule := range entity.Rules {
			isOfNamespace := rule.Kind == catalog.KindClass && rule.StandInNamespace() == namespace
			if isOfNamespace && in.role.Profile.Action(rule) == catalog.Tokenize {
				return true
			}
		}
	}
	return false
}

func adviseOnStandIn(kind pseudonym.StandInKind, argument string) error {
	switch kind {
	case pseudonym.TokenStandIn:
		return refusal.TokenGiven.In(argument)
	case pseudonym.RedactionStandIn:
		return refusal.RedactionGiven.In(argument)
	default:
		return refusal.PseudonymGiven.In(argument)
	}
}

// adviseOnLink explains a subjectId that did not open as a link to the type that came with it.
func (in interpreter) adviseOnLink(handles *pseudonym.Handles, link string) error {
	if types := in.typesOfLink(handles, link); len(types) > 0 {
		return refusal.LinkOfOtherType.In("entityType", types...)
	}
	return refusal.LinkAltered.In("subjectId")
}

// typesOfLink returns the readable types as which a text opens as a link of this scope.
func (in interpreter) typesOfLink(handles *pseudonym.Handles, text string) []string {
	if !isLink(text) {
		return nil
	}
	return slices.DeleteFunc(in.readableTypes(), func(entityType string) bool {
		_, opens := handles.OpenLink(catalog.EntityType(entityType), text)
		return !opens
	})
}

func (in interpreter) readableEntities() []*catalog.Entity {
	var entities []*catalog.Entity
	for _, source := range in.catalog.Sources {
		if !in.role.MayRead(source.Name) {
			continue
		}
		for i := range source.Entities {
			entities = append(entities, &source.Entities[i].Value)
		}
	}
	return entities
}

func (in interpreter) readableTypes() []string {
	var types []string
	for _, entity := range in.readableEntities() {
		types = append(types, string(entity.Type))
	}
	return distinct(types)
}

// labels returns what the role knows sources as. They are sorted, because in the
// catalogue's order aliases would give away the order of the real names.
func (in interpreter) labels(sources []string) []string {
	labels := make([]string, len(sources))
	for i, name := range sources {
		labels[i] = in.label(name)
	}
	return distinct(labels)
}

func asWords[Word ~string](list []Word) []string {
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = string(word)
	}
	return words
}
