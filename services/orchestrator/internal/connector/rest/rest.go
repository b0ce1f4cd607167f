// Package rest fetches records from JSON APIs over HTTP.
package rest

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/records"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/connector"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/connector/httpsource"
)

// Connector is one REST source.
type Connector struct{ client *httpsource.Client }

// New returns the connector that spec describes.
func New(spec *catalog.HTTP, setup connector.Setup) *Connector {
	return &Connector{httpsource.New(spec, setup)}
}

// Close implements connector.Connector.
func (c *Connector) Close() { c.client.Close() }

// page is one reply of a list.
type page struct {
	*httpsource.Response
	documents []jsontree.Node
	// records includes those that the entity's where leaves out.
	records []*jsontree.Node
}

// Fetch implements connector.Connector.
func (c *Connector) Fetch(ctx context.Context, req connector.Request) (connector.Result, error) {
	l, err := newList(req)
	if err != nil {
		return connector.Result{}, err
	}
	pages := newPager(c.client, l)
	res, err := pages.first(ctx, req.MaxBytes)
	if err != nil || res.NotFound {
		return connector.Result{}, err
	}
	var kept []*jsontree.Node
	for room := req.MaxBytes; ; {
		p, err := readPage(res, l.records, req.Entity)
		if err != nil {
			return connector.Result{}, err
		}
		for _, record := range p.records {
			if req.Entity.Keeps(record) {
				kept = append(kept, record)
			}
		}
		next, err := pages.after(p)
		if err != nil {
			return connector.Result{}, err
		}
		if next == "" || len(kept) > req.MaxRecords || pages.atLimit() {
			return req.Result(kept, next != "")
		}
		room -= int64(len(res.Body))
		if res, err = pages.get(ctx, res, next, room); err != nil {
			return connector.Result{}, err
		} else if res.NotFound {
			return connector.Result{}, source.PagingBroken
		}
	}
}

func readPage(res *httpsource.Response, path []string, entity *catalog.Entity) (*page, error) {
	documents, err := records.Parse(res.Body)
	if err != nil {
		return nil, err
	}
	records, err := records.Records(documents, path, &catalog.Entity{Optional: entity.Optional})
	return &page{res, documents, records}, err
}
