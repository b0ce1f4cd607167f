// Package server is the orchestrator service: it opens a grant, fetches, and
// streams the raw records to privacy.
package server

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/fanout"
)

// chunkSize keeps each message well within gRPC's limit.
const chunkSize = 1 << 20

type server struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer
	grantKey keys.Symmetric
	fanout   atomic.Pointer[fanout.Fanout]
	privacy  privacyv1.PrivacyServiceClient
	audit    *auditlog.Writer
}

// Gather implements the gRPC method. It fetches only what a valid grant names. The
// outcome is sealed by privacy for the gateway, so the orchestrator cannot read or forge it.
func (s *server) Gather(ctx context.Context, req *orchestratorv1.GatherRequest) (*orchestratorv1.GatherResponse, error) {
	plan, err := grant.OpenPlan(s.grantKey, req.GetGrant(), time.Now())
	if err != nil {
		s.audit.Deny(auditlog.Event{Kind: auditlog.Fetch}, auditlog.InvalidGrant)
		return nil, status.Error(codes.PermissionDenied, grant.ErrInvalid.Error())
	}
	ctx, cancel := context.WithDeadline(ctx, time.UnixMilli(plan.GetExpiresUnixMs()))
	defer cancel()

	replies := s.fanout.Load().Gather(ctx, plan)
	protected, err := s.protect(ctx, streamParts(req.GetGrant(), replies))
	if err != nil {
		return nil, status.Error(status.Code(err), "privacy did not answer")
	}
	return &orchestratorv1.GatherResponse{SealedOutcome: protected.GetSealedOutcome()}, nil
}

// streamParts returns the messages for privacy: the grant, and then each reply. Records
// beyond a reply's first chunk are cut from it, and follow it in messages of their own.
func streamParts(sealedGrant []byte, replies []*privacyv1.SourceReply) []*privacyv1.ProtectRequest {
	parts := []*privacyv1.ProtectRequest{{Part: &privacyv1.ProtectRequest_Grant{Grant: sealedGrant}}}
	for _, reply := range replies {
		records := reply.GetRecords()
		split := min(len(records), chunkSize)
		reply.Records = records[:split]
		parts = append(parts, &privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_Reply{Reply: reply}})
		for chunk := range slices.Chunk(records[split:], chunkSize) {
			parts = append(parts, &privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_MoreRecords{MoreRecords: chunk}})
		}
	}
	return parts
}

func (s *server) protect(ctx context.Context, parts []*privacyv1.ProtectRequest) (*privacyv1.ProtectResponse, error) {
	stream, err := s.privacy.Protect(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		err := stream.Send(part)
		if errors.Is(err, io.EOF) {
			break // privacy has answered early, and CloseAndRecv returns that answer
		}
		if err != nil {
			return nil, err
		}
	}
	return stream.CloseAndRecv()
}
