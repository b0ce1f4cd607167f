package engine

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/protect/text/scrub"
)

// knownValues is every sensitive value of a call, with what it became.
type knownValues struct {
	values []scrub.Known
	// shows lists, for each value, the subjects whose tags its replacement has.
	shows [][]*subject
	// seen lists the values that are written and shown alike. They seldom differ in more.
	seen map[knownKey][]int
}

type knownKey struct{ value, shown string }

func (k *knownValues) add(known scrub.Known, shows ...*subject) {
	key := knownKey{known.Value, known.Shown}
	if alike := k.seen[key]; !slices.ContainsFunc(alike, func(i int) bool { return k.values[i] == known }) {
		k.seen[key], k.values, k.shows = append(alike, len(k.values)), append(k.values, known), append(k.shows, shows)
	}
}

func (k *knownValues) addID(id string, s *subject) {
	k.add(scrub.Known{Kind: scrub.ID, Value: id, Shown: s.pseudonym, Label: string(s.Type)}, s.alone[:]...)
}

// knownValues draws on refused and unshown sources too.
func (r *run) knownValues() knownValues {
	room := 1 + len(r.names)
	for _, p := range r.replies {
		room += len(p.classified)
	}
	k := knownValues{make([]scrub.Known, 0, room), make([][]*subject, 0, room), make(map[knownKey][]int, room)}
	k.addID(r.requested.ID, r.requested)
	for _, p := range r.replies {
		for _, key := range p.ResolvedKeys {
			k.addID(key, p.about)
		}
		for _, v := range p.classified {
			switch {
			case v.rule.Identifies() && len(v.shows) > 0:
				k.addID(v.normal, v.shows[0])
			case v.raw.Kind != jsontree.Bool:
				k.add(r.known(v, p.entity.Source.Region), v.shows...)
			}
		}
	}
	for _, name := range r.names {
		first, last := r.known(name.first, ""), r.known(name.last, "")
		whole := scrub.Known{Kind: scrub.FullName, Value: name.String(), First: first.Shown, Last: last.Shown, Keep: first.Keep && last.Keep}
		if whole.Shown = first.Shown + " " + last.Shown; len(name.first.shows) > 0 && len(name.last.shows) > 0 {
			whole.Shown = name.last.whose.persona.StandIn(catalog.PersonName)
		}
		r.checker.StandIn(whole.Shown)
		k.add(whole, slices.Concat(name.first.shows, name.last.shows)...)
	}
	return k
}

func (r *run) known(v *value, region string) scrub.Known {
	known := scrub.Known{Kind: textKind(v), Value: v.raw.Text, Shown: v.shown, Region: region}
	switch {
	case v.form == asReceived:
		known.Shown, known.Keep = v.raw.Text, true
	case v.form == leftOut:
		known.Shown = Redacted
	case len(v.shows) > 0:
		// A variant's number means something only within its record.
		known.Shown, _, _ = strings.Cut(v.shown, " #")
		if known.Kind == scrub.FullName {
			known.First, known.Last = v.whose.persona.StandIn(catalog.FirstName), v.whose.persona.StandIn(catalog.LastName)
		}
		r.checker.StandIn(known.Shown)
	}
	return known
}

var kindsByNamespace = map[catalog.Namespace]scrub.Kind{
	catalog.PersonName: scrub.FullName, catalog.FirstName: scrub.FirstName, catalog.LastName: scrub.LastName,
	catalog.OrganisationName: scrub.Organisation, catalog.Street: scrub.Street, catalog.City: scrub.Place, catalog.Postcode: scrub.Place,
	catalog.Email: scrub.Email, catalog.Phone: scrub.Phone, catalog.BirthDate: scrub.Date, catalog.Date: scrub.Date,
	catalog.GovernmentID: scrub.Identifier, catalog.BankAccount: scrub.Identifier, catalog.FinancialValue: scrub.Amount,
}

var kindsByClass = map[catalog.Class]scrub.Kind{
	catalog.Credential: scrub.Secret, catalog.Security: scrub.Secret, catalog.Financial: scrub.Amount, catalog.Address: scrub.Street,
	catalog.Banking: scrub.Identifier, catalog.TaxIdentifier: scrub.Identifier, catalog.GovernmentIdentifier: scrub.Identifier,
	catalog.Contact: scrub.Identifier,
}

// textKind says how a value is recognised in text.
func textKind(v *value) scrub.Kind {
	if kind, ok := kindsByNamespace[v.rule.Namespace]; ok {
		return kind
	}
	if v.rule.Identifies() {
		return scrub.ID
	}
	for _, class := range v.rule.Classes {
		if kind, ok := kindsByClass[class]; ok {
			return kind
		}
	}
	return scrub.Other
}
