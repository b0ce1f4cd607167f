package shop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/command/deploy/deployment"
	"github.com/dataprism-go/dataprism/internal/command/deploy/supervisor"
	"github.com/dataprism-go/dataprism/internal/command/dev/devclient"
	"github.com/dataprism-go/dataprism/internal/platform/cli"
)

const tokenLife = 7 * 24 * time.Hour

// DemoCommand returns demo.
func DemoCommand() *cobra.Command {
	var keep, stdio bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Start everything on the example domain and give a short tour", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := withDemo(cmd.Context(), cmd.ErrOrStderr(), func(d *demo) error {
				if stdio {
					return d.serveStdio(cmd.Context())
				}
				if err := d.tour(cmd.Context(), cmd.OutOrStdout()); err != nil || !keep {
					return err
				}
				return d.stayUp(cmd.Context(), cmd.OutOrStdout())
			})
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "stay up after the tour, until interrupted")
	cmd.Flags().BoolVar(&stdio, "stdio", false, "give no tour; serve the example to an MCP client over standard input and output")
	return cmd
}

// demo is a throw-away deployment of the example.
type demo struct {
	dir string
	*supervisor.Running
}

func withDemo(ctx context.Context, stderr io.Writer, use func(*demo) error) (err error) {
	dir, err := os.MkdirTemp("", "dataprism-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := deployment.Init(dir, deployment.Options{FreePorts: true, Example: Files()}); err != nil {
		return err
	}
	logs, err := os.OpenFile(filepath.Join(dir, "services.log"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer logs.Close()
	running, err := supervisor.Start(ctx, dir, logs)
	if err == nil {
		err = errors.Join(use(&demo{dir, running}), running.Stop())
	}
	if err != nil && ctx.Err() == nil {
		_, _ = io.Copy(stderr, io.NewSectionReader(logs, 0, 1<<20))
	}
	return err
}

func (d *demo) agentToken(caseID string) (string, error) {
	return deployment.Token(d.dir, deployment.Identity{Subject: "agent", Roles: []string{"investigator"}, Case: caseID}, deployment.ForMCP, tokenLife)
}

func (d *demo) stayUp(ctx context.Context, out io.Writer) error {
	token, err := d.agentToken(firstCase)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nStill running; Ctrl-C stops it and deletes the deployment.\n  MCP      %s\n  header   Authorization: Bearer %s\n"+
		"  console  %s (sign in under any name; a second name approves)\n"+
		"  folder   %s\n  try      dataprism call %[4]s compare_entity_sources '%s'\n", d.MCP, token, d.Reident, d.dir, customer("1002"))
	<-ctx.Done()
	return nil
}

// serveStdio forwards a stdio client to the gateway. Stdio has no token, which
// is why only the example is ever served this way.
func (d *demo) serveStdio(ctx context.Context) error {
	token, err := d.agentToken(firstCase)
	if err != nil {
		return err
	}
	gateway, err := devclient.Connect(ctx, d.MCP, token)
	if err != nil {
		return err
	}
	defer gateway.Close()
	server := mcp.NewServer(&mcp.Implementation{Name: "dataprism-demo", Version: cli.Version()}, &mcp.ServerOptions{
		Instructions: gateway.InitializeResult().Instructions + "\nThis is the example: try entityType CUSTOMER with subjectId 1001, 1002 or 1003.",
	})
	for tool, err := range gateway.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := gateway.CallTool(ctx, &mcp.CallToolParams{Name: tool.Name, Arguments: req.Params.Arguments})
			if err != nil {
				return nil, err
			}
			return &mcp.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError}, nil
		})
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}
