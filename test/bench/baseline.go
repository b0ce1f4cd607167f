package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	orchestratorv1 "github.com/dataprism-go/dataprism/gen/dataprism/orchestrator/v1"
	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/base/coalesce"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/internal/platform/service"
)

// baseline is the cost of the hops: the product's processes, SDK, gRPC calls
// and two synced writes, with nothing verified, counted, parsed or replaced.
type baseline struct {
	// Dir is a deployment, for its certificates.
	Dir                                 string
	Sources, Bus, Privacy, Orchestrator string
}

func (b baseline) serve(ctx context.Context, name identity.Name, listener net.Listener) error {
	file := func(base string) yamlconf.Path { return yamlconf.Path(filepath.Join(b.Dir, string(name), base)) }
	id, err := identity.Load(name, identity.Files{CA: file("ca.crt"), Cert: file("tls.crt"), Key: file("tls.key")})
	if err != nil {
		return err
	}
	server := rpc.NewServer(id, slog.Default())
	if name == identity.Privacy {
		conn, err := bus.Connect(id.ClientOf(identity.Bus), []string{b.Bus}, slog.Default())
		if err != nil {
			return err
		}
		privacyv1.RegisterPrivacyServiceServer(server, &baselinePrivacy{records: coalesce.New(auditlog.MaxBatch, func(ctx context.Context, records [][]byte) error {
			return conn.Enqueue(ctx, bus.AuditSubject(name), bytes.Join(records, nil))
		})})
		return rpc.Serve(ctx, server, listener)
	}
	conn, err := rpc.Dial(id, identity.Privacy, b.Privacy)
	if err != nil {
		return err
	}
	privacy := privacyv1.NewPrivacyServiceClient(conn)
	if name == identity.Orchestrator {
		orchestratorv1.RegisterOrchestratorServiceServer(server, &baselineOrchestrator{privacy: privacy, sources: newDirect(b.Sources, business())})
		return rpc.Serve(ctx, server, listener)
	}
	if conn, err = rpc.Dial(id, identity.Orchestrator, b.Orchestrator); err != nil {
		return err
	}
	return service.ServeHTTP(ctx, listener, baselineGateway(privacy, orchestratorv1.NewOrchestratorServiceClient(conn)), nil)
}

func baselineGateway(privacy privacyv1.PrivacyServiceClient, orchestrator orchestratorv1.OrchestratorServiceClient) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "baseline"}, nil)
	server.AddTool(&mcp.Tool{Name: toolName, InputSchema: json.RawMessage(`{"type": "object"}`)}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments struct{ SubjectID string }
		if err := json.Unmarshal(req.Params.Arguments, &arguments); err != nil {
			return nil, err
		}
		admitted, err := privacy.Admit(ctx, &privacyv1.AdmitRequest{Arguments: &privacyv1.Arguments{SubjectId: arguments.SubjectID}})
		if err != nil {
			return nil, err
		}
		gathered, err := orchestrator.Gather(ctx, &orchestratorv1.GatherRequest{Grant: admitted.GetAdmission().GetGrant()})
		answer := gathered.GetSealedOutcome()
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(answer), Content: []mcp.Content{&mcp.TextContent{Text: string(answer)}}}, err
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

type baselineOrchestrator struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer
	privacy privacyv1.PrivacyServiceClient
	sources *direct
}

func (o *baselineOrchestrator) Gather(ctx context.Context, req *orchestratorv1.GatherRequest) (*orchestratorv1.GatherResponse, error) {
	bodies, err := o.sources.fetch(ctx, string(req.GetGrant()))
	if err != nil {
		return nil, err
	}
	stream, err := o.privacy.Protect(ctx)
	if err == nil {
		err = stream.Send(&privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_Grant{Grant: req.GetGrant()}})
	}
	for i := 0; err == nil && i < len(bodies); i++ {
		err = stream.Send(&privacyv1.ProtectRequest{Part: &privacyv1.ProtectRequest_Reply{Reply: &privacyv1.SourceReply{Records: bodies[i]}}})
	}
	if err != nil {
		return nil, err
	}
	protected, err := stream.CloseAndRecv()
	return &orchestratorv1.GatherResponse{SealedOutcome: protected.GetSealedOutcome()}, err
}

type baselinePrivacy struct {
	privacyv1.UnimplementedPrivacyServiceServer
	records *coalesce.Queue[[]byte]
}

// baselineRecord stands in for an audit record.
var baselineRecord = make([]byte, 256)

func (p *baselinePrivacy) Admit(ctx context.Context, req *privacyv1.AdmitRequest) (*privacyv1.AdmitResponse, error) {
	admission := &privacyv1.Admission{Grant: []byte(req.GetArguments().GetSubjectId())}
	return &privacyv1.AdmitResponse{Decision: &privacyv1.AdmitResponse_Admission{Admission: admission}}, p.records.Submit(ctx, baselineRecord, len(baselineRecord))
}

func (p *baselinePrivacy) Protect(stream privacyv1.PrivacyService_ProtectServer) error {
	var lists [][]byte
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		} else if reply := part.GetReply(); reply != nil {
			lists = append(lists, reply.GetRecords())
		}
	}
	if err := p.records.Submit(stream.Context(), baselineRecord, len(baselineRecord)); err != nil {
		return err
	}
	answer := append(append([]byte(`{"sources":[`), bytes.Join(lists, []byte(","))...), "]}"...)
	return stream.SendAndClose(&privacyv1.ProtectResponse{SealedOutcome: answer})
}
