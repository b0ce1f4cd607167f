// Package envelope reads what a reply says about itself, around its records:
// that the list goes on, or that the request failed. It goes by the names that
// APIs commonly use, and never reads a record's own fields. Fetching, previewing
// and drafting share it.
package envelope

import (
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
)

// Envelope is the members of one reply that have a role.
type Envelope struct {
	Members []Member
	// IsList is set if the records come in an array, or as JSON Lines.
	IsList bool
}

// Member is one statement of a reply about itself.
type Member struct {
	Role Role
	// Path is the keys that lead to the member. It is empty for a header, and for one link among several.
	Path  []string
	Value *jsontree.Node
	// listed is the length of the list that the member speaks of.
	listed int
	// inList is set if that list is one of several, whose end says nothing of the others.
	inList bool
}

// IsAddressable reports whether Path leads to this member and to no other.
func (m Member) IsAddressable() bool { return len(m.Path) > 0 && !m.inList }

// Read returns the envelope around the records that path leads to.
func Read(documents []jsontree.Node, path []string) *Envelope {
	e := &Envelope{IsList: len(documents) > 1}
	for i := range documents {
		held := e.descend(&documents[i], path, 0, false)
		e.IsList = e.IsList || held.isList
	}
	return e
}

// OfObject returns the envelope of an object that holds no records.
func OfObject(object *jsontree.Node) *Envelope {
	e := &Envelope{}
	e.addOutcome(object)
	for i := range object.Children {
		e.add(&object.Children[i], nil, surroundings{})
	}
	return e
}

// content is what lies further along the path.
type content struct {
	// isList is set if the path crosses an array, and length is that of the first.
	isList bool
	length int
	// isRecord is set if the path ends at one object.
	isRecord bool
}

// surroundings say which of an object's members can speak of the reply.
type surroundings struct {
	content
	// canPage is unset around a single record, whose "next" leads to a neighbour.
	canPage bool
	// isParent is set in a record that holds the wanted ones, as an order holds its lines.
	isParent bool
	// hasOwnStatus is set where a status may be that of a claim or a payment, and not of the request.
	hasOwnStatus bool
	inList       bool
}

// descend follows path from its key at depth, and adds the members of each object on the way.
func (e *Envelope) descend(n *jsontree.Node, path []string, depth int, inList bool) content {
	if n.Kind == jsontree.Array {
		for i := range n.Children {
			e.descend(&n.Children[i], path, depth, true)
		}
		return content{isList: true, length: len(n.Children)}
	}
	if n.Kind != jsontree.Object {
		return content{}
	}
	e.addOutcome(n)
	if depth == len(path) {
		return content{isRecord: !n.IsAbsent()}
	}

	around := surroundings{inList: inList}
	inner := n.Member(path[depth])
	if inner != nil {
		around.content = e.descend(inner, path, depth+1, inList)
	}
	// An event can hold one object as its "data", but a list under such a key is a reply's.
	isWrapper := wrappers[nameOf(path[depth])] && !around.isRecord
	around.isParent = !isWrapper && looksLikeRecord(n)
	holdsRecords := around.length > 0 || around.isRecord
	around.hasOwnStatus = holdsRecords && !isWrapper && (inList || namesASubject(n))
	around.canPage = around.isList || (!around.isRecord && !inList)
	for i := range n.Children {
		if member := &n.Children[i]; member != inner {
			e.add(member, path[:depth], around)
		}
	}
	return around.content
}

// add adds a member if it has a role, and those within it if it is a group such as meta.
func (e *Envelope) add(n *jsontree.Node, parent []string, around surroundings) {
	name := nameOf(n.Key)
	if around.isParent && alsoFields[name] {
		return
	}
	role := roleOf(name, n)
	if role == Status && around.hasOwnStatus {
		return
	}
	if role == noRole && !groups[name] {
		return
	}
	path := append(slices.Clip(parent), n.Key)
	if role == noRole {
		e.addGroup(n, path, around)
	} else if around.canPage || !role.needsList() {
		e.Members = append(e.Members, Member{Role: role, Path: path, Value: n, listed: around.length, inList: around.inList})
	}
}

func (e *Envelope) addGroup(group *jsontree.Node, path []string, around surroundings) {
	around.isParent = false
	around.hasOwnStatus = false
	for i := range group.Children {
		child := &group.Children[i]
		if group.Kind == jsontree.Object {
			e.add(child, path, around)
		} else if around.canPage && isNextLink(child) {
			e.Members = append(e.Members, Member{Role: Next, Value: child})
		}
	}
}

// isNextLink finds the next page in a list of links, as FHIR and others write it.
func isNextLink(link *jsontree.Node) bool {
	isNext := textOf(link, "rel") == "next" || textOf(link, "relation") == "next"
	return isNext && textOf(link, "href")+textOf(link, "url")+textOf(link, "uri") != ""
}

// addOutcome adds the errors of a FHIR OperationOutcome, which comes in place of
// the records or among them.
func (e *Envelope) addOutcome(object *jsontree.Node) {
	if textOf(object, "resourceType") != "OperationOutcome" {
		return
	}
	for severity := range object.At([]string{"issue", "severity"}) {
		e.Members = append(e.Members, Member{Role: Status, Value: severity})
	}
}

func looksLikeRecord(object *jsontree.Node) bool {
	if textOf(object, "resourceType") == "Bundle" { // it has an id, and its total is a count
		return false
	}
	return slices.ContainsFunc(object.Children, func(member jsontree.Node) bool { return recordFields[nameOf(member.Key)] })
}

// namesASubject reports whether an object has a member such as claimId or order_id.
func namesASubject(object *jsontree.Node) bool {
	return slices.ContainsFunc(object.Children, func(member jsontree.Node) bool {
		return idKey.MatchString(member.Key) && !requestIDs[nameOf(member.Key)]
	})
}

func textOf(object *jsontree.Node, key string) string {
	member := object.Member(key)
	if member == nil || member.Kind != jsontree.String {
		return ""
	}
	return member.Text
}
