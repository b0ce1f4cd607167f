package query

import (
	"slices"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
)

// Outline is a query without its values, for the audit log and for approvers. It is
// made of fixed words and the catalogue's, as KeyNames and MeasureNames are.
type Outline struct {
	// Filters and Having each hold a name and an operator, and OrderBy a name and a direction.
	Filters, Having, OrderBy []string
	Fields                   []string
}

// Outline returns the query's outline.
func (q *Query) Outline() Outline {
	outline := Outline{Fields: slices.Clone(q.fields)}
	for _, condition := range q.RawConditions {
		outline.Filters = append(outline.Filters, condition.GetFilter()+" "+condition.GetOp())
	}
	for _, t := range q.tests {
		outline.Filters = append(outline.Filters, q.Columns[t.column].Name+" "+string(t.op))
	}
	for _, h := range q.having {
		outline.Having = append(outline.Having, q.measures[h.measure].name+" "+string(h.op))
	}
	for _, key := range q.order {
		outline.OrderBy = append(outline.OrderBy, q.Columns[key.column].Name+" "+direction(key.descending))
	}
	members := slices.Concat(q.KeyNames(), q.MeasureNames())
	for _, key := range q.groupOrder {
		outline.OrderBy = append(outline.OrderBy, members[key.index]+" "+direction(key.descending))
	}
	return outline
}

func direction(descending bool) string {
	if descending {
		return "desc"
	}
	return "asc"
}

// IsPlain reports whether the query is a search that its source answers alone, from
// values as they were typed. Plain can rebuild such a query without the call's arguments.
func (q *Query) IsPlain() bool {
	usesView := q.isRead || q.Scans || q.choseFields || len(q.tests) > 0
	isNormalized := func(condition *grantv1.Condition) bool {
		return q.Entity.Search.Filter(condition.GetFilter()).Normalized
	}
	return !usesView && !slices.ContainsFunc(q.Conditions, isNormalized)
}

// Plain rebuilds a plain query from what the orchestrator was told. It is false if
// the catalogue no longer has the source, its search or one of the filters.
func Plain(cat *catalog.Catalog, entityType catalog.EntityType, planned *grantv1.Query) (*Query, bool) {
	source := cat.Source(planned.GetSource())
	if source == nil {
		return nil, false
	}
	entity := source.Entity(entityType)
	if entity == nil || entity.Search == nil {
		return nil, false
	}
	conditions := planned.GetConditions()
	for _, condition := range conditions {
		if entity.Search.Filter(condition.GetFilter()) == nil {
			return nil, false
		}
	}
	return &Query{Entity: entity, Conditions: conditions, RawConditions: conditions, showsRecords: true}, true
}
