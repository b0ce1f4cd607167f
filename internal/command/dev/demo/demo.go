// Package demo runs a throw-away deployment of an example, and gives that example's tour.
package demo

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/dataprism-go/dataprism/internal/model/tool"
)

// Example is a made-up domain. Its policy has to have the role investigator.
type Example struct {
	// Files are added to the deployment, as init adds them. They may be nil.
	Files fs.FS
	// Serve starts the sources that run in the demo's own process, and writes their catalogue into
	// the deployment. It is nil if the deployment runs the sources itself.
	Serve func(dir string) (stop func() error, err error)
	// Tour prints what the running services return.
	Tour func(ctx context.Context, d *Deployment, out io.Writer) error
	// Hint tells a model where to start.
	Hint string
	// TryTool and TryArguments are a call that a person can try after the tour.
	TryTool      tool.Name
	TryArguments string
}

// Alternative is an example that a flag chooses.
type Alternative struct {
	Flag, Usage string
	Example
}

// options say what happens once the deployment is up.
type options struct{ keep, stdio bool }

// Command returns demo, which runs the standard example unless a flag chooses another.
func Command(standard Example, alternatives ...Alternative) *cobra.Command {
	var o options
	isChosen := make([]bool, len(alternatives))
	cmd := &cobra.Command{
		Use: "demo", Short: "Start everything on an example domain and give a short tour", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			example := standard
			for i, alternative := range alternatives {
				if isChosen[i] {
					example = alternative.Example
				}
			}
			err := withDeployment(cmd.Context(), example, cmd.ErrOrStderr(), func(d *Deployment) error {
				return show(cmd.Context(), d, example, o, cmd.OutOrStdout())
			})
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&o.keep, "keep", false, "stay up after the tour, until interrupted")
	cmd.Flags().BoolVar(&o.stdio, "stdio", false, "give no tour; serve the example to an MCP client over standard input and output")
	for i, alternative := range alternatives {
		cmd.Flags().BoolVar(&isChosen[i], alternative.Flag, false, alternative.Usage)
	}
	return cmd
}

func show(ctx context.Context, d *Deployment, example Example, o options, out io.Writer) error {
	if o.stdio {
		return d.serveStdio(ctx, example.Hint)
	}
	if err := example.Tour(ctx, d, out); err != nil {
		return err
	}
	if o.keep {
		return d.stayUp(ctx, example, out)
	}
	return nil
}
