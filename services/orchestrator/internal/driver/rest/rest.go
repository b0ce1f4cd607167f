// Package rest fetches records from JSON APIs over HTTP.
package rest

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/connector"
	"github.com/dataprism-go/dataprism/internal/model/connector/restconf"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/httpsource"
)

// Driver is one REST source.
type Driver struct{ client *httpsource.Client }

// New returns the driver that spec describes.
func New(spec *restconf.Settings, setup driver.Setup) *Driver {
	return &Driver{httpsource.New(&spec.Endpoint, setup)}
}

// Close implements driver.Driver.
func (c *Driver) Close() { c.client.Close() }

// page is one reply of a list.
type page struct {
	*httpsource.Response
	documents []jsontree.Node
	// records includes those that the entity's where leaves out.
	records []*jsontree.Node
}

// Fetch implements driver.Driver.
func (c *Driver) Fetch(ctx context.Context, req driver.Request) (driver.Result, error) {
	l, err := newList(req)
	if err != nil {
		return driver.Result{}, err
	}
	pages := newPager(c.client, l)
	res, err := pages.first(ctx, req.MaxBytes)
	if err != nil || res.NotFound {
		return driver.Result{}, err
	}
	var kept []*jsontree.Node
	for room := req.MaxBytes; ; {
		p, err := readPage(res, l.records, req.Entity)
		if err != nil {
			return driver.Result{}, err
		}
		for _, record := range p.records {
			if req.Entity.Keeps(record) {
				kept = append(kept, record)
			}
		}
		next, err := pages.after(p)
		if err != nil {
			return driver.Result{}, err
		}
		if next == "" || len(kept) > req.MaxRecords || pages.atLimit() {
			return req.Result(kept, next != "")
		}
		room -= int64(len(res.Body))
		if res, err = pages.get(ctx, res, next, room); err != nil {
			return driver.Result{}, err
		} else if res.NotFound {
			return driver.Result{}, source.PagingBroken
		}
	}
}

func readPage(res *httpsource.Response, path []string, entity *catalog.Entity) (*page, error) {
	documents, err := records.Parse(res.Body)
	if err != nil {
		return nil, err
	}
	records, err := records.Records(documents, path, &catalog.Entity{EntityKeys: connector.EntityKeys{Optional: entity.Optional}})
	return &page{res, documents, records}, err
}
