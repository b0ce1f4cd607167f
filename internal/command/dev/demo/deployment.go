package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/command/deploy/supervisor"
	"github.com/dataprism-go/dataprism/internal/command/dev/devclient"
	"github.com/dataprism-go/dataprism/internal/model/tool"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

// Case is the case of the token that the demo hands out.
const Case = "CASE-1"

const tokenLife = 7 * 24 * time.Hour

// Deployment is a running, throw-away deployment of an example.
type Deployment struct {
	Dir string
	*supervisor.Running
}

// withDeployment starts a deployment, uses it and deletes it. If anything fails, it prints the services' logs.
func withDeployment(ctx context.Context, example Example, stderr io.Writer, use func(*Deployment) error) (err error) {
	dir, err := os.MkdirTemp("", "dataprism-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := deployment.Init(dir, deployment.Options{FreePorts: true, Example: example.Files}); err != nil {
		return err
	}
	if example.Serve != nil {
		stop, serveErr := example.Serve(dir)
		if serveErr != nil {
			return serveErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	logs, err := os.OpenFile(filepath.Join(dir, "services.log"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer logs.Close()
	err = run(ctx, dir, logs, use)
	if err != nil && ctx.Err() == nil {
		_, _ = io.Copy(stderr, io.NewSectionReader(logs, 0, 1<<20))
	}
	return err
}

func run(ctx context.Context, dir string, logs *os.File, use func(*Deployment) error) error {
	running, err := supervisor.Start(ctx, dir, logs)
	if err != nil {
		return err
	}
	err = use(&Deployment{Dir: dir, Running: running})
	return errors.Join(err, running.Stop())
}

func (d *Deployment) agentToken(caseID string) (string, error) {
	agent := deployment.Identity{Subject: "agent", Roles: []string{"investigator"}, Case: caseID}
	return deployment.Token(d.Dir, agent, deployment.ForMCP, tokenLife)
}

// Call calls a tool as an agent that works on a case.
func (d *Deployment) Call(ctx context.Context, caseID string, name tool.Name, arguments []byte) (devclient.Reply, error) {
	token, err := d.agentToken(caseID)
	if err != nil {
		return devclient.Reply{}, err
	}
	return devclient.Call(ctx, d.MCP, token, string(name), arguments)
}

func (d *Deployment) stayUp(ctx context.Context, example Example, out io.Writer) error {
	token, err := d.agentToken(Case)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\nStill running; Ctrl-C stops it and deletes the deployment.")
	fmt.Fprintf(out, "  MCP      %s\n", d.MCP)
	fmt.Fprintf(out, "  header   Authorization: Bearer %s\n", token)
	fmt.Fprintf(out, "  console  %s (sign in under any name; a second name approves)\n", d.Reident)
	fmt.Fprintf(out, "  folder   %s\n", d.Dir)
	fmt.Fprintf(out, "  try      dataprism call %s %s '%s'\n", d.Dir, example.TryTool, example.TryArguments)
	<-ctx.Done()
	return nil
}

// serveStdio forwards a stdio client to the gateway. Stdio has no token, which
// is why only an example is ever served this way.
func (d *Deployment) serveStdio(ctx context.Context, hint string) error {
	token, err := d.agentToken(Case)
	if err != nil {
		return err
	}
	gateway, err := devclient.Connect(ctx, d.MCP, token)
	if err != nil {
		return err
	}
	defer gateway.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "dataprism-demo", Version: cli.Version()}, &mcp.ServerOptions{
		Instructions: gateway.InitializeResult().Instructions + "\n" + hint,
	})
	for offered, err := range gateway.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		server.AddTool(offered, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := gateway.CallTool(ctx, &mcp.CallToolParams{Name: offered.Name, Arguments: req.Params.Arguments})
			if err != nil {
				return nil, err
			}
			return &mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError}, nil
		})
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}
