package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/idform"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// subject is a real identity with its stand-in. A call has one for each identity,
// so two pointers are equal exactly if they are the same subject.
type subject struct {
	pseudonym.Subject
	// idForm says how else the id can be spelled.
	idForm  idform.Form
	persona pseudonym.Persona
	// pseudonym is what the subject's id is shown as.
	pseudonym string
	// self backs asList.
	self [1]*subject
}

// asList returns a list of this subject alone. Every id needs one, so it is shared.
// It has no spare capacity, so an append copies it.
func (s *subject) asList() []*subject { return s.self[:] }

// subjects holds every subject that a call has come across.
type subjects struct {
	catalog    *catalog.Catalog
	scope      *pseudonym.Scope
	byIdentity map[pseudonym.Subject]*subject
	// requested is whom the call asks about. It is nil in a search.
	requested *subject
}

// newSubjects makes room for those of about so many bytes of records.
func newSubjects(cat *catalog.Catalog, call *Call, size int) *subjects {
	const maxExpected = 4096
	expected := min(size/bytesPerSubject, maxExpected)
	all := &subjects{catalog: cat, scope: call.Scope, byIdentity: make(map[pseudonym.Subject]*subject, expected)}
	if !call.isSearch() {
		all.requested = all.get(call.Requested)
	}
	return all
}

// canonical gives an identity's id its one spelling.
func (all *subjects) canonical(identity pseudonym.Subject) pseudonym.Subject {
	identity.ID = all.catalog.IDForm(identity.Type, identity.Keyspace).Canonical(identity.ID)
	return identity
}

// get returns the subject with an identity, however its id is spelled, and adds it if it is new.
func (all *subjects) get(identity pseudonym.Subject) *subject {
	idForm := all.catalog.IDForm(identity.Type, identity.Keyspace)
	identity.ID = idForm.Canonical(identity.ID)
	if known := all.byIdentity[identity]; known != nil {
		return known
	}
	persona := all.scope.Persona(identity)
	added := &subject{Subject: identity, idForm: idForm, persona: persona, pseudonym: persona.Tag.Subject()}
	added.self[0] = added
	all.byIdentity[identity] = added
	return added
}

// namedBy returns the subject that a reply means by a reference. A source with keys of
// its own may use the requested id for someone else, so such a key is the subject asked
// about only if it was resolved from that subject.
func (all *subjects) namedBy(r *reply, reference catalog.Reference) *subject {
	if resolved, ok := r.fetched.Resolved[reference]; ok {
		return all.get(resolved)
	}
	keyspace := r.entity.Source.Keyspace(reference.Type)
	isOwnKey := keyspace != ""
	isOfAskedType := r.about != nil && reference.Type == r.about.Type
	if isOwnKey && isOfAskedType && slices.Contains(r.fetched.ResolvedKeys, reference.ID) {
		return r.about
	}
	return all.get(pseudonym.Subject{Type: reference.Type, Keyspace: keyspace, ID: reference.ID})
}

func tagged(list []*subject) []pseudonym.Tagged {
	out := slices.Grow([]pseudonym.Tagged(nil), len(list))
	for _, s := range list {
		out = append(out, pseudonym.Tagged{Subject: s.Subject, Tag: s.persona.Tag})
	}
	return out
}
