package admission

import (
	"context"
	"errors"
	"fmt"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
)

// Context returns the half of a grant that only privacy can read.
func (d *Decision) Context(req *privacyv1.AdmitRequest) *grantv1.Context {
	c := &grantv1.Context{
		Caller: req.GetCaller(), Tool: string(d.Tool), Purpose: d.Purpose, KeyId: d.Pin.KeyID, Algorithm: d.Pin.Algorithm,
		ArgumentFingerprint: d.Fingerprint, RejectedArguments: req.GetRejectedArguments(), CorrelationId: req.GetCorrelationId(),
		CursorSource: d.Cursor.Source, CursorOffset: int64(d.Cursor.Offset), Question: d.Question, Hits: int64(d.Hits),
		Tier: string(d.Tier), ApprovalId: d.ApprovalID, Guidance: d.Guidance, Bypass: d.Bypass,
	}
	if d.Role != nil {
		c.Role = d.Role.Name
	}
	if d.Scope != nil {
		c.ScopeId = d.Scope.ID[:]
	}
	return c
}

// Event returns what every record of a call says.
func (g *Gate) Event(kind auditlog.Kind, call *engine.Call, c *grantv1.Context) auditlog.Event {
	event := auditlog.Event{
		Kind: kind, CallID: call.ID, CorrelationID: c.GetCorrelationId(), Actor: auditlog.ActorOf(c.GetCaller()),
		Role: c.GetRole(), Purpose: c.GetPurpose(), Case: c.GetCaller().GetCaseId(), Tool: call.Tool, EntityType: string(call.Requested.Type),
		Fingerprint: c.GetArgumentFingerprint(), RejectedArguments: c.GetRejectedArguments(),
		Tier: tool.Tier(c.GetTier()), ApprovalID: c.GetApprovalId(), Bypass: c.GetBypass(),
		PolicyDigest: g.Policy.Digest, CatalogDigest: g.Catalog.Digest,
	}
	if call.Scope != nil {
		if event.Scope = call.Scope.ID.String(); call.Requested.ID != "" {
			event.Subject = call.Scope.Persona(call.Requested).Tag
		}
	}
	return event
}

// Record returns nil once an event is durable, and otherwise a refusal.
func (g *Gate) Record(ctx context.Context, event auditlog.Event) error {
	switch err := g.Audit.Record(ctx, event); {
	case errors.Is(err, auditlog.ErrTooLarge):
		return refusal.ResponseTooLarge
	case err != nil:
		return fmt.Errorf("%w: %w", refusal.AuditUnavailable, err)
	}
	return nil
}
