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

// hollow is the floor: the product's processes, SDK, gRPC calls and two synced
// writes, with nothing verified, counted, parsed or replaced.
type hollow struct {
	// Dir is a deployment, for its certificates.
	Dir                                 string
	Sources, Bus, Privacy, Orchestrator string
}

func (h hollow) serve(ctx context.Context, name identity.Name, listener net.Listener) error {
	file := func(base string) yamlconf.Path { return yamlconf.Path(filepath.Join(h.Dir, string(name), base)) }
	id, err := identity.Load(name, identity.Files{CA: file("ca.crt"), Cert: file("tls.crt"), Key: file("tls.key")})
	if err != nil {
		return err
	}
	server := rpc.NewServer(id, slog.Default())
	if name == identity.Privacy {
		conn, err := bus.Connect(name, []string{h.Bus}, id.ClientTLS(identity.Bus), slog.Default())
		if err != nil {
			return err
		}
		privacyv1.RegisterPrivacyServiceServer(server, &hollowPrivacy{records: coalesce.New(auditlog.MaxBatch, func(ctx context.Context, records [][]byte) error {
			return conn.Enqueue(ctx, bus.AuditSubject(name), bytes.Join(records, nil))
		})})
		return rpc.Serve(ctx, server, listener)
	}
	conn, err := rpc.Dial(id, identity.Privacy, h.Privacy)
	if err != nil {
		return err
	}
	privacy := privacyv1.NewPrivacyServiceClient(conn)
	if name == identity.Orchestrator {
		orchestratorv1.RegisterOrchestratorServiceServer(server, &hollowOrchestrator{privacy: privacy, sources: newDirect(h.Sources, business())})
		return rpc.Serve(ctx, server, listener)
	}
	if conn, err = rpc.Dial(id, identity.Orchestrator, h.Orchestrator); err != nil {
		return err
	}
	return service.ServeHTTP(ctx, listener, hollowGateway(privacy, orchestratorv1.NewOrchestratorServiceClient(conn)), nil)
}

func hollowGateway(privacy privacyv1.PrivacyServiceClient, orchestrator orchestratorv1.OrchestratorServiceClient) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "hollow"}, nil)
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

type hollowOrchestrator struct {
	orchestratorv1.UnimplementedOrchestratorServiceServer
	privacy privacyv1.PrivacyServiceClient
	sources *direct
}

func (o *hollowOrchestrator) Gather(ctx context.Context, req *orchestratorv1.GatherRequest) (*orchestratorv1.GatherResponse, error) {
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

type hollowPrivacy struct {
	privacyv1.UnimplementedPrivacyServiceServer
	records *coalesce.Queue[[]byte]
}

// hollowRecord stands in for an audit record.
var hollowRecord = make([]byte, 256)

func (p *hollowPrivacy) Admit(ctx context.Context, req *privacyv1.AdmitRequest) (*privacyv1.AdmitResponse, error) {
	admission := &privacyv1.Admission{Grant: []byte(req.GetArguments().GetSubjectId())}
	return &privacyv1.AdmitResponse{Decision: &privacyv1.AdmitResponse_Admission{Admission: admission}}, p.records.Submit(ctx, hollowRecord, len(hollowRecord))
}

func (p *hollowPrivacy) Protect(stream privacyv1.PrivacyService_ProtectServer) error {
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
	if err := p.records.Submit(stream.Context(), hollowRecord, len(hollowRecord)); err != nil {
		return err
	}
	answer := append(append([]byte(`{"sources":[`), bytes.Join(lists, []byte(","))...), "]}"...)
	return stream.SendAndClose(&privacyv1.ProtectResponse{SealedOutcome: answer})
}
