// Package suggest proposes a rule for each field of a record. It is wrong on
// the side of hiding: a field is proposed to pass only on positive evidence, and
// with none against. Its reasons are fixed sentences, so they hold no value.
package suggest

import (
	"cmp"
	"slices"

	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
)

// Field is a rule with its reason, or an object with Fields of its own.
type Field struct {
	Name         string
	Rule, Reason string
	Fields       []*Field
	// Shape is what the suggestion was made from.
	Shape *shape.Field
	// Keyed is set if Fields describes each value of an object whose keys are data.
	Keyed  bool
	Remark string
	// ByOwners is set if the API's owners wrote the rule, and nothing speaks against it.
	ByOwners bool
	// OwnersFault says what is wrong with the rule that they wrote.
	OwnersFault error
}

// Entity is what is proposed for one entity of a source.
type Entity struct {
	Fields []*Field
	// Identity is set if the records say who the subject is.
	Identity bool
	IDForms  []IDForm
}

// suggester holds what is known of a record as a whole.
type suggester struct {
	*identities
	named bool
}

// place is where in a record a field stands.
type place struct {
	// objects lead from the record to the one that holds the field.
	objects []*shape.Field
	// about joins the sensitive kinds that the enclosing names speak of, and nearest has the innermost.
	about, nearest words.Kind
	// doubtful is set under a name with a word that is not known, and in an object whose schema speaks of personal data.
	doubtful bool
	// setting is set directly under a name such as home, account or spouse.
	setting bool
}

func (p place) object() *shape.Field { return p.objects[len(p.objects)-1] }

func (p place) within(object *shape.Field, name string) place {
	reading := words.Read(name)
	kinds := reading.Kind & words.Sensitive
	if !reading.Ends(words.Organisation) { // employerTaxes is not about the employer
		kinds &^= words.Organisation
	}
	if reading.Ends(words.Identifier|words.ID) && kinds == 0 {
		kinds = words.Identifier
	}
	// A schema called Address says as much as a field would.
	const telling = words.Credential | words.Bank | words.Street | words.Health | words.Government
	title := words.Read(object.Title)
	described := words.ReadProse(object.Description) &^ (words.Organisation | words.Picture)
	return place{
		objects: append(slices.Clip(p.objects), object),
		about:   p.about | kinds | title.Kind&telling, nearest: cmp.Or(kinds, essence(title)&telling, p.nearest),
		doubtful: p.doubtful || reading.Unknown > 0 || (schemaKinds(object)|described)&words.Sensitive != 0,
		setting:  reading.Ends(words.Setting|words.Other) || p.setting && (name == "" || reading.Only(words.Own|words.Wrapper)),
	}
}

// essence returns the sensitive kinds that a thing of this name is, and does not
// only touch on: a bankAccount is a bank detail, and a bankTransfer is not. Whatever touches on health is health data.
func essence(name words.Reading) words.Kind {
	if name.Ends(words.Person) {
		return name.Kind & words.Health
	}
	for _, term := range slices.Backward(name.Terms) {
		if term.Kind&words.Sensitive != 0 || term.Kind&(words.Own|words.Wrapper|words.Identifier) == 0 && term.Text != "account" && term.Text != "accounts" {
			return term.Kind&words.Sensitive | name.Kind&words.Health
		}
	}
	return 0
}

// For proposes the rules of an entity's records.
func For(entity string, records *shape.Records, lookup shape.Lookup) Entity {
	s := &suggester{identities: identify(entity, records, lookup)}
	top := place{objects: []*shape.Field{records.Root}, about: s.topic, nearest: s.essence}
	fields := s.fields(top)
	return Entity{Fields: fields, Identity: s.named && s.isEntity, IDForms: s.forms(records.ResourceType)}
}

func (s *suggester) fields(at place) (all []*Field) {
	for _, f := range at.object().Fields {
		all = append(all, s.field(f, at))
	}
	return all
}

// holdsPersonal reports whether there is evidence of classified data in a field, at any depth.
// Free text and ids are left to the owners' judgement, with a warning.
func (s *suggester) holdsPersonal(f *shape.Field, at place) bool {
	object := cmp.Or(f.Members, f)
	if !object.Nested() {
		a := s.advise(f, at)
		return a.personal && s.byField[f] == nil && a.rule != freeText
	}
	if at = at.within(f, f.Name); object != f {
		at = at.within(object, "")
	}
	return slices.ContainsFunc(object.Fields, func(member *shape.Field) bool { return s.holdsPersonal(member, at) })
}

func (s *suggester) field(f *shape.Field, at place) *Field {
	out := &Field{Name: f.Name, Shape: f, Remark: f.Remark}
	var owners *ruletext.Rule
	if f.OwnersRule != "" {
		if owners, out.OwnersFault = ruletext.Parse(f.OwnersRule); out.OwnersFault == nil {
			out.OwnersFault = fits(owners, f)
		}
	}
	byOwners := owners != nil && out.OwnersFault == nil
	if byOwners && len(owners.Reasons()) > 0 && s.holdsPersonal(f, at) {
		byOwners, out.Remark = false, "Its x-dataprism rule would pass unchanged what looks personal, and was not taken."
	}
	switch {
	case f.Nested() && !byOwners:
		out.Fields = s.fields(at.within(f, f.Name))
		return out
	case f.Form == shape.Object && f.Members != nil && f.Members.Nested() && !byOwners:
		out.Keyed, out.Fields = true, s.fields(at.within(f, f.Name).within(f.Members, ""))
		out.Remark = "The keys of this object are data. They are shown, scrubbed as free text; if they identify people, drop the field."
		return out
	}
	a := s.advise(f, at)
	if out.Rule, out.Reason = a.rule, a.reason; byOwners {
		out.Rule, out.Reason, out.ByOwners = owners.String(), ruletext.OwnersSay, true
		if len(owners.Reasons()) > 0 && a.personal {
			out.Reason, out.ByOwners = ruletext.OwnersSay+", but take care: "+a.reason, false
		}
	}
	return out
}
