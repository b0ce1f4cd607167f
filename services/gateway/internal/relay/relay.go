// Package relay takes one call through admission and gathering. It passes on
// what privacy sealed for that call, or a fixed refusal, and nothing else.
package relay

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
)

const admitTime = 10 * time.Second

// Relay is safe for concurrent use.
type Relay struct {
	Privacy      privacyv1.PrivacyServiceClient
	Orchestrator orchestratorv1.OrchestratorServiceClient
	Audit        *auditlog.Writer
	Log          *slog.Logger
	Tracer       trace.Tracer
	Seconds      *prometheus.HistogramVec
}

// Call returns an answer's JSON. Every error holds a refusal.Code, and its text is for the client.
func (r *Relay) Call(ctx context.Context, req *privacyv1.AdmitRequest) ([]byte, error) {
	defer prometheus.NewTimer(r.Seconds.WithLabelValues(req.GetTool())).ObserveDuration()
	ctx, span := telemetry.Root(ctx, r.Tracer, req.GetTool())
	defer span.End()
	span.Label("call_id", req.GetCallId())
	answer, err := r.call(ctx, req)
	if err != nil {
		span.Label("refusal", string(refusal.Of(err)))
	}
	return answer, err
}

func (r *Relay) call(ctx context.Context, req *privacyv1.AdmitRequest) ([]byte, error) {
	admitCtx, cancel := context.WithTimeout(ctx, admitTime)
	defer cancel()
	decision, err := r.Privacy.Admit(admitCtx, req)
	if err != nil {
		return nil, r.unavailable(req, "privacy", err)
	}
	if answer := decision.GetAnswer(); len(answer) > 0 {
		return answer, nil
	}
	admission := decision.GetAdmission()
	callKey, err := keys.SymmetricFrom(admission.GetCallKey())
	if err != nil {
		return nil, refusalIn(decision.GetRefusal())
	}

	ctx, cancel = context.WithTimeout(ctx, time.Duration(admission.GetValidForMs())*time.Millisecond)
	defer cancel()
	gathered, err := r.Orchestrator.Gather(ctx, &orchestratorv1.GatherRequest{Grant: admission.GetGrant()})
	if err != nil {
		return nil, r.unavailable(req, "orchestrator", err)
	}
	outcome, err := grant.OpenOutcome(callKey, gathered.GetSealedOutcome())
	if err != nil {
		r.Log.Error("the orchestrator returned something that privacy did not seal", "call", req.GetCallId())
		r.Deny(req, auditlog.UnsealedAnswer)
		return nil, refusal.Unavailable
	}
	if len(outcome.GetAnswer()) == 0 {
		return nil, refusal.Parse(outcome.GetRefusal().GetCode())
	}
	return outcome.GetAnswer(), nil
}

var approvalID = regexp.MustCompile(`^apr_[0-9a-f]{32}_[0-9a-z]{8}$`)

func refusalIn(r *privacyv1.Refusal) error {
	code := refusal.Parse(r.GetCode())
	if id := r.GetApprovalId(); approvalID.MatchString(id) && (code == refusal.ApprovalRequired || code == refusal.ApprovalPending) {
		return fmt.Errorf("%w Approval id: %s", code, id)
	}
	return code
}

// unavailable logs only the status code: the message is the peer's to choose.
func (r *Relay) unavailable(req *privacyv1.AdmitRequest, peer string, err error) error {
	r.Log.Warn("a call failed", "call", req.GetCallId(), "peer", peer, "status", min(status.Code(err), codes.Unauthenticated+1).String())
	r.Deny(req, auditlog.Code(refusal.Unavailable))
	return refusal.Unavailable
}

// Deny records a call that the gateway ends itself.
func (r *Relay) Deny(req *privacyv1.AdmitRequest, code auditlog.Code) {
	r.Audit.Deny(auditlog.Event{
		Kind: auditlog.Request, CallID: req.GetCallId(), CorrelationID: req.GetCorrelationId(), Actor: auditlog.ActorOf(req.GetCaller()),
		Case: req.GetCaller().GetCaseId(), Tool: tool.Name(req.GetTool()), RejectedArguments: req.GetRejectedArguments(),
	}, code)
}
