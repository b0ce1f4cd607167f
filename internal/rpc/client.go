package rpc

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"

	"github.com/dataprism-go/dataprism/internal/identity"
)

const (
	// maxResponse leaves room for the largest page that a policy can ask for.
	maxResponse = 17 << 20
	// connectWait lets a call ride out a peer's restart.
	connectWait = time.Second
)

// Dial returns a connection to one named peer. It never retries a call.
func Dial(id *identity.Identity, peer identity.Name, address string) (*grpc.ClientConn, error) {
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(credentials.NewTLS(id.ClientTLS(peer))),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithNoProxy(), grpc.WithIdleTimeout(0),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponse)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: 5 * time.Second,
		}),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, req, res any, conn *grpc.ClientConn, next grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			Connected(ctx, conn)
			return next(ctx, method, req, res, conn, opts...)
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			Connected(ctx, conn)
			return next(ctx, desc, conn, method, opts...)
		}),
	)
	if err == nil {
		conn.Connect()
	}
	return conn, err
}

// Connected reports whether conn is up, waiting briefly if it is not.
func Connected(ctx context.Context, conn *grpc.ClientConn) bool {
	if conn.GetState() == connectivity.Ready {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, connectWait)
	defer cancel()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if conn.Connect(); !conn.WaitForStateChange(ctx, state) {
			return false
		}
	}
	return true
}
