// Package drift sums up where the log says that sources went beyond the catalogue.
package drift

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dataprism-go/dataprism/internal/base/plain"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
)

// Place is where a source sent something unclassified, in the catalogue's words.
type Place struct {
	Source     string `json:"source"`
	EntityType string `json:"entityType"`
	auditlog.Drift
}

// Finding is a place with when it was seen.
type Finding struct {
	Place
	Calls int       `json:"calls"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Open is set if it was seen under the latest catalogue that the log names.
	Open bool `json:"open"`

	catalog string
}

// Tally gathers findings from a log's events. The zero Tally is ready.
type Tally struct {
	found   map[Place]*Finding
	catalog string
}

// Add takes the log's next event.
func (t *Tally) Add(e *auditlog.Event) {
	if e.PolicyDigest != "" && (e.Kind == auditlog.Start || e.Kind == auditlog.Reload) { // privacy's, which is the one that classifies
		t.catalog = e.CatalogDigest
	}
	for _, source := range e.Sources {
		for _, drift := range source.Unclassified {
			place := Place{source.Name, e.EntityType, drift}
			if t.found == nil {
				t.found = map[Place]*Finding{}
			}
			if t.found[place] == nil {
				t.found[place] = &Finding{Place: place, First: e.Time}
			}
			f := t.found[place]
			f.Calls, f.Last, f.catalog = f.Calls+1, e.Time, e.CatalogDigest
		}
	}
}

// Findings returns them by source and place.
func (t *Tally) Findings() []Finding {
	all := make([]Finding, 0, len(t.found))
	for _, f := range t.found {
		f.Open = t.catalog == "" || f.catalog == t.catalog
		all = append(all, *f)
	}
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.EntityType, b.EntityType), cmp.Compare(a.where(), b.where()), cmp.Compare(a.Found, b.Found))
	})
	return all
}

func (p Place) where() string {
	switch field := plain.Word(p.Field); {
	case p.OtherValue:
		return field + ", with a value that one_of does not list"
	case !p.New:
		return field + ", in another shape"
	case p.After == "":
		return "new in " + field + ", at its start"
	default:
		return "new in " + field + ", after " + plain.Word(p.After)
	}
}

// Print writes findings as a table.
func Print(out io.Writer, findings []Finding) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "SOURCE\tENTITY\tWHERE\tFOUND\tCALLS\tFIRST\tLAST\tSTATE")
	for _, f := range findings {
		state := "not seen since the catalogue changed"
		if f.Open {
			state = "open"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\t%s\t%s\n", plain.Word(f.Source), plain.Word(f.EntityType), f.where(), plain.Word(f.Found),
			f.Calls, f.First.Format(time.RFC3339), f.Last.Format(time.RFC3339), state)
	}
	return w.Flush()
}
