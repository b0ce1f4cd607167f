package admission

import (
	"slices"
	"strings"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/refusal"
	"github.com/dataprism-go/dataprism/services/privacy/internal/pseudonym"
)

// interpret turns the arguments into a subject, its sources and a page.
func (g *Gate) interpret(d *Decision, args *privacyv1.Arguments) error {
	d.Fingerprint = d.Scope.Fingerprint(slices.Concat(
		[]string{string(d.Tool), args.GetEntityType(), args.GetSubjectId(), args.GetCursor()}, slices.Sorted(slices.Values(args.GetSources())))...)

	// A type that the role cannot read looks like one that does not exist.
	entityType := catalog.EntityType(args.GetEntityType())
	holders := slices.DeleteFunc(slices.Clone(g.Catalog.Holders(entityType)), func(e *catalog.Entity) bool { return !d.Role.MayRead(e.Source.Name) })
	if len(holders) == 0 {
		return refusal.UnknownEntityType
	}
	handles, err := d.Scope.Handles()
	if err != nil {
		return err
	}
	if err := d.identify(handles, entityType, strings.TrimSpace(args.GetSubjectId())); err != nil {
		return err
	}
	holders = slices.DeleteFunc(holders, func(e *catalog.Entity) bool { return !g.Catalog.Reaches(d.Requested.Keyspace, e) })
	if err := d.choose(holders, args.GetSources()); err != nil {
		return err
	}
	if args.GetCursor() != "" {
		var ok bool
		if d.Cursor, ok = handles.OpenCursor(d.Question(), args.GetCursor(), d.Sources); !ok {
			return refusal.InvalidArgument
		}
	}
	return nil
}

func (d *Decision) identify(handles *pseudonym.Handles, t catalog.EntityType, subjectID string) error {
	if !strings.HasPrefix(subjectID, pseudonym.LinkPrefix) {
		if subjectID == "" || len(subjectID) > catalog.MaxID {
			return refusal.InvalidArgument
		}
		d.Requested, d.byRealID = pseudonym.Subject{Type: t, ID: subjectID}, true
		return nil
	}
	subject, ok := handles.OpenLink(t, subjectID)
	if !ok {
		return refusal.InvalidLink
	}
	d.Requested = subject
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
