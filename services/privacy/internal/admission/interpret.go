package admission

import (
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
)

// interpreter reads a call's arguments as one role in one scope may mean them.
type interpreter struct {
	catalog *catalog.Catalog
	role    *policy.Role
	scope   *pseudonym.Scope
	// label returns what the role knows a source as.
	label func(source string) string
}

// ask is what a call's arguments mean.
type ask struct {
	// subject has only its type set in a search, and in a description of one type.
	subject pseudonym.Subject
	sources []string
	// queries has one for each of the sources of a search.
	queries []*grantv1.Query
	hits    int
	cursor  pseudonym.Cursor
	cost    cost
}

// cost is what a call will be charged for, as markers that hold no value.
type cost struct {
	// tried has one for each real id or value that the caller typed.
	tried []string
	// read has one for each subject that the call asks about.
	read []string
}

func (c *cost) add(more cost) {
	c.tried = append(c.tried, more.tried...)
	c.read = append(c.read, more.read...)
}

func (a ask) copyTo(call *engine.Call) {
	call.Requested = a.subject
	call.Sources = a.sources
	call.Queries = a.queries
	call.Hits = a.hits
	call.Cursor = a.cursor
}

// interpret turns the arguments into a subject or a search, its sources and a page.
// With a refusal it returns as much as it had established, for the record.
func (in interpreter) interpret(plan tool.Plan, args *privacyv1.Arguments, question string) (ask, error) {
	if plan == tool.PlanDescribe && args.GetEntityType() == "" {
		return in.describe("", question, args.GetCursor())
	}

	// A type that the role cannot read looks like one that does not exist.
	holders := in.readableHolders(catalog.EntityType(args.GetEntityType()))
	if len(holders) == 0 {
		return ask{}, refusal.TypeNotReadable.In("entityType", in.readableTypes()...)
	}
	handles, err := in.scope.Handles()
	if err != nil {
		return ask{}, err
	}

	var asked ask
	switch plan {
	case tool.PlanDescribe:
		return in.describe(holders[0].Type, question, args.GetCursor())
	case tool.PlanRead:
		asked, err = in.read(handles, holders, args)
	case tool.PlanSearch:
		asked, err = in.search(handles, holders, args)
	default:
		return ask{}, refusal.ToolNotPermitted
	}
	if err != nil {
		return asked, err
	}
	if args.GetCursor() == "" {
		return asked, nil
	}
	return asked.atCursor(handles, question, args.GetCursor())
}

// describe plans a page of the description of one type, or of all if none is given.
func (in interpreter) describe(entityType catalog.EntityType, question, sealed string) (ask, error) {
	asked := ask{subject: pseudonym.Subject{Type: entityType}}
	if sealed == "" {
		return asked, nil
	}
	handles, err := in.scope.Handles()
	if err != nil {
		return asked, err
	}
	cursor, ok := handles.OpenCursor(question, sealed, []string{""}) // it belongs to no source
	if !ok {
		return asked, refusal.CursorNotValid.In("cursor")
	}
	asked.cursor = cursor
	return asked, nil
}

// readableHolders returns the entities of a type in the sources that the role may read.
func (in interpreter) readableHolders(t catalog.EntityType) []*catalog.Entity {
	var readable []*catalog.Entity
	for _, entity := range in.catalog.Holders(t) {
		if in.role.MayRead(entity.Source.Name) {
			readable = append(readable, entity)
		}
	}
	return readable
}

// atCursor moves on to the page that a cursor names. A read still fetches its other
// sources, for the findings and the free text. A search needs only the cursor's source.
func (a ask) atCursor(handles *pseudonym.Handles, question, sealed string) (ask, error) {
	cursor, ok := handles.OpenCursor(question, sealed, a.sources)
	if !ok {
		return a, refusal.CursorNotValid.In("cursor")
	}
	a.cursor = cursor
	if len(a.queries) > 0 && !cursor.Mark.Onward {
		i := slices.Index(a.sources, cursor.Source)
		a.sources = a.sources[i : i+1]
		a.queries = a.queries[i : i+1]
	}
	return a, nil
}
