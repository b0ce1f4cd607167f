// Package query compiles what a call asks of a source, and answers it from the protected
// view: the tags, tokens, buckets and scrubbed text that the role would get by reading
// every record. It is never given a raw value, so no filter, order or total can depend on one.
//
// [Asker.Plan] turns a call's arguments into one [Query] for each source. The engine makes a
// [Row] of each protected record, which [Query.Judge] filters, [Query.Rank] orders and [Groups] adds up.
package query

import (
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/policy"
	"github.com/dataprism-go/dataprism/internal/model/tag"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
)

// Query is what one call asks of one source. It is for use by one goroutine.
type Query struct {
	Entity *catalog.Entity
	// Scans is set if every record that the source sends has to be read.
	Scans bool
	// Columns are the fields that filters, orders, groups and measures use. A Row holds their values.
	Columns []*Column
	// Conditions go to the source.
	Conditions []*grantv1.Condition
	// RawConditions are those of Conditions that Judge does not test. The engine has to test them on each raw record.
	RawConditions []*grantv1.Condition
	// SameAs is nil unless a filter follows the value of other records.
	SameAs *SameAs
	Cost   Cost

	// isRead is set where one subject's records are fetched, and not searched for.
	isRead bool
	// showsRecords is false in an aggregate.
	showsRecords bool
	// fields holds the paths of the fields that records show, if the caller chose them.
	fields       []string
	choseFields  bool
	mayScrubText bool
	// profile is nil in a plain query, which never scans.
	profile *policy.Profile

	tests []test
	order []columnOrder
	aggregation

	// unsendable is a refusal if a value would not stay data in this source's query. If the
	// call goes ahead, the orchestrator reports this source as failed, so that it is not silently missing.
	unsendable error
}

// Cost is what a call will be charged for.
type Cost struct {
	// Tried has a marker, which holds no value, for each real id or value that the caller typed.
	Tried []string
	// Linked holds the subjects that filters name by a link, and Tags those that they name by a tag. Each is a read.
	Linked []pseudonym.Subject
	Tags   []tag.Tag
}

// Add adds another cost to c.
func (c *Cost) Add(more Cost) {
	c.Tried = append(c.Tried, more.Tried...)
	c.Linked = append(c.Linked, more.Linked...)
	c.Tags = append(c.Tags, more.Tags...)
}

// Row is one protected record. For each of a query's Columns it holds the values that the
// record shows there. It leaves out what is null or empty, or is not shown.
type Row [][]Value

// Value is one scalar, exactly as an answer would show it.
type Value struct {
	Text string
	// Kind is a string, a number or a boolean.
	Kind jsontree.Kind
	// InArray is set for an element of an array, or for a member of one.
	InArray bool
	// IsWithheld is set where Text only marks that there is a value.
	IsWithheld bool
}

// use returns the index in Columns of a column, and adds the column if it is new.
func (q *Query) use(column *Column) int {
	index := slices.Index(q.Columns, column)
	if index < 0 {
		index = len(q.Columns)
		q.Columns = append(q.Columns, column)
	}
	return index
}

// Shows reports whether the answer's records show a rule's field, as far as the caller
// decides that. A search shows free text only where the caller names that very field.
func (q *Query) Shows(rule *catalog.Rule) bool {
	if !q.showsRecords {
		return false
	}
	if !q.isRead && !q.namesTextOf(rule) {
		return false
	}
	isSelectedBy := func(path string) bool { return isWithin(rule.Path, path) || isWithin(path, rule.Path) }
	return !q.choseFields || slices.ContainsFunc(q.fields, isSelectedBy)
}

// namesTextOf reports whether a rule is neither free text nor under keys that are, or the caller named it.
func (q *Query) namesTextOf(rule *catalog.Rule) bool {
	if outer := dataKeysAbove(q.Entity, rule); outer != nil {
		return slices.Contains(q.fields, outer.Path)
	}
	return !isText(rule) || slices.Contains(q.fields, rule.Path)
}

// isWithin reports whether a path is another, or leads below it.
func isWithin(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

// NeedsText reports whether a search has to scrub free text, to search it or to show it.
func (q *Query) NeedsText() bool {
	if q.isRead || !q.mayScrubText {
		return false
	}
	searchesText := func(t test) bool { return t.op == catalog.Contains && q.Columns[t.column].Form == AsText }
	isShownText := func(rule *catalog.Rule) bool { return isText(rule) && q.Shows(rule) }
	return slices.ContainsFunc(q.tests, searchesText) || slices.ContainsFunc(q.Entity.Rules, isShownText)
}

// ListedFilters returns the names of the filters that the role can have the source apply. A read has none.
func (q *Query) ListedFilters() []string {
	if q.isRead || q.profile == nil {
		return nil
	}
	var names []string
	for _, filter := range searchable.Usable(q.Entity, q.profile) {
		names = append(names, filter.Name)
	}
	return names
}

// ForOrchestrator returns all that the orchestrator learns of the query.
func (q *Query) ForOrchestrator() *grantv1.Query {
	return &grantv1.Query{
		Source:     q.Entity.Source.Name,
		Conditions: q.Conditions,
		Scan:       q.Scans,
		Keys:       q.neededKeys(),
		NeedsText:  q.NeedsText(),
	}
}
