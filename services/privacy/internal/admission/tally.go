package admission

import (
	"context"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
)

// maxTallyBytes is enough for about 1,800 subjects in one answer, and leaves a record room for the rest.
const maxTallyBytes = 64 << 10

// WithCharges returns an event with the charges that were made under ctx and that no record
// holds yet. They are encrypted because a daily budget knows a subject by one marker in all
// scopes, which would let a reader of the log join two cases.
//
// Charges that cannot be included leave the member without content. A recovery then estimates them.
func (g *Gate) WithCharges(ctx context.Context, event auditlog.Event) auditlog.Event {
	id, err := scope.Parse(event.Scope)
	if err != nil {
		return event // nothing is charged before the scope is known
	}
	encoded, err := ledger.TallyOf(ctx).Encode(id)
	if err != nil || len(encoded) > maxTallyBytes {
		event.Charges = &auditlog.Charges{}
		return event
	}
	if encoded != nil {
		event.Charges = &auditlog.Charges{KeyID: g.Keys.Current, Sealed: g.Keys.SealCharges(id, encoded)}
	}
	return event
}
