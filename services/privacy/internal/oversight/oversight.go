// Package oversight is how people approve, pause and watch calls. Each act is
// recorded before it takes effect.
package oversight

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
	"github.com/dataprism-go/dataprism/services/privacy/internal/admission"
)

const (
	maxNote = 2000
	maxName = 256
)

// code is a refusal, as the contract lists them.
type code string

const (
	invalidArgument code = "INVALID_ARGUMENT"
	noteRefused     code = "NOTE_REFUSED"
	notFound        code = "NOT_FOUND"
	selfApproval    code = "SELF_APPROVAL"
	alreadyDecided  code = "ALREADY_DECIDED"
	expired         code = "EXPIRED"
	tooManyPauses   code = "TOO_MANY_PAUSES"
)

func (c code) Error() string { return string(c) }

var grpcCodes = map[code]codes.Code{
	invalidArgument: codes.InvalidArgument, noteRefused: codes.InvalidArgument, notFound: codes.NotFound, selfApproval: codes.FailedPrecondition,
	alreadyDecided: codes.FailedPrecondition, expired: codes.FailedPrecondition, tooManyPauses: codes.ResourceExhausted,
}

// Server implements the gRPC service.
type Server struct {
	oversightv1.UnimplementedOversightServiceServer
	// Gate and Engine return those of the policy in force.
	Gate   func() *admission.Gate
	Engine func() *engine.Engine
	Log    *slog.Logger
}

// act runs one act of a person, and records it if it is refused. The note enters
// the event only once it has been found clean.
func (s *Server) act(ctx context.Context, kind auditlog.Kind, person *oversightv1.Person, note string, do func(*auditlog.Event) error) error {
	event := auditlog.Event{Kind: kind, Decision: auditlog.Accept, Actor: actor(ctx, person)}
	var err error
	switch {
	case event.Principal == "" || len(event.Issuer+event.Tenant+event.Principal+event.Client) > 4*maxName:
		event.Actor, err = auditlog.Actor{}, invalidArgument
	case len(note) > maxNote || strings.ContainsFunc(note, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		err = invalidArgument
	case len(s.Engine().Detector.Find(note)) > 0:
		err = noteRefused
	default:
		event.Note = note
		err = do(&event)
	}
	if err == nil {
		return nil
	}
	refused := s.refuse(err)
	// On its own where it can be, since it may undo an act that was already recorded.
	event.Decision, event.Code, event.Note = auditlog.Deny, auditlog.Code(refused.Message()), ""
	if event.ApprovalID == "" && event.Target.Kind == "" || s.Gate().Record(ctx, event) != nil {
		s.Gate().Audit.Deny(event, event.Code)
	}
	return refused.Err()
}

func (s *Server) refuse(err error) *status.Status {
	if c, ok := errors.AsType[code](err); ok {
		return status.New(grpcCodes[c], string(c))
	}
	s.Log.Warn("oversight failed", "error", err)
	if refusal.Of(err) == refusal.AuditUnavailable {
		return status.New(codes.Unavailable, string(refusal.AuditUnavailable))
	}
	return status.New(codes.Unavailable, string(refusal.Unavailable))
}

// actor takes reident's word for who acts, and for anyone else the certificate's.
func actor(ctx context.Context, stated *oversightv1.Person) auditlog.Actor {
	peer := rpc.Peer(ctx)
	if peer == identity.Reident {
		return auditlog.Actor{Issuer: stated.GetIssuer(), Tenant: stated.GetTenant(), Principal: stated.GetPrincipal(), Client: cmp.Or(stated.GetClient(), string(peer))}
	}
	return auditlog.Actor{Principal: strings.TrimPrefix(string(peer), identity.OperatorPrefix), Client: string(peer)}
}

func person(a auditlog.Actor) *oversightv1.Person {
	return &oversightv1.Person{Issuer: a.Issuer, Tenant: a.Tenant, Principal: a.Principal, Client: a.Client}
}
