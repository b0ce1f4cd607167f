package server

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
)

// engineBytes is how many bytes of records the engine works on at once.
const engineBytes = 16 << 20

// Protect implements the gRPC method. Once the grant is accepted, the answer or the
// refusal goes back sealed under the call key, so the orchestrator can read neither.
func (s *server) Protect(stream privacyv1.PrivacyService_ProtectServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	redeemed, err := s.issuer.Redeem(first.GetGrant(), time.Now())
	if err != nil {
		s.audit.Deny(auditlog.Event{Kind: auditlog.Release}, auditlog.InvalidGrant)
		return status.Error(codes.PermissionDenied, err.Error())
	}
	ctx, cancel := context.WithDeadline(stream.Context(), time.UnixMilli(redeemed.Plan.GetExpiresUnixMs()))
	defer cancel()

	sealed, err := grant.SealOutcome(redeemed.CallKey, s.outcome(ctx, redeemed, stream))
	if err != nil {
		return status.Error(codes.Internal, "the outcome could not be sealed")
	}
	return stream.SendAndClose(&privacyv1.ProtectResponse{SealedOutcome: sealed})
}

// outcome returns an answer only after release has succeeded. Every other path ends in a recorded refusal.
func (s *server) outcome(ctx context.Context, g *grant.Redeemed, stream privacyv1.PrivacyService_ProtectServer) *privacyv1.Outcome {
	call, err := s.gate.Resume(g.Plan, g.Context)
	event := s.gate.Event(auditlog.Release, call, g.Context)
	if err != nil {
		return s.refuseRelease(ctx, event, err)
	}

	replies, err := receive(stream, g.Plan.GetMaxCallBytes())
	if err != nil {
		return s.refuseRelease(ctx, event, err)
	}

	// A pause may have arrived while the sources were being asked.
	call.PausedSources, err = s.gate.Confirm(ctx, call, g.Context.GetCaller(), time.Now())
	if err != nil {
		return s.refuseRelease(ctx, event, err)
	}

	result := s.runEngine(ctx, call, replies)
	s.reporter.report(call, result.Sources)
	event.Sources = result.Sources
	event.AnswerBytes = int64(len(result.Answer))
	if err := s.chargeScans(ctx, call, result, &event); err != nil {
		return s.refuseRelease(ctx, event, err)
	}
	if err := result.Err(); err != nil {
		return s.refuseRelease(ctx, event, err)
	}

	if err := s.release(ctx, call, g, result, event); err != nil {
		return s.refuseRelease(ctx, event, err)
	}
	s.countSuccess(auditlog.Release)
	return &privacyv1.Outcome{Result: &privacyv1.Outcome_Answer{Answer: result.Answer}}
}

func (s *server) refuseRelease(ctx context.Context, event auditlog.Event, cause error) *privacyv1.Outcome {
	code := s.countRefusal(event, cause)
	s.denyAdmitted(ctx, event, code)
	return &privacyv1.Outcome{Result: &privacyv1.Outcome_Refusal{Refusal: refusalMessage(cause)}}
}

// runEngine waits until there is memory for the call. A parsed tree takes many
// times the bytes of its records, so large calls take turns.
func (s *server) runEngine(ctx context.Context, call *engine.Call, replies []engine.Reply) engine.Result {
	var size int64
	for _, reply := range replies {
		size += int64(len(reply.Records))
	}
	weight := min(size, engineBytes)
	if err := s.memory.Acquire(ctx, weight); err != nil {
		return engine.Result{Refusal: refusal.Unavailable}
	}
	defer s.memory.Release(weight)
	return s.engine.Protect(ctx, call, replies)
}
