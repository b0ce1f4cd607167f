// Package connector is what the fan-out asks of any kind of source.
package connector

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/catalog"
	"github.com/dataprism-go/dataprism/internal/jsontree"
	"github.com/dataprism-go/dataprism/internal/secret"
)

// Connector fetches from one source. It is safe for concurrent use.
type Connector interface {
	// Fetch returns no records, and no error, where the source has none. Of an
	// error only its source.Reason is ever reported.
	Fetch(ctx context.Context, req Request) (Result, error)
}

// Request asks for one subject's records.
type Request struct {
	Entity *catalog.Entity
	// ID is the key by which this source knows the subject.
	ID       secret.Text
	MaxBytes int64
}

// Result is what a source holds.
type Result struct {
	Records []*jsontree.Node
	// Truncated is set if the source holds more.
	Truncated bool
}
