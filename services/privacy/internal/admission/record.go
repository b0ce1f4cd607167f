package admission

import (
	"context"
	"errors"
	"fmt"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
)

// Event returns what every record of a call says. It names the subject by its tag alone.
func (g *Gate) Event(kind auditlog.Kind, call *engine.Call, c *grantv1.Context) auditlog.Event {
	event := auditlog.Event{
		Kind:              kind,
		CallID:            call.ID,
		CorrelationID:     c.GetCorrelationId(),
		Actor:             auditlog.ActorOf(c.GetCaller()),
		Role:              c.GetRole(),
		Purpose:           c.GetPurpose(),
		Case:              c.GetCaller().GetCaseId(),
		Tool:              call.Tool,
		EntityType:        string(call.Requested.Type),
		Fingerprint:       c.GetArgumentFingerprint(),
		RejectedArguments: c.GetRejectedArguments(),
		Tier:              tool.Tier(c.GetTier()),
		ApprovalID:        c.GetApprovalId(),
		LaterPage:         call.Cursor.Source != "",
		Bypass:            c.GetBypass(),
		PolicyDigest:      g.Policy.Digest,
		CatalogDigest:     g.Catalog.Digest,
	}
	if call.Scope == nil {
		return event
	}
	event.Scope = call.Scope.ID.String()
	if call.Requested.ID != "" {
		event.Subject = call.Scope.Persona(call.Requested).Tag
	}
	return event
}

// Record returns nil once an event is durable, and otherwise a refusal.
func (g *Gate) Record(ctx context.Context, event auditlog.Event) error {
	err := g.Audit.Record(ctx, event)
	if errors.Is(err, auditlog.ErrTooLarge) {
		return refusal.ResponseTooLarge
	}
	if err != nil {
		return fmt.Errorf("%w: %w", refusal.AuditUnavailable, err)
	}
	return nil
}
