package catalog

import (
	"regexp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/idform"
)

// IDs says how the ids of one entity type are spelled. Form and FHIR hold for every
// source that shares those ids, so that no two can give one subject different
// pseudonyms. Send holds only for the source that states it.
type IDs struct {
	yamlconf.Pos
	Form idform.Kind     `yaml:"form"`
	Send idform.Spelling `yaml:"send"`
	FHIR *FHIRReferences `yaml:"fhir"`
}

// FHIRReferences says which FHIR references name the ids of a type.
type FHIRReferences struct {
	yamlconf.Pos
	Resource string                `yaml:"resource"`
	BaseURLs yamlconf.List[string] `yaml:"base_urls"`
}

// idSpace is the ids of one type in one keyspace.
type idSpace struct {
	entityType EntityType
	keyspace   string
}

// IDForm returns the form of a type's ids in a keyspace.
func (c *Catalog) IDForm(t EntityType, keyspace string) idform.Form {
	return c.idForms[idSpace{t, keyspace}]
}

// IDForm returns the form of this source's ids of a type, whichever source states it.
func (s *Source) IDForm(t EntityType) idform.Form {
	return s.idForms[idSpace{t, s.Keyspace(t)}]
}

// Spell returns the spellings of an id that this source may hold, in the order in which to try them.
func (s *Source) Spell(t EntityType, id string) []string {
	stated, _ := s.IDs.Get(string(t))
	return s.IDForm(t).Spell(id, stated.Send)
}

// IDTypes returns the entity's own type and those of its ids and refs, in order of name.
func (e *Entity) IDTypes() []EntityType {
	types := []EntityType{e.Type}
	for _, rule := range e.Rules {
		if rule.Identifies() {
			types = append(types, rule.Type())
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// idForms joins what the sources say of their ids, and gives each id and ref its form.
func (c *checker) idForms(cat *Catalog) {
	cat.idForms = map[idSpace]idform.Form{}
	for _, s := range cat.Sources {
		s.idForms = cat.idForms
		for _, entry := range s.IDs {
			var t EntityType
			if err := t.UnmarshalText([]byte(entry.Key)); err != nil {
				c.faults.Add(entry.At, "an entity type %v", err)
				continue
			}
			form := s.IDForm(t)
			c.addKind(&form, t, entry.Value)
			c.addFHIR(&form, t, entry.Value.FHIR)
			cat.idForms[idSpace{t, s.Keyspace(t)}] = form
		}
	}

	used := map[EntityType]bool{}
	for _, s := range cat.Sources {
		for i := range s.Entities {
			e := &s.Entities[i].Value
			for _, rule := range e.Rules {
				rule.IDForm = s.IDForm(rule.Type())
			}
			for _, t := range e.IDTypes() {
				used[t] = true
			}
			c.unstatedSpellings(e)
		}
	}
	for _, s := range cat.Sources {
		for _, entry := range s.IDs {
			if !used[EntityType(entry.Key)] {
				c.warnings.Add(entry.At, "no entity, id or ref is of the type %s; correct the name, or remove it from ids", entry.Key)
			}
		}
	}
}

func (c *checker) addKind(form *idform.Form, t EntityType, ids IDs) {
	switch {
	case ids.Line == 0: // decoding has reported it
	case !ids.Has("form") && ids.Has("send"):
		c.faults.Add(ids.Key("send"), "send needs a form beside it, one of %v", idform.Kinds())
	case !ids.Has("form") && !ids.Has("fhir"):
		c.faults.Add(ids.Pos, "the ids of %s need form or fhir, such as {form: uuid}", t)
	case !ids.Has("form"):
	case !slices.Contains(idform.Kinds(), ids.Form):
		c.faults.Add(ids.Key("form"), "form must be one of %v; FHIR references are described under the key fhir", idform.Kinds())
	case ids.Has("send") && !slices.Contains(ids.Form.Spellings(), ids.Send):
		c.faults.Add(ids.Key("send"), "send must be one of %v", ids.Form.Spellings())
	case form.Kind != "" && form.Kind != ids.Form:
		c.faults.Add(ids.Key("form"), "another source gives the ids of %s the form %s; state the same form, "+
			"or give the entity a key if this source has ids of its own", t, form.Kind)
	default:
		form.Kind = ids.Form
	}
}

var resourceName = regexp.MustCompile(`^[A-Z][A-Za-z]{0,63}$`)

func (c *checker) addFHIR(form *idform.Form, t EntityType, fhir *FHIRReferences) {
	if fhir == nil || fhir.Line == 0 {
		return
	}
	if !resourceName.MatchString(fhir.Resource) {
		c.faults.Add(fhir.Key("resource"), "fhir needs a resource, which is the name of a FHIR resource type, such as Practitioner")
		return
	}
	if form.Resource != "" && form.Resource != fhir.Resource {
		c.faults.Add(fhir.Key("resource"), "another source says that %s is the resource %s; "+
			"two resources can have equal ids, so give each an entity type of its own", t, form.Resource)
		return
	}
	form.Resource = fhir.Resource
	for _, written := range fhir.BaseURLs {
		base, ok := idform.ParseBaseURL(written)
		if !ok {
			c.faults.Add(fhir.Key("base_urls"), "a base URL must be an http or https URL that is written out, with no user or query")
			continue
		}
		form.BaseURLs = append(form.BaseURLs, base)
	}
	slices.Sort(form.BaseURLs)
	form.BaseURLs = slices.Compact(form.BaseURLs)
}

// unstatedSpellings warns of an entity that is asked by ids which only another source
// gives a form. It is sent only the standard spellings, and it may hold another.
func (c *checker) unstatedSpellings(e *Entity) {
	askedBy := []EntityType{e.Type}
	if e.Search != nil {
		for _, filter := range e.Search.Filters {
			if rule := filter.Value.Rule; rule != nil && !slices.Contains(askedBy, rule.Type()) {
				askedBy = append(askedBy, rule.Type())
			}
		}
	}
	for _, t := range askedBy {
		kind := e.Source.IDForm(t).Kind
		stated, _ := e.Source.IDs.Get(string(t))
		if kind != "" && stated.Form == "" {
			c.warnings.Add(e.Pos, "another source gives the ids of %s the form %s, so this one is sent the spellings %v; "+
				"add ids: {%[1]s: {form: %[2]s}}, with send if it holds another", t, kind, kind.Standard())
		}
	}
}
