package driver

import (
	"context"
	"errors"

	"github.com/dataprism-go/dataprism/internal/model/source"
)

// InOneFetch runs a scan as one search, whose hits are the only batch.
func (s Scan) InOneFetch(ctx context.Context, from Driver, each Batch) error {
	result, err := from.Fetch(ctx, Request{Entity: s.Entity, Search: s.Search, MaxRecords: s.MaxRecords, MaxBytes: s.MaxBytes})
	if errors.Is(err, source.ResponseTooLarge) || result.Truncated {
		return source.ScanTooLarge
	}
	if err != nil || len(result.Records) == 0 {
		return err
	}
	return each(result.Records)
}
