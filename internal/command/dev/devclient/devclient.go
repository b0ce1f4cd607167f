// Package devclient calls the gateway as any MCP client would, and prints the
// configuration that other clients need to do so.
package devclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// Connect opens a session, which the caller closes.
func Connect(ctx context.Context, url, token string) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "dataprism-cli", Version: cli.Version()}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}, DisableStandaloneSSE: true, MaxRetries: -1,
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("the gateway did not accept the connection; is `dataprism up` running, and the token for mcp? %w", err)
	}
	return session, nil
}

// Reply is an answer's JSON, or the text of a refusal.
type Reply struct {
	Text    string
	Refused bool
}

// Call calls one tool.
func Call(ctx context.Context, url, token, tool string, arguments json.RawMessage) (Reply, error) {
	session, err := Connect(ctx, url, token)
	if err != nil {
		return Reply{}, err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return Reply{}, err
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			return Reply{text.Text, result.IsError}, nil
		}
	}
	return Reply{}, errors.New("the gateway's reply holds no text")
}
