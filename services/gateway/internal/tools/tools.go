// Package tools is the closed set of MCP tools.
package tools

import (
	"context"
	_ "embed"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/client_golang/prometheus"

	privacyv1 "github.com/dataprism-go/dataprism/gen/dataprism/privacy/v1"
	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
	"github.com/dataprism-go/dataprism/internal/platform/telemetry"
	"github.com/dataprism-go/dataprism/services/gateway/internal/relay"
)

var (
	//go:embed instructions.txt
	instructions string
	//go:embed schemas/entity.input.json
	entityInput []byte
	//go:embed schemas/entity.output.json
	entityOutput []byte
	//go:embed schemas/search.input.json
	searchInput []byte
	//go:embed schemas/model.input.json
	modelInput []byte
	//go:embed schemas/model.output.json
	modelOutput []byte
)

type definition struct {
	name               tool.Name
	title, description string
	input, output      json.RawMessage
	accepts            parameters
}

var definitions = []definition{
	{
		tool.GetEntityContext, "Get an entity from every source",
		"Fetch one entity from every system that holds it. Returns each source's records with sensitive values replaced, " +
			"the places where the sources disagree, and links to related subjects.",
		entityInput, entityOutput, entityParameters,
	},
	{
		tool.CompareEntitySources, "Compare what the sources say about an entity",
		"Compare one entity across the systems that hold it. Returns every finding, agreement included, " +
			"and only the protected fields that the findings name.",
		entityInput, entityOutput, entityParameters,
	},
	{
		tool.SearchEntityData, "Search for entities",
		"Find records of one entity type by the filters that describe_entity_model lists. Returns protected records without " +
			"their free text, and links with which to fetch each subject in full.",
		searchInput, entityOutput, searchParameters,
	},
	{
		tool.DescribeEntityModel, "Describe what can be asked",
		"Start here. Lists the entity types that you can read, their fields, how each field is protected, and what can be searched. Returns no data.",
		modelInput, modelOutput, modelParameters,
	},
}

// Request is what the HTTP layer has established about a request.
type Request struct {
	Caller *privacyv1.Caller
	// Correlation is the caller's correlation header, as it was sent.
	Correlation string
	// Context ends when the client has left. The SDK's own does so only for the
	// newest protocol.
	Context context.Context
	Answer  *Answer
}

type requestKey struct{}

// WithRequest hands a request to the tools, through the SDK.
func WithRequest(ctx context.Context, r Request) context.Context {
	return context.WithValue(ctx, requestKey{}, r)
}

// NewServer returns the MCP server.
func NewServer(calls *relay.Relay, outcomes *prometheus.CounterVec) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "dataprism", Title: "Data Prism", Version: cli.Version()}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
			defer telemetry.Recover(calls.Log, func() { result, err = nil, refusal.Unavailable })
			return next(ctx, method, req)
		}
	})
	for _, d := range definitions {
		// Not the generic mcp.AddTool, whose validation errors repeat the value.
		server.AddTool(&mcp.Tool{
			Name: string(d.name), Title: d.title, Description: d.description, InputSchema: d.input, OutputSchema: d.output,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
		}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			request, ok := ctx.Value(requestKey{}).(Request)
			if !ok {
				return nil, refusal.Unavailable
			}
			answer, err := d.call(request, calls, req.Params.Arguments)
			if err != nil {
				outcomes.WithLabelValues(string(d.name), string(refusal.Of(err))).Inc()
				return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}}, nil
			}
			outcomes.WithLabelValues(string(d.name), "OK").Inc()
			return request.Answer.result(answer), nil
		})
	}
	return server
}

// Exists reports whether there is a tool of this name.
func Exists(name string) bool {
	return slices.ContainsFunc(definitions, func(d definition) bool { return string(d.name) == name })
}

func (d definition) call(request Request, calls *relay.Relay, arguments []byte) ([]byte, error) {
	req := &privacyv1.AdmitRequest{CallId: auditlog.NewID(), Caller: request.Caller, Tool: string(d.name)}
	valid := d.accepts.read(arguments, req)
	if correlate(request.Correlation, req); !valid {
		calls.Deny(req, auditlog.Code(refusal.InvalidArgument))
		return nil, refusal.InvalidArgument
	}
	return calls.Call(request.Context, req)
}
