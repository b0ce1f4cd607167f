package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/command/catalog/draft/ruletext"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Listing is how a source lists all of an entity's records.
type Listing struct {
	Kind ListingKind
	// Keys are those of the search, other than scan and filters, each as "key: value".
	Keys []string
	// Optional is set if a reply with no hits lacks the keys that lead to them.
	Optional bool
	// Why is the evidence for the listing.
	Why string
	// Parameters are those of the request that could carry a filter.
	Parameters []Parameter
}

// ListingKind says what is known of the filters that a source can apply.
type ListingKind int

// The kinds of listing.
const (
	// Table can be filtered by any column.
	Table ListingKind = iota + 1
	// Described has only its Parameters.
	Described
	// Guessed has its Parameters, and perhaps others.
	Guessed
)

// Parameter is a query parameter of a listing.
type Parameter struct {
	Name     string
	Required bool
	// TakesList is set if it takes several values with commas between them.
	TakesList bool
	// HasDefault is set if leaving it out may narrow the list too.
	HasDefault bool
}

const searchName = "search"

// search proposes the search, and then what builds on it.
func search(fields []field, listing *Listing, reviewed *catalog.Entity) (proposals []Proposal, note string) {
	earlier, _ := reviewed.Proposals.Get(searchName)
	isRuledOut := reviewed.Search == nil && earlier.Has("decided")
	if listing == nil || isRuledOut {
		return nil, ""
	}
	filters := listing.filters(fields)

	existing := reviewed.Search
	if existing == nil {
		if lack := listing.lack(fields, filters, reviewed); lack != "" {
			return nil, "No search is proposed, because " + lack + "."
		}
		existing = &catalog.Search{}
		proposals = append(proposals, listing.proposal())
	}
	if !existing.Has("scan") {
		proposals = append(proposals, Proposal{Name: "scan", Why: listing.whyScan(), Keys: "search: {scan: true}"})
	}
	for _, f := range filters {
		isSame := func(listed yamlconf.Entry[catalog.Filter]) bool {
			return listed.Key == f.name || slices.Equal(listed.Value.Field, f.field.path)
		}
		if !slices.ContainsFunc(existing.Filters, isSame) {
			proposals = append(proposals, f.proposal())
		}
	}
	return proposals, ""
}

func (l *Listing) proposal() Proposal {
	keys := "search: {" + strings.Join(l.Keys, ", ") + "}"
	if l.Optional {
		keys += ", optional: true"
	}
	return Proposal{Name: searchName, Why: l.Why, Keys: keys}
}

// lack says what keeps a search from working, or is "".
func (l *Listing) lack(fields []field, filters []filter, reviewed *catalog.Entity) string {
	hasID := slices.ContainsFunc(fields, func(f field) bool { return f.rule.ID != "" })
	if l.Kind == Table && !hasID && !reviewed.Has("order_by") {
		return "the rows have no id to put them in order; add order_by, and draft again with --update"
	}
	for _, p := range l.Parameters {
		isCarried := slices.ContainsFunc(filters, func(f filter) bool { return f.param == p.Name })
		if p.Required && !isCarried {
			return fmt.Sprintf("the list needs the parameter %s, which fits no field; give it in --search, as /path?%[1]s=VALUE", p.Name)
		}
	}
	return ""
}

func (l *Listing) whyScan() string {
	const why = "totals, groups and sorting need it"
	if l.Kind == Table {
		return why
	}
	var narrowing []string
	for _, p := range l.Parameters {
		if p.HasDefault {
			narrowing = append(narrowing, p.Name)
		}
	}
	check := why + "; check that the path and its paging give every record, in a stable order"
	if len(narrowing) > 0 {
		check += ", despite the default of " + strings.Join(narrowing, " and ")
	}
	return check
}

func (f filter) proposal() Proposal {
	kind := "filter"
	keys := "field: " + ruletext.Quote(f.field.path[0])
	if len(f.field.path) > 1 {
		keys = "field: " + ruletext.List(f.field.path)
	}
	if f.param != "" {
		keys += ", param: " + ruletext.Quote(f.param)
	}
	keys += ", ops: " + f.ops
	if f.required {
		keys += ", required: true"
	}
	if f.field.isShared() {
		kind = "pivot"
		keys += ", pivot: true"
	}
	return Proposal{
		Name: kind + "." + f.name,
		Why:  f.why,
		Keys: fmt.Sprintf("search: {filters: {%s: {%s}}}", ruletext.Quote(f.name), keys),
	}
}
