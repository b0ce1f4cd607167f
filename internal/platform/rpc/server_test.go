package rpc

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
)

// privacy runs handle for its unary method and for its stream.
type privacy struct {
	privacyv1.UnimplementedPrivacyServiceServer
	handle func(context.Context)
}

func (p privacy) Admit(ctx context.Context, _ *privacyv1.AdmitRequest) (*privacyv1.AdmitResponse, error) {
	p.handle(ctx)
	return &privacyv1.AdmitResponse{}, nil
}

func (p privacy) Protect(stream privacyv1.PrivacyService_ProtectServer) error {
	p.handle(stream.Context())
	return stream.SendMsg(&emptypb.Empty{})
}

// allowed has the caller that the table allows for the unary method, and for the stream.
var allowed = map[string]identity.Name{
	privacyv1.PrivacyService_Admit_FullMethodName:   identity.Gateway,
	privacyv1.PrivacyService_Protect_FullMethodName: identity.Orchestrator,
}

// rig is a real server on loopback, with mutual TLS.
type rig struct {
	t         *testing.T
	authority *identity.Authority
	server    *grpc.Server
	address   string
	log       bytes.Buffer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, handle func(context.Context), options ...grpc.ServerOption) *rig {
	r := &rig{t: t, authority: must(identity.NewAuthority("example.org"))}
	r.server = NewServer(r.identity(identity.Privacy), slog.New(slog.NewJSONHandler(&r.log, nil)), options...)
	privacyv1.RegisterPrivacyServiceServer(r.server, privacy{handle: handle})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.address = listener.Addr().String()
	go func() { _ = r.server.Serve(listener) }()
	t.Cleanup(r.server.Stop)
	return r
}

func (r *rig) identity(name identity.Name) *identity.Identity {
	write := func(data []byte) yamlconf.Path {
		path := filepath.Join(r.t.TempDir(), "pem")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			r.t.Fatal(err)
		}
		return yamlconf.Path(path)
	}
	pair := must(r.authority.Issue(name))
	return must(identity.Load(name, identity.Files{CA: write(r.authority.PEM.Cert), Cert: write(pair.Cert), Key: write(pair.Key)}))
}

// call sends one empty message and reads one, which suits both methods.
func (r *rig) call(ctx context.Context, caller identity.Name, method string) error {
	conn := must(Dial(r.identity(caller), identity.Privacy, r.address))
	defer conn.Close()
	return conn.Invoke(ctx, method, &emptypb.Empty{}, &emptypb.Empty{}, grpc.WaitForReady(true))
}

func TestOnlyTheListedCallerReachesAHandler(t *testing.T) {
	reached := make(chan struct{}, 4)
	r := newRig(t, func(context.Context) { reached <- struct{}{} })
	for method, caller := range allowed {
		if err := r.call(t.Context(), identity.Audit, method); status.Code(err) != codes.PermissionDenied {
			t.Errorf("%s by audit: %v", method, err)
		}
		if err := r.call(t.Context(), caller, method); err != nil {
			t.Errorf("%s by %s: %v", method, caller, err)
		}
	}
	if len(reached) != len(allowed) {
		t.Errorf("the handlers ran %d times", len(reached))
	}
}

func TestAPanicsValueIsNeitherLoggedNorReturned(t *testing.T) {
	r := newRig(t, func(context.Context) { panic("hunter2") })
	for method, caller := range allowed {
		got := status.Convert(r.call(t.Context(), caller, method))
		if got.Code() != codes.Internal || got.Message() != "internal error" {
			t.Errorf("%s: %v", method, got)
		}
	}
	r.server.GracefulStop()
	log := r.log.String()
	if strings.Contains(log, "hunter2") || !strings.Contains(log, "privacy.Admit") || !strings.Contains(log, "privacy.Protect") {
		t.Errorf("the log must give the places and not the value: %s", log)
	}
}

func TestAHandlersStepsContinueTheCallersTrace(t *testing.T) {
	for method, caller := range allowed {
		spans := tracetest.NewSpanRecorder()
		tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("test")
		r := newRig(t, func(ctx context.Context) {
			_, step := telemetry.Step(ctx, "step")
			step.End()
		}, telemetry.ServerOptions(tracer)...)
		ctx, root := telemetry.Root(t.Context(), tracer, "root")
		if err := r.call(ctx, caller, method); err != nil {
			t.Fatal(err)
		}
		r.server.GracefulStop()
		root.End()

		ended := spans.Ended()
		if len(ended) != 3 {
			t.Fatalf("%s: got %d spans, want the step, the method and the root", method, len(ended))
		}
		for i, child := range ended[:2] {
			if parent := ended[i+1]; child.Parent().SpanID() != parent.SpanContext().SpanID() {
				t.Errorf("%s is not within %s", child.Name(), parent.Name())
			}
		}
	}
}
