package elasticsearch

import (
	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

type object = map[string]any

// query returns a search's body. Values are only ever JSON strings in term,
// terms and range, none of which has a syntax of its own.
func query(req driver.Request, fields mapping, size int) ([]byte, error) {
	e := req.Entity
	b := builder{fields: fields, filter: []object{}}
	if req.Search == nil {
		b.add(e.Get, catalog.Eq, []string{req.ID.Reveal()}, source.InvalidID)
	} else {
		for _, c := range req.Search.Conditions {
			b.add(c.Filter.Param, c.Op, c.Reveal(), source.InvalidFilter)
		}
	}
	for _, condition := range e.Where {
		b.add(condition.Key, catalog.In, condition.Value, source.SchemaMismatch)
	}
	var sort []object
	for _, name := range e.OrderBy {
		sort = append(sort, object{b.field(name).name: "asc"})
	}
	if b.err != nil {
		return nil, b.err
	}
	// Fields that the catalogue does not list never leave the cluster.
	var listed []string
	for _, f := range e.Fields {
		listed = append(listed, f.Key)
	}
	body, err := json.Marshal(object{
		"query": object{"bool": object{"filter": b.filter}}, "_source": listed, "sort": sort,
		"size": size, "track_total_hits": req.MaxRecords + 1,
	}, json.Deterministic(true))
	if err != nil { // a value that is not UTF-8
		return nil, req.Invalid()
	}
	return body, nil
}

// builder keeps the first error.
type builder struct {
	fields mapping
	filter []object
	err    error
}

func (b *builder) field(name string) field {
	f, ok := b.fields.exact(name)
	if !ok && b.err == nil {
		b.err = source.SchemaMismatch
	}
	return f
}

func (b *builder) add(name string, op catalog.Op, values []string, invalid source.Reason) {
	f := b.field(name)
	for _, value := range values {
		if b.err == nil && !f.holds(value) {
			b.err = invalid
		}
	}
	switch op {
	case catalog.Eq:
		b.filter = append(b.filter, object{"term": object{f.name: values[0]}})
	case catalog.In:
		b.filter = append(b.filter, object{"terms": object{f.name: values}})
	default:
		b.filter = append(b.filter, object{"range": object{f.name: object{string(op): values[0]}}})
	}
}
