package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Command returns up.
func Command() *cobra.Command {
	return &cobra.Command{
		Use: "up DIR", Short: "Run every service of a deployment until interrupted", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			running, err := Start(cmd.Context(), args[0], os.Stderr)
			if errors.Is(err, context.Canceled) {
				return nil
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Ready. Stop with Ctrl-C.\n  MCP      %s\n", running.MCP)
			if running.Reident != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "  console  %s (and reident's API)\n", running.Reident)
			}
			<-cmd.Context().Done()
			return running.Stop()
		},
	}
}
