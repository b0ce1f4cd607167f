package fanout

import (
	"context"
	"slices"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/protect/text/readable"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// hitsOnly is a driver whose searches count only the records that meet the conditions
// on readable fields. Privacy drops the others too, but by then the list has been cut.
// A caller who asked for one hit would get none and "truncated", and so learn that
// its value matches the hidden text of two records.
type hitsOnly struct {
	driver.Driver
	// maxRecords is how far to read a source that sends records which are no hits.
	maxRecords int
	// log names the call and the source.
	log func(message string)
}

func (h hitsOnly) Fetch(ctx context.Context, req driver.Request) (driver.Result, error) {
	result, err := h.Driver.Fetch(ctx, req)
	if err != nil || req.Search == nil {
		return result, err
	}
	hits := hitsAmong(result.Records, req)

	if len(hits) == len(result.Records) {
		return result, nil
	}
	// The caller must not be told, but the cause may be a catalogue that names the wrong field or operator.
	h.log("a source sent records that do not meet a filter, or lack its field")

	if result.Truncated && req.MaxRecords < h.maxRecords {
		wider := req
		wider.MaxRecords = h.maxRecords
		result, err = h.Driver.Fetch(ctx, wider)
		if err != nil {
			return driver.Result{}, err
		}
		hits = hitsAmong(result.Records, req)
	}
	return req.Result(hits, result.Truncated)
}

func hitsAmong(records []*jsontree.Node, req driver.Request) []*jsontree.Node {
	hits := slices.Clone(records)
	for _, c := range req.Search.Conditions {
		if !c.Readable {
			continue
		}
		onField := readable.Condition{Entity: req.Entity, Filter: c.Filter, Op: c.Op, Values: c.Reveal()}
		hits = slices.DeleteFunc(hits, func(record *jsontree.Node) bool { return !onField.IsMetBy(record) })
	}
	return hits
}
