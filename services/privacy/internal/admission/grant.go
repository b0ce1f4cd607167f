package admission

import (
	"slices"
	"time"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/internal/protect/query"
)

// protectTime is what a grant allows after fetching, to protect and record.
const protectTime = 20 * time.Second

// Plan returns the half of a grant that the orchestrator reads.
func (d *Decision) Plan(now time.Time) *grantv1.Plan {
	call := &d.Call
	fetchUntil := now.Add(call.Limits.CallTimeout.Std())
	var scanLimits *grantv1.ScanLimits
	if slices.ContainsFunc(call.Queries, isScan) {
		fetchUntil = now.Add(call.Limits.ScanTimeout.Std())
		scanLimits = &grantv1.ScanLimits{
			MaxRecords:     call.Limits.MaxScanRecords,
			MaxBytes:       int64(call.Limits.MaxScanBytes),
			MaxTextRecords: call.Limits.MaxTextScanRecords,
		}
	}
	mayShowText := !call.Role.Profile.WithholdText && call.Tool.Spec().Plan == tool.PlanRead
	return &grantv1.Plan{
		CallId:           call.ID,
		EntityType:       string(call.Requested.Type),
		SubjectId:        call.Requested.ID,
		Keyspace:         call.Requested.Keyspace,
		Sources:          call.Sources,
		PausedSources:    call.PausedSources,
		Queries:          call.Queries,
		SearchRecords:    call.SearchRecords(),
		NeedsIdentity:    mayShowText,
		FetchUntilUnixMs: fetchUntil.UnixMilli(),
		ExpiresUnixMs:    fetchUntil.Add(protectTime).UnixMilli(),
		MaxRecords:       call.Limits.MaxRecords,
		MaxSourceBytes:   int64(call.Limits.MaxSourceBytes),
		MaxCallBytes:     int64(call.Limits.MaxCallBytes),
		ScanLimits:       scanLimits,
	}
}

// isScan reports whether the limits of a scan hold for a query.
func isScan(q *grantv1.Query) bool { return q.GetScan() || q.GetNeedsText() }

// Context returns the half of a grant that only privacy can read.
func (d *Decision) Context(req *privacyv1.AdmitRequest) *grantv1.Context {
	call := &d.Call
	c := &grantv1.Context{
		Caller:              req.GetCaller(),
		CorrelationId:       req.GetCorrelationId(),
		RejectedArguments:   req.GetRejectedArguments(),
		Tool:                string(call.Tool),
		Purpose:             d.Purpose,
		KeyId:               d.Pin.KeyID,
		Algorithm:           d.Pin.Algorithm,
		ArgumentFingerprint: d.Fingerprint,
		Question:            call.Question,
		CursorSource:        call.Cursor.Source,
		CursorOffset:        int64(call.Cursor.Offset),
		CursorMark:          call.Cursor.Mark.Encode(),
		Hits:                int64(call.Hits),
		Tier:                string(d.Tier),
		ApprovalId:          d.ApprovalID,
		Guidance:            call.Guidance,
		Bypass:              d.Bypass,
		Arguments:           req.GetArguments(),
		AdmittedUnixMs:      call.Now.UnixMilli(),
	}
	// A call that was refused early has no role or no scope, and is recorded all the same.
	if call.Role != nil {
		c.Role = call.Role.Name
	}
	if call.Scope != nil {
		c.ScopeId = call.Scope.ID[:]
	}
	return c
}

// Resume rebuilds an admitted call from the two halves of its grant. Another replica
// may have admitted it, so this one's policy has to agree. With a refusal it returns
// as much as it had established, for the record.
func (g *Gate) Resume(plan *grantv1.Plan, c *grantv1.Context) (*engine.Call, error) {
	call := &engine.Call{
		ID:        plan.GetCallId(),
		Tool:      tool.Name(c.GetTool()),
		Role:      g.Policy.RoleFor(c.GetRole()),
		Limits:    g.Policy.Limits,
		Requested: pseudonym.Subject{Type: catalog.EntityType(plan.GetEntityType()), Keyspace: plan.GetKeyspace(), ID: plan.GetSubjectId()},
		Sources:   plan.GetSources(),
		Queries:   plan.GetQueries(),
		Hits:      int(c.GetHits()),
		Question:  c.GetQuestion(),
		Cursor:    pseudonym.Cursor{Source: c.GetCursorSource(), Offset: int(c.GetCursorOffset())},
		Guidance:  c.GetGuidance(),
		OmitLinks: c.GetArguments().GetOmitLinks(),
		Now:       time.UnixMilli(c.GetAdmittedUnixMs()),
	}
	if !mayUse(call.Role, call.Tool) {
		return call, refusal.ToolNotPermitted
	}
	for _, name := range call.Sources {
		if !call.Role.MayRead(name) {
			return call, refusal.ToolNotPermitted
		}
	}

	mark, err := pseudonym.DecodeMark(c.GetCursorMark())
	if err != nil {
		return call, err
	}
	call.Cursor.Mark = mark

	id, err := scope.FromBytes(c.GetScopeId())
	if err != nil {
		return call, err
	}
	call.Scope, err = g.Keys.Scope(id, c.GetKeyId(), c.GetAlgorithm())
	if err != nil {
		return call, err
	}
	call.Asked, err = g.askAgain(call, c.GetArguments())
	return call, err
}

// askAgain compiles an admitted call's arguments for the sources that its grant names.
func (g *Gate) askAgain(call *engine.Call, args *privacyv1.Arguments) ([]*query.Query, error) {
	asker, err := g.asker(call)
	if err != nil {
		return nil, err
	}
	reader := interpreter{Asker: asker, label: call.Label}
	asked, err := reader.interpret(call.Tool.Spec(), args, call.Question)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(asked.sources, call.Sources) {
		return nil, refusal.Unavailable
	}
	return asked.queries, nil
}
