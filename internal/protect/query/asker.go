package query

import (
	"slices"
	"strings"
	"time"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// Asker is one role in one scope at one time. What it tells a caller comes from the
// catalogue and the policy, and only from the part that the role may read.
type Asker struct {
	Catalog *catalog.Catalog
	Role    *policy.Role
	Scope   *pseudonym.Scope
	Handles *pseudonym.Handles
	Now     time.Time
}

// StandInKind says whether a typed id or value is one that an answer showed in place of a real one.
func (a Asker) StandInKind(typed string) pseudonym.StandInKind {
	return pseudonym.Recognise(strings.TrimSpace(typed), a.isTokenised)
}

// isTokenised reports whether the role sees tokens of a namespace in any source.
func (a Asker) isTokenised(namespace catalog.Namespace) bool {
	for _, entity := range a.readableEntities() {
		for _, rule := range entity.Rules {
			isOfNamespace := rule.Kind == catalog.KindClass && rule.StandInNamespace() == namespace
			if isOfNamespace && a.Role.Profile.Action(rule) == catalog.Tokenize {
				return true
			}
		}
	}
	return false
}

// AdviseOnStandIn refuses a stand-in that was given where it cannot be used.
func AdviseOnStandIn(kind pseudonym.StandInKind, argument string) error {
	switch kind {
	case pseudonym.TokenStandIn:
		return refusal.TokenGiven.In(argument)
	case pseudonym.RedactionStandIn:
		return refusal.RedactionGiven.In(argument)
	default:
		return refusal.PseudonymGiven.In(argument)
	}
}

// IsLink reports whether a text has the form of a link.
func IsLink(text string) bool { return strings.HasPrefix(text, pseudonym.LinkPrefix) }

// OpenLink returns the subject of a link, if it is one of this scope to a subject of the type.
func (a Asker) OpenLink(entityType catalog.EntityType, link string) (pseudonym.Subject, bool) {
	subject, ok := a.Handles.OpenLink(entityType, link)
	if !ok {
		return pseudonym.Subject{}, false
	}
	return a.Canonical(subject), true
}

// Canonical gives a subject's id its one spelling. A link needs that too, since it may
// have been sealed before the catalogue gave the id a form.
func (a Asker) Canonical(subject pseudonym.Subject) pseudonym.Subject {
	subject.ID = a.Catalog.IDForm(subject.Type, subject.Keyspace).Canonical(subject.ID)
	return subject
}

// TypesOfLink returns the readable types as which a text opens as a link of this scope.
func (a Asker) TypesOfLink(text string) []string {
	if !IsLink(text) {
		return nil
	}
	return slices.DeleteFunc(a.ReadableTypes(), func(entityType string) bool {
		_, opens := a.Handles.OpenLink(catalog.EntityType(entityType), text)
		return !opens
	})
}

// ReadableTypes returns the entity types of the sources that the role may read.
func (a Asker) ReadableTypes() []string {
	var types []string
	for _, entity := range a.readableEntities() {
		types = append(types, string(entity.Type))
	}
	return distinct(types)
}

func (a Asker) readableEntities() []*catalog.Entity {
	var entities []*catalog.Entity
	for _, source := range a.Catalog.Sources {
		if !a.Role.MayRead(source.Name) {
			continue
		}
		for i := range source.Entities {
			entities = append(entities, &source.Entities[i].Value)
		}
	}
	return entities
}

// canAskAbout reports whether a source knows a subject by its id, or has a way to look up its own key.
func (a Asker) canAskAbout(source *catalog.Source, subject pseudonym.Subject) bool {
	if subject.Keyspace == source.Keyspace(subject.Type) {
		return true
	}
	holder := source.Entity(subject.Type)
	return holder != nil && a.Catalog.Reaches(subject.Keyspace, holder)
}

func asWords[Word ~string](list []Word) []string {
	words := make([]string, len(list))
	for i, word := range list {
		words[i] = string(word)
	}
	return words
}
