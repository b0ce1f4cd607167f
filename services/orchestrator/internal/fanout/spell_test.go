package fanout

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/jsontree"
	"github.com/dataprism-go/dataprism/internal/base/secret"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver"
)

// bySpelling has a record for each id whose error is nil, and none for an id that it lacks.
type bySpelling map[string]error

func (bySpelling) Close() {}

func (bySpelling) Scan(context.Context, driver.Scan, driver.Batch) error { return source.Internal }

func (b bySpelling) Fetch(_ context.Context, req driver.Request) (driver.Result, error) {
	err, listed := b[req.ID.Reveal()]
	if !listed || err != nil {
		return driver.Result{}, err
	}
	return driver.Result{Records: []*jsontree.Node{{}}}, nil
}

func TestSpellingsAreTriedUntilOneFindsRecords(t *testing.T) {
	const lower = "3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c"
	upper := strings.ToUpper(lower)
	cat, err := catalog.Parse(catalog.File{Data: []byte(`{version: 1, source: s, connector: {rest: {base_url: "https://s.test"}},
  ids: {E: {form: uuid}}, entities: {E: {get: "/{id}", fields: {}}}}`)})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		source  bySpelling
		records int
		err     error
	}{
		"takes both":        {bySpelling{lower: nil, upper: nil}, 1, nil},
		"holds the second":  {bySpelling{upper: nil}, 1, nil},
		"holds neither":     {bySpelling{}, 0, nil},
		"rejects the first": {bySpelling{lower: source.Rejected}, 0, source.Rejected},
		"rejects the last":  {bySpelling{upper: source.Rejected}, 0, nil},
		"fails on the last": {bySpelling{upper: source.UpstreamError}, 0, source.UpstreamError},
	} {
		result, err := spelled{c.source}.Fetch(t.Context(), driver.Request{Entity: cat.Entity("s", "E"), ID: secret.New(lower)})
		if len(result.Records) != c.records || !errors.Is(err, c.err) {
			t.Errorf("%s: got %d records and %v", name, len(result.Records), err)
		}
	}
}
