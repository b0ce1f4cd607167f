package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
)

// Who is the caller that a token names. The default is an analyst called agent.
type Who struct{ Sub, Role, Case, Purpose, Tenant string }

// Token returns a token for MCP.
func (s *Stack) Token(who Who) string {
	s.t.Helper()
	identity := deployment.Identity{Subject: cmp.Or(who.Sub, "agent"), Roles: strings.Fields(cmp.Or(who.Role, "analyst")), Case: who.Case, Purpose: who.Purpose}
	identity.Tenant = who.Tenant
	token, err := deployment.Token(s.Dir, identity, deployment.ForMCP, time.Hour)
	Check(s.t, err)
	return token
}

// Client is an MCP client that shares no code with the server's SDK.
type Client struct {
	*client.Client
	stack *Stack
}

// Connect returns an initialised client.
func (s *Stack) Connect(who Who, options ...transport.StreamableHTTPCOption) *Client {
	s.t.Helper()
	return s.ConnectTo(s.Ready().MCP, who, options...)
}

// ConnectTo is Connect for one of several gateways.
func (s *Stack) ConnectTo(url string, who Who, options ...transport.StreamableHTTPCOption) *Client {
	s.t.Helper()
	defaults := []transport.StreamableHTTPCOption{
		transport.WithHTTPBasicClient(&http.Client{Transport: s.Transport}),
		transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + s.Token(who)}),
	}
	c, err := client.NewStreamableHttpClient(url, append(defaults, options...)...)
	Check(s.t, err)
	s.t.Cleanup(func() { _ = c.Close() })
	Check(s.t, c.Start(s.t.Context()))
	_, err = c.Initialize(s.t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	Check(s.t, err)
	return &Client{c, s}
}

// Reply is an answer or a refusal.
type Reply struct {
	// Text is the text content, and Structured the structured content.
	Text, Structured string `json:"-"`
	// Code is a refusal's code.
	Code string `json:"-"`

	CallID   string
	Subject  string
	Guidance string
	Sources  map[string]Source
	Findings []Finding
	Links    map[string]struct{ EntityType, SubjectID string }
	// NextCursor leads to more sources, or to more of a description.
	NextCursor string
}

// Source is one source's part of an answer.
type Source struct {
	Status, Reason string
	Records        []map[string]any
	Truncated      bool
	NextCursor     string
	Changed        bool
	Part           *struct{ First, Last bool }
}

// Finding is one finding of an answer.
type Finding struct {
	Kind, Namespace, Subject string
	AgreementGroups          [][]string
}

// Args are a tool's arguments.
type Args map[string]any

// Try calls a tool. An error means that there was neither an answer nor a refusal.
func (c *Client) Try(tool string, arguments Args) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(c.stack.t.Context(), patience)
	defer cancel()
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return reply, err
	}
	reply.Text, reply.Structured = mcp.GetTextFromContent(result.Content[0]), string(result.RawStructuredContent)
	if result.IsError {
		reply.Code, _, _ = strings.Cut(reply.Text, ":")
		return reply, nil
	}
	return reply, json.Unmarshal([]byte(reply.Text), &reply)
}

// Call is Try for a call that has to get a reply.
func (c *Client) Call(tool string, arguments Args) Reply {
	c.stack.t.Helper()
	reply, err := c.Try(tool, arguments)
	Check(c.stack.t, err)
	return reply
}

// Get calls get_entity_context.
func (c *Client) Get(entityType, subjectID string) Reply {
	c.stack.t.Helper()
	return c.Call("get_entity_context", Args{"entityType": entityType, "subjectId": subjectID})
}

// Response is an HTTP response with its body read.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// HTTP sends one request. Headers come as name, value, name, value.
func (s *Stack) HTTP(method, url, body string, headers ...string) Response {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	Check(s.t, err)
	for i := 0; i+1 < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := (&http.Client{Transport: s.Transport}).Do(req)
	Check(s.t, err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	Check(s.t, err)
	return Response{res.StatusCode, res.Header, string(data)}
}

// RPC posts a body to the MCP endpoint as it is.
func (s *Stack) RPC(token, body string, headers ...string) Response {
	s.t.Helper()
	return s.HTTP(http.MethodPost, s.Ready().MCP, body, append([]string{
		"Authorization", "Bearer " + token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers...)...)
}

// ReidentReply is any reply of the re-identification API.
type ReidentReply struct {
	HTTP                                    int `json:"-"`
	ID, Status, Code, EntityType, SubjectID string
}

// Reident posts to the re-identification API, as someone with these roles.
func (s *Stack) Reident(sub, roles, path, body string) (reply ReidentReply) {
	s.t.Helper()
	token, err := deployment.Token(s.Dir, deployment.Identity{Subject: sub, Roles: strings.Fields(roles)}, deployment.ForReident, time.Hour)
	Check(s.t, err)
	res := s.HTTP(http.MethodPost, s.Ready().Reident+"/v1/reidentifications"+path, body, "Authorization", "Bearer "+token)
	reply.HTTP = res.Status
	Check(s.t, json.Unmarshal([]byte(res.Body), &reply))
	return reply
}

// Reverse takes a pseudonym of a case through four eyes.
func (s *Stack) Reverse(caseID, pseudonym string) (reply ReidentReply) {
	s.t.Helper()
	body, err := json.Marshal(map[string]string{"caseId": caseID, "pseudonym": pseudonym, "purpose": "support"})
	Check(s.t, err)
	path := "/" + s.Reident("asker", "requester", "", string(body)).ID
	s.Reident("checker", "approver", path+"/approve", "")
	Eventually(s.t, "the index has the pseudonym", func() bool {
		reply = s.Reident("asker", "requester", path+"/collect", "")
		return reply.Code != "UNKNOWN_PSEUDONYM"
	})
	return reply
}
