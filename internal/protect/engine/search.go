package engine

import (
	"slices"
	"strings"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/searchable"
	"github.com/dataprism-go/dataprism/internal/protect/text/normal"
)

func (c *Call) isSearch() bool { return c.Tool == tool.SearchEntityData }

// SearchRecords returns how many hits a search needs from each source.
func (c *Call) SearchRecords() int64 { return min(int64(c.Cursor.Offset+c.Hits), c.Limits.MaxRecords) }

// exactness returns a test that a hit really has the protected values that were
// searched for. Many sources match a prefix or ignore an unknown parameter, and
// either would let a caller spell out a value that it may only confirm.
func (w *walker) exactness() func(record *jsontree.Node) bool {
	var tests []func(*jsontree.Node) bool
	entity := w.reply.entity
	if i := slices.IndexFunc(w.Queries, func(q *grantv1.Query) bool { return q.GetSource() == w.reply.Source }); i >= 0 {
		for _, condition := range w.Queries[i].GetConditions() {
			var filter *catalog.Filter
			if entity.Search != nil {
				filter = entity.Search.Filter(condition.GetFilter())
			}
			if filter == nil { // another replica's catalogue has it
				return func(*jsontree.Node) bool { return false }
			}
			switch way := searchable.Judge(filter, w.profile); way.Takes {
			case searchable.Link, searchable.RealValue:
				tests = append(tests, w.holdsOneOf(filter, w.operands(filter, condition)))
			case searchable.Edge:
				tests = append(tests, w.isBeyondEdge(filter, way, condition))
			case searchable.AnyValue:
			}
		}
	}
	return func(record *jsontree.Node) bool {
		return !slices.ContainsFunc(tests, func(holds func(*jsontree.Node) bool) bool { return !holds(record) })
	}
}

// operands returns a condition's values, with the keys that were resolved for it.
func (w *walker) operands(filter *catalog.Filter, condition *grantv1.Condition) []string {
	values := slices.Clone(condition.GetValues())
	for key, subject := range w.reply.Resolved {
		if slices.ContainsFunc(condition.GetUnresolved(), func(who *privacyv1.Identity) bool { return SubjectOf(who) == subject }) {
			values = append(values, filter.Rule.Prefix+key.ID)
		}
	}
	return values
}

// isBeyondEdge catches a source that compares as text, to which 99 is more than 1000.
func (w *walker) isBeyondEdge(filter *catalog.Filter, way searchable.Way, condition *grantv1.Condition) func(*jsontree.Node) bool {
	buckets := bucketing{Buckets: way.Buckets}
	edge, _ := buckets.of(strings.Join(condition.GetValues(), ""))
	return func(record *jsontree.Node) bool {
		for _, value := range w.reply.entity.Root.Values(record, filter.Field) {
			if bucket, ok := buckets.of(value.Text); ok && (bucket >= edge) == (condition.GetOp() == string(catalog.Gte)) {
				return true
			}
		}
		return false
	}
}

func (w *walker) holdsOneOf(filter *catalog.Filter, values []string) func(*jsontree.Node) bool {
	form := func(n *jsontree.Node) string {
		if filter.Rule.Identifies() {
			return strings.TrimSpace(n.Scalar())
		}
		return normal.Value(filter.Rule.Namespace, n, w.locale)
	}
	wanted := map[string]bool{}
	for _, value := range values {
		wanted[form(&jsontree.Node{Kind: jsontree.String, Text: value})] = true
	}
	return func(record *jsontree.Node) bool {
		shown := false
		for rule, value := range w.reply.entity.Root.Values(record, filter.Field) {
			if shown = true; rule == filter.Rule && value.IsScalar() && wanted[form(value)] {
				return true
			}
		}
		// A link cannot be spelled out, so a hit that leaves its field out is believed.
		return !shown && filter.Rule.Identifies()
	}
}
