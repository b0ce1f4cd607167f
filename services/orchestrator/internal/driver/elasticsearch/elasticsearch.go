// Package elasticsearch fetches documents from Elasticsearch and OpenSearch. It
// builds every query itself, and distrusts a reply of status 200: a cluster
// gives that for a field it cannot match, and for a search that half failed.
package elasticsearch

import (
	"context"
	"strconv"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/connector/elasticconf"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/httpsource"
)

// Driver is one cluster.
type Driver struct {
	client  *httpsource.Client
	maxHits int
	indices map[string]*index
}

// New returns the driver that spec describes.
func New(spec *elasticconf.Settings, setup driver.Setup) *Driver {
	c := &Driver{client: httpsource.New(&spec.Endpoint, setup), maxHits: spec.MaxHits, indices: map[string]*index{}}
	for _, name := range spec.Indices {
		c.indices[name] = &index{name: name}
	}
	return c
}

// Close implements driver.Driver.
func (c *Driver) Close() { c.client.Close() }

// Fetch implements driver.Driver. One request gets all the hits: without a
// point in time, a second would see another state of the index.
func (c *Driver) Fetch(ctx context.Context, req driver.Request) (driver.Result, error) {
	index := c.indices[req.Entity.Index]
	fields, err := index.mapping(ctx, c.client)
	if err != nil {
		return driver.Result{}, err
	}
	body, err := query(req, fields, min(req.MaxRecords+1, c.maxHits))
	if err != nil {
		return driver.Result{}, err
	}
	res, err := c.client.Do(ctx, httpsource.Request{
		Target: "/" + index.name + "/_search?allow_partial_search_results=false", Body: body, MaxBytes: req.MaxBytes,
	})
	if err != nil {
		return driver.Result{}, err
	} else if res.NotFound { // the index is missing, not the record
		return driver.Result{}, source.SchemaMismatch
	}
	documents, err := records.Parse(res.Body)
	if err != nil {
		return driver.Result{}, err
	} else if len(documents) != 1 {
		return driver.Result{}, source.UnexpectedShape
	}
	return read(&documents[0], req)
}

func read(res *jsontree.Node, req driver.Request) (driver.Result, error) {
	shards, total := count(res, "_shards", "total"), count(res, "hits", "total", "value")
	if shards < 0 || total < 0 {
		return driver.Result{}, source.UnexpectedShape
	}
	if text(res, "timed_out") != "false" || text(res, "terminated_early") == "true" || shards == 0 ||
		count(res, "_shards", "failed") != 0 || count(res, "_shards", "successful") != shards ||
		count(res, "_clusters", "successful") != count(res, "_clusters", "total") {
		return driver.Result{}, source.PartialResult
	}
	if req.Search == nil && total > req.MaxRecords {
		return driver.Result{}, source.TooManyRecords
	}
	var records []*jsontree.Node
	for hit := range res.At([]string{"hits", "hits"}) {
		record := hit.Member("_source")
		if record == nil || record.Kind != jsontree.Object {
			return driver.Result{}, source.UnexpectedShape
		}
		records = append(records, record)
	}
	return req.Result(records, total > len(records) || text(res, "hits", "total", "relation") != "eq")
}

func text(n *jsontree.Node, path ...string) string {
	for value := range n.At(path) {
		return value.Text
	}
	return ""
}

// count returns -1 where there is no number.
func count(n *jsontree.Node, path ...string) int {
	number, err := strconv.Atoi(text(n, path...))
	if err != nil {
		return -1
	}
	return number
}

// Scan implements driver.Driver.
func (c *Driver) Scan(ctx context.Context, scan driver.Scan, each driver.Batch) error {
	return scan.InOneFetch(ctx, c, each)
}
