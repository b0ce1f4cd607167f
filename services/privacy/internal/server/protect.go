package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/scope"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/internal/protect/pseudonym"
	"github.com/dataprism-go/dataprism/services/privacy/internal/state"
)

// engineBytes is how many bytes of records the engine works on at once.
const engineBytes = 16 << 20

// Protect implements the gRPC method.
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

	call, err := s.resume(redeemed)
	event := s.gate.Event(auditlog.Release, call, redeemed.Context)
	var replies []engine.Reply
	if err == nil {
		replies, err = receive(stream, redeemed.Plan.GetMaxCallBytes())
	}
	if err == nil {
		call.PausedSources, err = s.gate.Confirm(ctx, call, redeemed.Context.GetCaller())
	}
	var result engine.Result
	if err == nil {
		result = s.protect(ctx, call, replies)
		event.Sources, event.AnswerBytes = result.Sources, int64(len(result.Answer))
		s.reporter.report(call, result.Sources)
		err = s.release(ctx, call, redeemed, result, event)
	}

	outcome := &privacyv1.Outcome{Result: &privacyv1.Outcome_Answer{Answer: result.Answer}}
	if code := s.conclude(event, err); code != "" {
		s.deny(ctx, event, code)
		outcome.Result = &privacyv1.Outcome_Refusal{Refusal: &privacyv1.Refusal{Code: string(code)}}
	}
	sealed, err := grant.SealOutcome(redeemed.CallKey, outcome)
	if err != nil {
		return status.Error(codes.Internal, "the outcome could not be sealed")
	}
	return stream.SendAndClose(&privacyv1.ProtectResponse{SealedOutcome: sealed})
}

// resume rebuilds an admitted call from its grant. Another replica may have
// admitted it, so this one's policy has to agree.
func (s *server) resume(g *grant.Redeemed) (*engine.Call, error) {
	call := &engine.Call{
		ID: g.Plan.GetCallId(), Tool: tool.Name(g.Context.GetTool()), Sources: g.Plan.GetSources(),
		Requested: pseudonym.Subject{Type: catalog.EntityType(g.Plan.GetEntityType()), Keyspace: g.Plan.GetKeyspace(), ID: g.Plan.GetSubjectId()},
		Role:      s.gate.Policy.RoleFor(g.Context.GetRole()), Limits: s.gate.Policy.Limits,
		Cursor:   pseudonym.Cursor{Source: g.Context.GetCursorSource(), Offset: int(g.Context.GetCursorOffset())},
		Question: g.Context.GetQuestion(), Queries: g.Plan.GetQueries(), Hits: int(g.Context.GetHits()), Guidance: g.Context.GetGuidance(),
	}
	if call.Role == nil || !slices.Contains(call.Role.Tools, call.Tool) ||
		slices.ContainsFunc(call.Sources, func(name string) bool { return !call.Role.MayRead(name) }) {
		return call, refusal.ToolNotPermitted
	}
	id, err := scope.FromBytes(g.Context.GetScopeId())
	if err == nil {
		call.Scope, err = s.gate.Keys.Scope(id, g.Context.GetKeyId(), g.Context.GetAlgorithm())
	}
	return call, err
}

// protect runs the engine when there is memory for it. A tree takes many times
// the bytes of its records, so large calls take turns.
func (s *server) protect(ctx context.Context, call *engine.Call, replies []engine.Reply) engine.Result {
	var weight int64
	for _, reply := range replies {
		weight = min(weight+int64(len(reply.Records)), engineBytes)
	}
	if s.memory.Acquire(ctx, weight) != nil {
		return engine.Result{Refusal: refusal.Unavailable}
	}
	defer s.memory.Release(weight)
	return s.engine.Protect(ctx, call, replies)
}

// release returns nil once the answer is paid for, reversible and on record. The
// ALLOW record is the last write, so that a budget never refuses a recorded answer.
func (s *server) release(ctx context.Context, call *engine.Call, g *grant.Redeemed, result engine.Result, event auditlog.Event) error {
	if result.Refusal != "" {
		return result.Refusal
	}
	caller := g.Context.GetCaller()
	var subjects []pseudonym.Subject
	for _, owner := range result.Owners {
		subjects, event.Subjects = append(subjects, owner.Subject), append(event.Subjects, owner.Tag)
	}
	owners, err := s.gate.SubjectCharges(call, caller, time.Now(), subjects...)
	if err != nil {
		return err
	}
	var durable errgroup.Group
	durable.Go(func() error {
		return s.gate.State.Pay(ctx, append([]state.Charge{
			state.Once(call.Scope.ID, call.ID, time.UnixMilli(g.Plan.GetExpiresUnixMs())), // so a grant releases one answer, across replicas
			state.Budget{Scope: call.Scope.ID, Kind: state.Bytes, Limit: int64(call.Limits.BytesPerScope)}.Drain(int64(len(result.Answer))),
		}, owners...)...)
	})
	if s.reverse != nil {
		durable.Go(func() error {
			if err := s.reverse.Send(ctx, call.Scope.ID, result.Released); err != nil {
				return fmt.Errorf("%w: the reverse index: %w", refusal.AuditUnavailable, err)
			}
			return nil
		})
	}
	digest, digestErr := canonicalDigest(result.Answer)
	if err := errors.Join(durable.Wait(), digestErr); err != nil {
		return err
	}
	for _, subject := range result.Released {
		event.Tags = append(event.Tags, subject.Tag)
	}
	slices.Sort(event.Tags)
	event.Decision, event.AnswerDigest = auditlog.Allow, digest
	if err := s.gate.Record(ctx, event); err != nil {
		return err
	}
	// Recording can take longer than a pause may take to hold.
	paused, err := s.gate.Confirm(ctx, call, caller)
	if slices.ContainsFunc(result.Sources, func(r auditlog.SourceRecord) bool {
		return r.Status == source.Answered && slices.Contains(paused, r.Name)
	}) {
		return refusal.Paused
	}
	return err
}

// deny gives an admitted call a record of its own, since budgets already bound
// how many there are. If that cannot be written now, it waits with the repeats.
func (s *server) deny(ctx context.Context, event auditlog.Event, code refusal.Code) {
	event.Decision, event.Code = auditlog.Deny, auditlog.Code(code)
	if code == refusal.AuditUnavailable || code == refusal.BudgetUnavailable || s.audit.Record(ctx, event) != nil {
		event.Sources = nil
		s.audit.DenyAdmitted(event, event.Code)
	}
}

// canonicalDigest hashes the RFC 8785 form, which survives a client's re-serialising.
func canonicalDigest(answer []byte) (string, error) {
	canonical := jsontext.Value(answer).Clone()
	if canonical.Canonicalize() != nil {
		return "", refusal.ValidationFailed
	}
	digest := sha256.Sum256(canonical)
	return hex.EncodeToString(digest[:]), nil
}
