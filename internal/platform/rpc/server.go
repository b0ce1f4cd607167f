// Package rpc builds every gRPC server and client, so that none can exist
// without mutual TLS and the table of who may call what.
package rpc

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	oversightv1 "github.com/dataprism-go/dataprism/gen/dataprism/oversight/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
)

// callers is who may call each method. A method that is not here is denied to all.
var callers = map[string][]identity.Name{
	privacyv1.PrivacyService_Admit_FullMethodName:            {identity.Gateway},
	privacyv1.PrivacyService_Protect_FullMethodName:          {identity.Orchestrator},
	orchestratorv1.OrchestratorService_Gather_FullMethodName: {identity.Gateway},

	oversightv1.OversightService_ListApprovals_FullMethodName:  overseers,
	oversightv1.OversightService_DecideApproval_FullMethodName: overseers,
	oversightv1.OversightService_ListPauses_FullMethodName:     overseers,
	oversightv1.OversightService_Pause_FullMethodName:          overseers,
	oversightv1.OversightService_Resume_FullMethodName:         overseers,
	oversightv1.OversightService_CloseScope_FullMethodName:     overseers,
	oversightv1.OversightService_ListScopes_FullMethodName:     overseers,

	healthv1.Health_Check_FullMethodName: {identity.Gateway, identity.Orchestrator, identity.Reident, identity.AnyOperator},
}

var overseers = []identity.Name{identity.Reident, identity.AnyOperator}

// DrainTime is how long a stopping server waits for the calls in flight.
const DrainTime = 20 * time.Second

// workers keep their stacks from call to call. A call that finds none free gets a goroutine of its own.
const workers = 64

// NewServer returns a server that enforces the table and survives a panic.
func NewServer(id *identity.Identity, log *slog.Logger, more ...grpc.ServerOption) *grpc.Server {
	guard := func(ctx context.Context, method string, handle func() error) (err error) {
		defer telemetry.Recover(log, func() { err = status.Error(codes.Internal, "internal error") })
		if caller := Peer(ctx); !slices.ContainsFunc(callers[method], func(n identity.Name) bool { return n.Matches(caller) }) {
			log.Warn("denied a gRPC call", "method", method, "caller", caller)
			return status.Error(codes.PermissionDenied, "this identity may not call this method")
		}
		return handle()
	}
	return grpc.NewServer(append(more,
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2}),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow), grpc.NumStreamWorkers(workers),
		grpc.Creds(credentials.NewTLS(id.ServerTLS())),
		grpc.UnaryInterceptor(func(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (res any, err error) {
			err = guard(ctx, info.FullMethod, func() (err error) {
				res, err = next(ctx, req)
				return err
			})
			return res, err
		}),
		grpc.StreamInterceptor(func(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			return guard(stream.Context(), info.FullMethod, func() error { return next(srv, stream) })
		}),
	)...)
}

// Peer returns the name in the caller's certificate.
func Peer(ctx context.Context) identity.Name {
	if p, ok := peer.FromContext(ctx); ok {
		if info, ok := p.AuthInfo.(credentials.TLSInfo); ok {
			if name, ok := identity.Peer(info.State); ok {
				return name
			}
		}
	}
	return ""
}

// Serve runs server until ctx ends, then lets the calls in flight finish.
func Serve(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(DrainTime, server.Stop).Stop()
	server.GracefulStop()
	return nil
}
