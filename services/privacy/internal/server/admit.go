// Package server is the privacy service: it admits a call, and later turns that
// call's raw records into a recorded, sealed answer.
package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/describe"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/services/privacy/internal/admission"
	"github.com/dataprism-go/dataprism/services/privacy/internal/reversefeed"
)

// protectTime is what a grant allows after fetching, to protect and record.
const protectTime = 20 * time.Second

// server works under one policy and catalogue, and does not change.
type server struct {
	gate   *admission.Gate
	engine *engine.Engine
	memory *semaphore.Weighted
	issuer grant.Issuer
	audit  *auditlog.Writer
	// reverse is nil where re-identification is off.
	reverse *reversefeed.Feed

	log       *slog.Logger
	decisions *prometheus.CounterVec
	reporter  *reporter
}

// Admit implements the gRPC method.
func (s *server) Admit(ctx context.Context, req *privacyv1.AdmitRequest) (*privacyv1.AdmitResponse, error) {
	now := time.Now()
	// The record and the charges are synced side by side. A grant needs both.
	var record *admissionRecord
	decision, err := s.gate.Admit(ctx, req, now, func(d *admission.Decision) {
		record = s.newRecord(d, req)
		record.write(ctx)
	})
	if record == nil {
		record = s.newRecord(decision, req)
	}
	event := record.event

	res := &privacyv1.AdmitResponse{}
	switch {
	case err != nil:
	case decision.Tool == tool.DescribeEntityModel:
		res.Decision, err = s.describe(ctx, &decision.Call, event)
	default:
		res.Decision, err = s.grant(ctx, plan(decision, now), record)
	}
	if code := s.conclude(event, err); code != "" {
		if record.tried { // the log may hold its acceptance
			s.deny(ctx, event, code)
		} else {
			s.audit.Deny(event, auditlog.Code(code))
		}
		res.Decision = &privacyv1.AdmitResponse_Refusal{Refusal: &privacyv1.Refusal{Code: string(code), ApprovalId: decision.ApprovalID}}
	}
	return res, nil
}

// admissionRecord is what the log says of one admission.
type admissionRecord struct {
	gate    *admission.Gate
	context *grantv1.Context
	event   auditlog.Event
	tried   bool
	err     error
}

func (s *server) newRecord(d *admission.Decision, req *privacyv1.AdmitRequest) *admissionRecord {
	r := &admissionRecord{gate: s.gate, context: d.Context(req)}
	r.event = s.gate.Event(auditlog.Admission, &d.Call, r.context)
	r.event.RealIDs, r.event.ScopeKeyID, r.event.ScopeEnds = d.RealIDs, d.Pin.KeyID, d.Pin.Ends
	return r
}

// write records the acceptance, unless that has been tried.
func (r *admissionRecord) write(ctx context.Context) {
	if accepted := r.event; !r.tried {
		accepted.Decision = auditlog.Accept
		r.tried, r.err = true, r.gate.Record(ctx, accepted)
	}
}

// describe answers at once, since no source is needed. It is a release like any other.
func (s *server) describe(ctx context.Context, call *engine.Call, event auditlog.Event) (*privacyv1.AdmitResponse_Answer, error) {
	answer, err := describe.Model(s.gate.Catalog, call)
	if err != nil {
		return nil, err
	}
	event.Kind, event.Decision = auditlog.Release, auditlog.Allow
	if event.AnswerDigest, err = canonicalDigest(answer); err != nil {
		return nil, err
	}
	return &privacyv1.AdmitResponse_Answer{Answer: answer}, s.gate.Record(ctx, event)
}

// grant records the admission, and only then issues the permission to fetch.
func (s *server) grant(ctx context.Context, plan *grantv1.Plan, record *admissionRecord) (*privacyv1.AdmitResponse_Admission, error) {
	if record.write(ctx); record.err != nil {
		return nil, record.err
	}
	sealed, callKey, err := s.issuer.Issue(plan, record.context)
	return &privacyv1.AdmitResponse_Admission{Admission: &privacyv1.Admission{
		Grant: sealed, CallKey: []byte(callKey.Reveal()), ValidForMs: plan.GetExpiresUnixMs() - time.Now().UnixMilli(),
	}}, err
}

// plan returns the half of a grant that the orchestrator reads.
func plan(d *admission.Decision, now time.Time) *grantv1.Plan {
	fetchUntil := now.Add(d.Limits.CallTimeout.Std())
	return &grantv1.Plan{
		CallId: d.ID, EntityType: string(d.Requested.Type), SubjectId: d.Requested.ID, Keyspace: d.Requested.Keyspace, Sources: d.Sources,
		FetchUntilUnixMs: fetchUntil.UnixMilli(), ExpiresUnixMs: fetchUntil.Add(protectTime).UnixMilli(),
		MaxRecords: d.Limits.MaxRecords, MaxSourceBytes: int64(d.Limits.MaxSourceBytes), MaxCallBytes: int64(d.Limits.MaxCallBytes),
		Queries: d.Queries, SearchRecords: d.SearchRecords(), PausedSources: d.PausedSources,
		NeedsIdentity: !d.Role.Profile.WithholdText && len(d.Queries) == 0,
	}
}

// conclude counts a step, and returns its refusal or "". An error that is more
// than a refusal comes from the bus or a key, never from data, and is logged.
func (s *server) conclude(event auditlog.Event, err error) refusal.Code {
	if err == nil {
		s.decisions.WithLabelValues(string(event.Kind), "OK").Inc()
		return ""
	}
	code := refusal.Of(err)
	if err.Error() != code.Error() {
		s.log.Warn("refused a call", "call", event.CallID, "error", err)
	}
	s.decisions.WithLabelValues(string(event.Kind), string(code)).Inc()
	return code
}
