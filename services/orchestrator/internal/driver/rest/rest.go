// Package rest fetches records from JSON APIs over HTTP.
package rest

import (
	"context"
	"errors"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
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
	records.Page
	documents []jsontree.Node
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
		p, err := readPage(res, l.layout)
		if errors.Is(err, source.Rejected) && len(kept) > 0 {
			return driver.Result{}, source.PartialResult
		}
		if err != nil {
			return driver.Result{}, err
		}
		kept = append(kept, p.Records...)

		next, err := pages.after(p)
		if err != nil {
			return driver.Result{}, err
		}
		if next == "" {
			return req.Result(kept, pages.endsEarly(p))
		}
		if len(kept) > req.MaxRecords || pages.atLimit() {
			return req.Result(kept, true)
		}

		room -= int64(len(res.Body))
		res, err = pages.get(ctx, res, next, room)
		if err != nil {
			return driver.Result{}, err
		}
		if res.NotFound {
			return driver.Result{}, source.PagingBroken
		}
	}
}

func readPage(res *httpsource.Response, layout records.Layout) (*page, error) {
	documents, err := records.Parse(res.Body)
	if err != nil {
		return nil, err
	}
	content, err := layout.Read(documents)
	if err != nil {
		return nil, err
	}
	return &page{Response: res, Page: content, documents: documents}, nil
}

// Scan implements driver.Driver.
func (c *Driver) Scan(ctx context.Context, scan driver.Scan, each driver.Batch) error {
	return scan.InOneFetch(ctx, c, each)
}
