// Package server is the orchestrator service: it opens a grant, fetches, and
// streams the raw records to privacy.
package server

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	grantv1 "github.com/dataprism-go/dataprism/gen/dataprism/grant/v1"
	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/keys"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/format/grant"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/fanout"
)

type server struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer
	grantKey keys.Symmetric
	fanout   atomic.Pointer[fanout.Fanout]
	privacy  privacyv1.PrivacyServiceClient
	audit    *auditlog.Writer
}

// Gather implements the gRPC method. It fetches only what a valid grant names. The
// outcome is sealed by privacy for the caller, so the orchestrator cannot read or forge it.
func (s *server) Gather(ctx context.Context, req *orchestratorv1.GatherRequest) (*orchestratorv1.GatherResponse, error) {
	plan, err := grant.OpenPlan(s.grantKey, req.GetGrant(), time.Now())
	if err != nil || rpc.Peer(ctx) != bearerOf(plan) {
		s.audit.Deny(auditlog.Event{Kind: auditlog.Fetch}, auditlog.InvalidGrant)
		return nil, status.Error(codes.PermissionDenied, grant.ErrInvalid.Error())
	}
	ctx, cancel := context.WithDeadline(ctx, time.UnixMilli(plan.GetExpiresUnixMs()))
	defer cancel()

	sources := s.fanout.Load()
	// The memory is held until privacy has answered. That bounds the records which wait in gRPC's buffers too.
	held := sources.Memory.Hold(plan)
	defer held.Release()
	out := &relay{privacy: s.privacy, sealedGrant: req.GetGrant(), held: held}
	protected, err := out.protect(ctx, sources, plan)
	if err != nil {
		return nil, status.Error(status.Code(err), "privacy did not answer")
	}
	return &orchestratorv1.GatherResponse{SealedOutcome: protected.GetSealedOutcome()}, nil
}

// bearerOf returns the one service that may present a grant with this plan.
func bearerOf(plan *grantv1.Plan) identity.Name {
	if plan.GetDesk() != nil {
		return identity.Reident
	}
	return identity.Gateway
}
