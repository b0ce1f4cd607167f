// Package prover is the operator's side of proofs: it reads them from the
// verified log, and adds to them as the proofs writer.
package prover

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/command/proofs/delivery"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/prooflog"
	"github.com/dataprism-go/dataprism/internal/format/store"
)

// Read returns the ledger of the first size records, which the caller has
// verified. It passes the services' records to sent, unless that is nil.
func Read(ctx context.Context, log store.Log, size int64, sent *delivery.Sent) (*prooflog.Ledger, error) {
	l := &prooflog.Ledger{}
	for line, err := range log.Records(ctx, 0, size) {
		if err != nil {
			return nil, err
		}
		link, err := auditlog.ParseLink(line.Bytes)
		switch {
		case err != nil:
		case link.Service() == identity.Proofs:
			var r prooflog.Record
			err = json.Unmarshal(line.Bytes, &r)
			l.Apply(r)
		case sent != nil:
			var e auditlog.Event
			err = json.Unmarshal(line.Bytes, &e)
			sent.Apply(link.Service(), &e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: this release cannot read the record's members", line.Place)
		}
	}
	return l, nil
}
