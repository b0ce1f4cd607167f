package engine

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// subject is a real identity with its stand-in. A call has one for each identity,
// so two pointers are equal exactly if they are the same subject.
type subject struct {
	pseudonym.Subject
	persona pseudonym.Persona
	// pseudonym is what the subject's id is shown as.
	pseudonym string
}

// subjects holds every subject that a call has come across.
type subjects struct {
	scope      *pseudonym.Scope
	byIdentity map[pseudonym.Subject]*subject
	// requested is whom the call asks about. It is nil in a search.
	requested *subject
}

func newSubjects(call *Call) *subjects {
	all := &subjects{scope: call.Scope, byIdentity: map[pseudonym.Subject]*subject{}}
	if !call.isSearch() {
		all.requested = all.get(call.Requested)
	}
	return all
}

// get returns the subject with an identity, and adds it if it is new.
func (all *subjects) get(identity pseudonym.Subject) *subject {
	if known := all.byIdentity[identity]; known != nil {
		return known
	}
	persona := all.scope.Persona(identity)
	added := &subject{Subject: identity, persona: persona, pseudonym: persona.Tag.Subject()}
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
