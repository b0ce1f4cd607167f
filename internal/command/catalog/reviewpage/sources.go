package reviewpage

import (
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/command/catalog/exposure"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/idform"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

type source struct {
	Name, Description, Kind, File string
	Tier                          tool.Tier
	// Approval lists the roles of which some call to the source waits for a second person.
	Approval []string
	Entities []entity
}

type entity struct {
	Type  catalog.EntityType
	Notes []string
	// Columns has one for each set of roles that get the same of every field and filter.
	Columns []column
	Rows    []*row
	Filters []*row
}

type column struct {
	Roles []string
	// Index is that of the first of the roles, in a row's cells.
	Index int
}

// row is one rule of a field, or one filter.
type row struct {
	Field, When string
	// What is the rule in words, where it is not a class.
	What      string
	Classes   []catalog.Class
	Namespace catalog.Namespace
	Reason    string
	// Cells has one for each role.
	Cells []cell

	rule *catalog.Rule
}

type cell struct {
	Tone         tone
	Label, Small string
}

func (p *page) addSource(s *catalog.Source) {
	out := source{Name: s.Name, Description: s.Description, Kind: s.Connector.Settings().Kind().Title, File: baseName(s.File), Tier: s.Tier}
	for _, r := range p.Roles {
		if r.MayRead(s.Name) && slices.ContainsFunc(r.Tools, func(name tool.Name) bool { return r.View.NeedsApproval(name, s) }) {
			out.Approval = append(out.Approval, r.Name)
		}
	}
	for i := range s.Entities {
		e := &s.Entities[i].Value
		reaches := make([]exposure.Reach, len(p.Roles))
		for i, r := range p.Roles {
			reaches[i] = r.View.Reach(e)
		}
		table := entity{Type: e.Type, Notes: notesOn(e), Rows: p.object(e.Root, "", reaches), Filters: p.filters(e)}
		for _, r := range table.Rows {
			p.tally(e, r)
		}
		table.Columns = p.columns(slices.Concat(table.Rows, table.Filters))
		out.Entities = append(out.Entities, table)
	}
	p.Sources = append(p.Sources, out)
}

func (p *page) object(o *catalog.Object, when string, reaches []exposure.Reach) (rows []*row) {
	for i := range o.Fields {
		for rule, given := range exposure.Cases(&o.Fields[i].Value, nil) {
			rows = append(rows, p.rows(rule, exposure.And(when, given.String()), reaches)...)
		}
	}
	return rows
}

func (p *page) rows(rule *catalog.Rule, when string, reaches []exposure.Reach) []*row {
	if rule.Kind == catalog.KindFields {
		return p.object(rule.Object, when, reaches)
	}
	r := &row{Field: rule.Path, When: when, What: inWords(rule), Classes: rule.Classes, Namespace: rule.Namespace, Reason: rule.Safe + rule.Drop, rule: rule}
	inner := make([]exposure.Reach, len(reaches))
	for i, reach := range reaches {
		r.Cells, inner[i] = append(r.Cells, cellOf(p.Roles[i].View.Treat(rule, reach), reach)), reach.Within(rule)
	}
	if rule.Kind == catalog.KindValues {
		return append([]*row{r}, p.rows(rule.Values, when, inner)...)
	}
	return []*row{r}
}

func (p *page) filters(e *catalog.Entity) (rows []*row) {
	if e.Search == nil {
		return nil
	}
	for i := range e.Search.Filters {
		f := &e.Search.Filters[i].Value
		r := &row{Field: f.Name, What: "Searches " + f.Rule.Path, Reason: f.Reason}
		if f.Required {
			r.What += ", and is required"
		}
		for _, role := range p.Roles {
			c := cell{Tone: closed, Label: "no"}
			for _, s := range role.View.Searches(e) {
				if s.Filter == f {
					c = searchCell(s)
				}
			}
			r.Cells = append(r.Cells, c)
		}
		rows = append(rows, r)
	}
	return rows
}

// columns merges the roles that get the same, so that many roles fit a page.
func (p *page) columns(rows []*row) (columns []column) {
	for i, r := range p.Roles {
		same := slices.IndexFunc(columns, func(c column) bool {
			return !slices.ContainsFunc(rows, func(r *row) bool { return r.Cells[i] != r.Cells[c.Index] })
		})
		if same < 0 {
			same, columns = len(columns), append(columns, column{Index: i})
		}
		columns[same].Roles = append(columns[same].Roles, r.Name)
	}
	return columns
}

// maxColumns is how many sets of roles fit beside the fields on a sheet of paper.
const maxColumns = 4

// Tables splits the columns over as many tables as they need.
func (e entity) Tables() [][]column {
	if len(e.Columns) == 0 {
		return [][]column{nil}
	}
	return slices.Collect(slices.Chunk(e.Columns, maxColumns))
}

func notesOn(e *catalog.Entity) (notes []string) {
	if e.Identity {
		notes = append(notes, "Says who the subject is, so that free text about them can be scrubbed.")
	}
	if key := e.KeyFrom; key != nil && key.Plugin != nil {
		notes = append(notes, "Found by a key from the resolver "+key.Plugin.Name+".")
	} else if key != nil {
		notes = append(notes, "Found by the key that "+key.From+" holds in "+strings.Join(key.Field, ".")+".")
	}
	for _, t := range e.IDTypes() {
		if form := e.Source.IDForm(t); !form.Equal(idform.Form{}) {
			notes = append(notes, "Every spelling of an id of "+string(t)+" gets one pseudonym ("+form.String()+"). Changing that form changes pseudonyms.")
		}
	}
	for _, condition := range e.Where {
		notes = append(notes, "Only records with certain values of "+condition.Key+" are kept.")
	}
	return notes
}
