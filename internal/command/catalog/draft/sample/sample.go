// Package sample learns the shape of a source's records from a saved reply.
// Nothing that it returns holds a key that it takes for data, or a value that
// is not made of the word list's harmless words.
package sample

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/shape"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/words"
	"github.com/dataprism-go/dataprism/internal/model/envelope"
)

// Options are what a user can say about a sample.
type Options struct {
	Entity string
	// Records leads to the records. If it is nil, they are sought.
	Records []string
	// Resource picks a type from a FHIR Bundle.
	Resource string
	// Keyed says, by an object's name, whether its keys are data.
	Keyed map[string]bool
	// Header is the reply's, if it was saved with it.
	Header textproto.MIMEHeader
}

// Read merges the records of UTF-8 JSON or JSON Lines.
func Read(text []byte, o Options) (*shape.Records, error) {
	parsed, err := jsontree.ParseAll(text)
	if err != nil {
		return nil, explain(text, err)
	}
	documents := make([]*jsontree.Node, len(parsed))
	for i := range parsed {
		documents[i] = &parsed[i]
	}
	m := newMerger(documents, o.Keyed)
	r := &shape.Records{Path: o.Records, Bundle: slices.Equal(resourceTypes(objectsAt(documents, nil)), []string{"Bundle"})}
	switch {
	case r.Path != nil:
		r.Bundle = r.Bundle && len(r.Path) > 0
	case r.Bundle:
		r.Path = []string{"entry", "resource"}
	default:
		reply := m.field("", documents, true)
		reply.Repeated = reply.Repeated || len(documents) > 1
		r.Path = shape.Locate(reply, o.Entity)
	}
	records := objectsAt(documents, r.Path)
	switch {
	case len(records) == 0 && len(o.Records) > 0:
		return nil, shape.ErrNoSuchRecords
	case len(records) == 0 || o.Records == nil && len(r.Path) == 0 && isEmptyPage(records):
		return nil, errors.New("it holds no record; save a reply with at least one JSON object that has fields")
	}
	around := envelope.Read(parsed, r.Path)
	around.AddHeader(o.Header, len(records))
	r.Paging = shape.PagingOf(around)
	link, _ := envelope.NextLink(o.Header) // one that cannot be read is of no use
	r.Paging.Link = link != ""

	if records, err = ofOneType(records, r, o); err != nil {
		return nil, err
	}
	m.standard, m.guessed = r.ResourceType != "", false
	if r.Root = m.field("", records, true); len(r.Root.Fields) == 0 {
		return nil, errors.New("the keys of its records look like data and not like the names of fields, and a catalogue cannot describe that; " +
			"save a reply that lists the records, or pass --keys-are-names . if they are names")
	}
	if r.Root.Remark != "" {
		r.Remarks = append(r.Remarks, r.Root.Remark)
	}
	if m.guessed {
		r.Remarks = append(r.Remarks, "Keys that looked like data were not written out. If an object's keys are the names of fields, pass its name in --keys-are-names.")
	}
	return r, nil
}

func objectsAt(documents []*jsontree.Node, path []string) (objects []*jsontree.Node) {
	for _, document := range documents {
		for n := range document.At(path) {
			if n.Kind == jsontree.Object && !n.IsAbsent() {
				objects = append(objects, n)
			}
		}
	}
	return objects
}

// isEmptyPage finds an envelope around an empty list, such as {"items": [], "total": 0}.
func isEmptyPage(objects []*jsontree.Node) (empty bool) {
	for _, object := range objects {
		for i := range object.Children {
			member := &object.Children[i]
			name := words.Read(member.Key)
			if member.Kind == jsontree.Array && member.IsAbsent() && name.Only(words.Wrapper) {
				empty = true
			} else if !name.Only(words.Meta) {
				return false
			}
		}
	}
	return empty
}

// resourceType returns an object's FHIR resource type, or "".
func resourceType(object *jsontree.Node) string {
	if n := object.Member("resourceType"); n != nil && words.IsResourceType(n.Text) {
		return n.Text
	}
	return ""
}

// resourceTypes lists the objects' types, the most frequent first.
func resourceTypes(objects []*jsontree.Node) (types []string) {
	count := map[string]int{}
	for _, object := range objects {
		name := resourceType(object)
		if count[name]++; count[name] == 1 {
			types = append(types, name)
		}
	}
	slices.SortStableFunc(types, func(a, b string) int { return count[b] - count[a] })
	return types
}

// ofOneType keeps the FHIR resources of one type, since an entity has one set of fields.
func ofOneType(records []*jsontree.Node, r *shape.Records, o Options) ([]*jsontree.Node, error) {
	all := resourceTypes(records)
	types := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == "" })
	named := slices.IndexFunc(types, func(name string) bool { return words.Noun(name) == words.Noun(o.Entity) })
	switch {
	case o.Resource != "" && !slices.Contains(types, o.Resource):
		return nil, errors.New("it has no FHIR resource of the type that --resource names")
	case o.Resource != "":
		r.ResourceType = o.Resource
	case len(types) == 0 || all[0] == "" && !r.Bundle:
		return records, nil
	default:
		r.ResourceType = types[max(named, 0)]
	}
	if r.Mixed = len(all) > 1; r.Mixed {
		r.Remarks = append(r.Remarks, "The sample has other types of resource, which where leaves out. Draft each with --resource, as a source of its own.")
	}
	return slices.DeleteFunc(records, func(n *jsontree.Node) bool { return resourceType(n) != r.ResourceType }), nil
}

// explain says where a sample stops being JSON, and never what stands there.
func explain(text []byte, cause error) error {
	if errors.Is(cause, jsontree.ErrTooMany) || errors.Is(cause, jsontree.ErrTooDeep) {
		return fmt.Errorf("it is too large, with %w; use a part of it", cause)
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowInvalidUTF8(true))
	var err error
	for err == nil {
		err = decoder.SkipValue()
	}
	where := ""
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		where = fmt.Sprintf("line %d: ", 1+bytes.Count(text[:min(syntax.ByteOffset, int64(len(text)))], []byte("\n")))
	}
	switch {
	case errors.Is(cause, jsontree.ErrDuplicateKey):
		return fmt.Errorf("%s%w, which a source may not send either", where, cause)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%sthe JSON is cut short; save the whole reply", where)
	case errors.Is(err, io.EOF):
		return errors.New("it has several JSON values on one line; give each a line of its own")
	}
	return fmt.Errorf("%sit is not JSON or JSON Lines; save the body as the source sent it, "+
		"without comments, trailing commas, NaN, single or curly quotes, or no-break spaces", where)
}
