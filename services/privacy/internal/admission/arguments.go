package admission

import (
	"slices"
	"strconv"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/lenprefix"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// interpret turns the arguments into a subject or a search, its sources and a page.
func (g *Gate) interpret(d *Decision, args *privacyv1.Arguments) error {
	// The id as it was typed. Were a link's cursor to work with the real id too, it would confirm a guess for free.
	question := []string{string(d.Tool), args.GetEntityType(), args.GetSubjectId()}
	for _, f := range args.GetFilters() {
		question = append(question, string(lenprefix.Join(append([]string{f.GetField(), f.GetOp()}, f.GetValues()...)...)))
	}
	d.Question = d.Scope.Fingerprint(question...)
	d.Fingerprint = d.Scope.Fingerprint(append([]string{d.Question, args.GetCursor(), strconv.FormatInt(args.GetLimit(), 10)}, distinct(args.GetSources())...)...)
	if d.Tool == tool.DescribeEntityModel && args.GetEntityType() == "" {
		return nil
	}

	// A type that the role cannot read looks like one that does not exist.
	holders := slices.DeleteFunc(slices.Clone(g.Catalog.Holders(catalog.EntityType(args.GetEntityType()))), func(e *catalog.Entity) bool {
		return !d.Role.MayRead(e.Source.Name)
	})
	if len(holders) == 0 {
		return refusal.UnknownEntityType
	}
	d.Requested.Type = holders[0].Type
	handles, err := d.Scope.Handles()
	switch {
	case err != nil, d.Tool == tool.DescribeEntityModel:
		return err
	case d.Tool == tool.SearchEntityData:
		err = d.search(g.Catalog, handles, holders, args)
	default:
		if err = d.identify(handles, strings.TrimSpace(args.GetSubjectId())); err == nil {
			holders = slices.DeleteFunc(holders, func(e *catalog.Entity) bool { return !g.Catalog.Reaches(d.Requested.Keyspace, e) })
			err = d.choose(holders, args.GetSources())
		}
	}
	if err != nil || args.GetCursor() == "" {
		return err
	}
	return d.resume(handles, args.GetCursor())
}

func (d *Decision) identify(handles *pseudonym.Handles, subjectID string) error {
	switch {
	case strings.HasPrefix(subjectID, pseudonym.LinkPrefix):
		subject, ok := handles.OpenLink(d.Requested.Type, subjectID)
		if !ok {
			return refusal.InvalidLink
		}
		d.Requested = subject
	case subjectID == "" || len(subjectID) > catalog.MaxID:
		return refusal.InvalidArgument
	default:
		d.Requested.ID = subjectID
		d.tried = []string{d.Scope.Marker(d.Requested)}
	}
	d.read = []string{d.Scope.Marker(d.Requested)}
	return nil
}

// resume opens a cursor. The other sources of a read are still fetched, for the
// findings and the free text; those of a search are not needed.
func (d *Decision) resume(handles *pseudonym.Handles, cursor string) error {
	var ok bool
	if d.Cursor, ok = handles.OpenCursor(d.Question, cursor, d.Sources); !ok {
		return refusal.InvalidArgument
	}
	if i := slices.Index(d.Sources, d.Cursor.Source); d.Tool == tool.SearchEntityData {
		d.Sources, d.Queries = d.Sources[i:i+1], d.Queries[i:i+1]
	}
	return nil
}

// choose picks the sources that the caller named, or all. A role that sees
// aliases must name aliases, or it could find out what they stand for.
func (d *Decision) choose(holders []*catalog.Entity, asked []string) error {
	unmatched := make(map[string]bool, len(asked))
	for _, label := range asked {
		unmatched[label] = true
	}
	for _, e := range holders {
		if len(asked) > 0 {
			label := d.Label(e.Source.Name)
			if !unmatched[label] {
				continue
			}
			delete(unmatched, label)
		}
		d.Sources = append(d.Sources, e.Source.Name)
	}
	switch {
	case len(unmatched) > 0:
		return refusal.InvalidArgument
	case len(d.Sources) == 0:
		return refusal.InvalidLink
	}
	return nil
}
