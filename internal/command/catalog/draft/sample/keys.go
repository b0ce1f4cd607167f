package sample

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
)

const (
	// maxKey is the length beyond which a key is no field's name.
	maxKey = 128
	// maxMembers is the most fields that a nested object is believed to have.
	maxMembers = 500
)

// merger tells the keys that name fields from those that are data.
type merger struct {
	keyed map[string]bool
	// personal holds, folded, what the sample has under names, contacts and ids.
	personal map[string]bool
	readings map[string]words.Reading
	// standard is set for FHIR, where no object is keyed by data.
	standard bool
	// guessed is set once an object has been taken to be keyed by data.
	guessed bool

	serial, content, capitalised, numbered, coded, houseNumber *regexp.Regexp
}

func newMerger(documents []*jsontree.Node, keyed map[string]bool) *merger {
	m := &merger{
		keyed: keyed, personal: map[string]bool{}, readings: map[string]words.Reading{},
		// Many digits in a row or in groups, digits and letters by turns, a mailbox, a date in words, or a hardware address.
		serial: regexp.MustCompile(`\d{5}|\d{3}[ .-]\d{3}|\d+\pL+\d+\pL+\d|\S@\S|\b\d\d?\pL{0,2}[,.]? (\pL+[,.]? )?(19|20)\d\d\b|([[:xdigit:]]{2}[:-]){5}`),
		// A postcode or a number plate.
		coded:       regexp.MustCompile(`^\p{Lu}{1,3}\d[\p{Lu}\d]?[ -]?[\p{Lu}\d]\p{Lu}[\p{Lu}\d]$|^\d{4} ?\p{Lu}{2,3}$`),
		houseNumber: regexp.MustCompile(`\pL\.?,? \d+\pL?$`),
		// The name of a file, or a street line.
		content:     regexp.MustCompile(`(?i).\.(pdf|docx?|xlsx?|pptx?|csv|txt|jpe?g|png|gif|heic|tiff?|eml|gz)$|^\d+\pL?,? \pL+ \pL`),
		capitalised: regexp.MustCompile(`^\p{Lu}[\pL'’.-]*,?( \pL[\pL'’.-]*){0,2} \p{Lu}[\pL'’.-]*$`),
		numbered:    regexp.MustCompile(`^[\d\W]*\d[\d\W]*$|\d{3}|^\pL{1,8}[-:#]\d+$|^\pL\d+$`),
	}
	for _, document := range documents {
		m.gather(document, false)
	}
	return m
}

func (m *merger) read(key string) words.Reading {
	reading, ok := m.readings[key]
	if !ok {
		reading = words.Read(key)
		m.readings[key] = reading
	}
	return reading
}

func (m *merger) gather(n *jsontree.Node, personal bool) {
	if personal && n.IsScalar() && len(n.Text) <= maxKey {
		parts := words.Split(n.Text)
		for _, part := range append(parts, strings.Join(parts, "")) {
			m.personal[part] = true
		}
	}
	for i := range n.Children {
		if n.Kind == jsontree.Object {
			personal = m.read(n.Children[i].Key).Has(words.Sensitive | words.ID | words.Person | words.Other)
		}
		m.gather(&n.Children[i], personal)
	}
}

// fieldNames returns the members whose keys are the names of fields.
func (m *merger) fieldNames(f *shape.Field, members []*member, objects int, top bool) []*member {
	object := f.Name
	if isData, told := m.keyed[cmp.Or(object, ".")]; told && (top || object != "") {
		if isData {
			return nil
		}
		return members
	}
	if !m.standard && (m.keyedByData(object, members, objects, top) || !f.Repeated && m.keyedByPeople(object, members)) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(members), func(member *member) bool {
		return m.isData(member.key, member.commonIn(objects), top)
	})
}

// isData judges a key on its own. One that most records have is a field's, unless it is unmistakable.
func (m *merger) isData(key string, common, top bool) bool {
	const unmistakable = shape.Email | shape.Phone | shape.Account | shape.NationalID | shape.Secret | shape.IP | shape.UUID | shape.Date
	reading := m.read(key)
	switch {
	case len(key) > maxKey, shape.Marks(key)&unmistakable != 0:
		return true
	case m.serial.MatchString(key):
		// customfield_10010 is a field, and cus_10010 is not.
		return !slices.ContainsFunc(reading.Terms, func(t words.Term) bool { return t.Text == "field" })
	case strings.Contains(key, "://"):
		// A claim such as https://host/roles is a field.
		return words.NamesSomeone(key) || strings.Contains(key, "?") || !words.Read(path.Base(key)).Known()
	case m.content.MatchString(key):
		return !common || !top
	case !top && strings.Contains(key, " ") && !common && m.personal[strings.Join(words.Split(key), "")]:
		return true // a name can be made of ordinary words
	case reading.Known(), len(reading.Terms) == 0:
		return false
	case words.NamesSomeone(key) && (!reading.Has(words.Sensitive|words.ID) || !top && words.NamesSomeone(reading.Terms[0].Text)):
		return true
	case !top && (m.coded.MatchString(key) || reading.Has(words.Street) && m.houseNumber.MatchString(key)):
		return true
	}
	if m.standard || common && top {
		return false
	}
	return m.personal[strings.Join(words.Split(key), "")] && (!reading.Has(words.Sensitive|words.ID) || strings.Contains(key, " ")) ||
		m.capitalised.MatchString(key) && (reading.Strange() || !top && !common)
}

// keyedByData judges an object's keys together, for those that could each be a field's name.
func (m *merger) keyedByData(object string, members []*member, objects int, top bool) bool {
	var numbered, doubtful, strange, rare int
	for _, member := range members {
		reading := m.read(member.key)
		if m.numbered.MatchString(member.key) && !reading.Has(words.Sensitive) {
			numbered++
		}
		if !reading.Known() && !reading.Has(words.Sensitive|words.ID) {
			doubtful++
		}
		if reading.Strange() && !member.commonIn(objects) {
			strange++
		}
		if len(member.values) == 1 {
			rare++
		}
	}
	most := func(n int) bool { return 2*n > len(members) }
	kind, alike := sameKind(members)
	if top {
		return most(numbered) || alike && kind == jsontree.Object && len(members) > 1 && doubtful == len(members) && shareKeys(members)
	}
	if len(members) == 1 && kind == jsontree.Array && m.read(object).Only(words.Wrapper) { // an envelope's list, whatever it is called
		return most(numbered)
	}
	// As in usersByName, scorePerUser and userMap.
	name := words.Split(object)
	saysSo := len(name) > 1 && (name[len(name)-1] == "map" || slices.ContainsFunc(name[:len(name)-1], func(w string) bool { return w == "by" || w == "per" }))
	return len(members) > maxMembers || most(numbered) || alike && (saysSo || strange == len(members) ||
		most(doubtful) && len(members) > 1 && kind == jsontree.Object && shareKeys(members) ||
		objects >= 4 && len(members) >= 4 && most(rare) && doubtful > 0)
}

// keyedByPeople finds an object such as users or friends whose keys are those people, whatever words they are made of.
func (m *merger) keyedByPeople(object string, members []*member) bool {
	const ofAGroup = words.Meta | words.Wrapper | words.Own | words.Stage | words.Count | words.Closed | words.Person | words.Other | words.ID | words.Sensitive
	name := m.read(object)
	if !name.Ends(words.Person | words.Other) {
		return false
	}
	_, alike := sameKind(members)
	last := name.Terms[len(name.Terms)-1].Text
	return alike && words.Singular(last) != last && !slices.ContainsFunc(members, func(member *member) bool { return m.read(member.key).Only(ofAGroup) })
}

// sameKind returns the JSON type of the members' values, if they have only one.
func sameKind(members []*member) (kind jsontree.Kind, ok bool) {
	for _, member := range members {
		for _, value := range member.values {
			if value.Kind == jsontree.Null {
				continue
			} else if kind != jsontree.Null && kind != value.Kind {
				return kind, false
			}
			kind = value.Kind
		}
	}
	return kind, true
}

// shareKeys reports whether the members' objects are of one make: some key is in all that have any.
func shareKeys(members []*member) bool {
	var objects []*jsontree.Node
	for _, member := range members {
		objects = append(objects, objectsAt(member.values, nil)...)
	}
	return slices.ContainsFunc(membersOf(objects), func(inner *member) bool { return len(inner.values) == len(objects) })
}
